//go:build cuda

package cuda

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"gorgonia.org/cu"
)

// streamsPerDevice lets one chunk be packed or unpacked while a second is
// copied and a third is computed.
const streamsPerDevice = 3

// gpu is a device's state, which lasts as long as the process.
type gpu struct {
	Device
	context cu.CUContext
	idle    chan *stream
	modules sync.Map // name → *module
}

var gpus = struct {
	sync.Mutex
	byIndex map[int]*gpu
}{byIndex: map[int]*gpu{}}

func openGPU(d Device) (*gpu, error) {
	gpus.Lock()
	defer gpus.Unlock()
	if g := gpus.byIndex[d.Index]; g != nil {
		return g, nil
	}
	g := &gpu{Device: d, idle: make(chan *stream, streamsPerDevice)}
	handle, err := cu.GetDevice(d.Index)
	if err == nil {
		g.context, err = handle.RetainPrimaryCtx()
	}
	if err != nil {
		doing := "creating a context"
		if d.Exclusive {
			doing += " (its compute mode allows one process at a time)"
		}
		return nil, g.named(failed(doing, err))
	}
	for range streamsPerDevice {
		g.idle <- &stream{gpu: g}
	}
	gpus.byIndex[d.Index] = g
	return g, nil
}

// firstFree is the index of the first usable GPU. Where there is a choice, it
// passes over those that refuse a context, as one that is taken or full does.
var firstFree = sync.OnceValue(func() int {
	found, _ := Devices() // Selected reports the error
	usable := slices.DeleteFunc(found, func(d Device) bool { return d.Unusable != nil })
	if len(usable) == 0 {
		return 0
	}
	opens := func(d Device) bool {
		_, err := openGPU(d)
		return err == nil
	}
	if len(usable) == 1 {
		return usable[0].Index
	}
	return usable[max(0, slices.IndexFunc(usable, opens))].Index
})

func (g *gpu) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%v: %w", g.Device, err)
}

// inContext runs driver calls. A context is current on a thread, so the
// goroutine must stay on one.
func (g *gpu) inContext(calls func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(g.context); err != nil {
		return g.named(failed("entering its context", err))
	}
	return g.named(calls())
}

// withStream lends out a stream, in the device's context, once one is free.
func (g *gpu) withStream(ctx context.Context, use func(*stream) error) error {
	if err := ctx.Err(); err != nil { // select would pick at random
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case s := <-g.idle:
		defer func() { g.idle <- s }()
		return g.inContext(func() error {
			if err := s.create(); err != nil {
				return err
			}
			err := use(s)
			if err != nil {
				_ = s.handle.Synchronize() // the next borrower must find the buffers at rest
			}
			return err
		})
	}
}

// freeIdleBuffers gives back the memory of the streams that are not in use,
// and reports whether they had any.
func (g *gpu) freeIdleBuffers() (freed bool) {
	for range streamsPerDevice {
		select {
		case s := <-g.idle:
			freed = freed || s.held() > 0
			s.freeBuffers()
			g.idle <- s
		default:
		}
	}
	return freed
}
