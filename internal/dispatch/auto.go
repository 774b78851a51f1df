package dispatch

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gclpr/gclpr/solver"
)

// gpuWorthSeconds is the estimated CPU time from which a job repays starting a
// GPU: creating its context, compiling kernels and uploading the rows.
const gpuWorthSeconds = 3

// autoBackend gives a job to the GPU if it is large enough, and for as long as
// the GPU works. The engines that it opens share that decision.
type autoBackend struct {
	request  Request
	cpu, gpu solver.Backend
	// findGPU names the devices, or says why there are none. It is not called
	// for a small job, which then does not wait for the driver to start.
	findGPU func() (string, error)

	mutex   sync.Mutex
	state   autoState
	seconds float64  // what the batches so far would take on the CPU
	trusted sync.Map // the checkedShapes that have passed a spot check
}

type autoState int

const (
	undecided autoState = iota
	smallSoFar
	onGPU
	onCPU
)

func (*autoBackend) Name() string { return Auto }

func (a *autoBackend) Open(p *solver.Problem) (solver.Engine, error) {
	return &autoEngine{auto: a, problem: p, cpu: newLazyEngine(a.cpu, p), gpu: newLazyEngine(a.gpu, p)}, nil
}

// cpuSeconds is a rough guess at the time of one query on all threads.
func (a *autoBackend) cpuSeconds(p *solver.Problem, s solver.Smoother) float64 {
	const (
		secondsPerRow, secondsPerEntry = 20e-9, 0.2e-9
		shareInFixedWindow             = 0.01
	)
	rows := float64(p.Rows())
	if s.Neighbors > 0 {
		rows = min(rows, float64(s.Neighbors))
	} else if s.Cut() {
		rows *= shareInFixedWindow
	}
	terms := solver.Terms(len(p.Features), s.Degree)
	entries := float64(terms*(terms+1)/2 + len(p.Targets))
	return rows * (secondsPerRow + entries*secondsPerEntry) / float64(cmp.Or(a.request.Threads, runtime.GOMAXPROCS(0)))
}

// wantsGPU takes note of a batch and says where it should go. A job of unknown
// size moves to the GPU once it has grown large. Naming devices skips the wait.
func (a *autoBackend) wantsGPU(p *solver.Problem, queries int, smoothers []solver.Smoother) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.state >= onGPU {
		return a.state == onGPU
	}
	foreseen := 0.0
	for _, s := range smoothers {
		each := a.cpuSeconds(p, s)
		a.seconds += each * float64(queries)
		foreseen += each * float64(a.request.Expected) / float64(len(smoothers))
	}
	if max(a.seconds, foreseen) < gpuWorthSeconds && len(a.request.Devices) == 0 {
		if a.state == undecided {
			a.request.noticef("computing on the CPU: the job is too small to gain from a GPU")
		}
		a.state = smallSoFar
	} else if devices, err := a.findGPU(); err != nil {
		a.request.noticef("computing on the CPU: %v", err)
		a.state = onCPU
	} else {
		a.request.noticef("computing on %s", devices)
		a.state = onGPU
	}
	return a.state == onGPU
}

// abandonGPU sends all further work to the CPU, with one notice.
func (a *autoBackend) abandonGPU(cause error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.state != onCPU {
		a.request.noticef("finishing on the CPU: %v", cause)
	}
	a.state = onCPU
}

type autoEngine struct {
	auto     *autoBackend
	problem  *solver.Problem
	cpu, gpu *lazyEngine
}

func (e *autoEngine) Solve(
	ctx context.Context, b *solver.Batch, want solver.Want, smoothers ...solver.Smoother,
) ([]*solver.Results, error) {
	if e.auto.wantsGPU(e.problem, b.Len, smoothers) {
		all, err := e.gpu.Solve(ctx, b, want, smoothers...)
		for i := 0; err == nil && i < len(all); i++ {
			err = e.spotCheck(ctx, b, want, smoothers[i], all[i])
		}
		switch {
		case err == nil:
			return all, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
		e.auto.abandonGPU(err)
	}
	return e.cpu.Solve(ctx, b, want, smoothers...)
}

func (e *autoEngine) Nearest(ctx context.Context, b *solver.Batch, k int) (*solver.Neighbors, error) {
	return e.cpu.Nearest(ctx, b, k)
}

func (e *autoEngine) With(o solver.Observations) (solver.Engine, error) {
	p, err := e.problem.With(o)
	if err != nil {
		return nil, err
	}
	return e.auto.Open(p)
}

func (e *autoEngine) Close() error {
	// A broken device cannot free its memory, but has spoilt no result.
	if err := e.gpu.Close(); err != nil {
		e.auto.abandonGPU(err)
	}
	return e.cpu.Close()
}

// lazyEngine opens its engine at the first batch.
type lazyEngine struct {
	open   func() (solver.Engine, error)
	opened atomic.Bool
	closed atomic.Bool
}

func newLazyEngine(backend solver.Backend, p *solver.Problem) *lazyEngine {
	e := &lazyEngine{}
	e.open = sync.OnceValues(func() (solver.Engine, error) {
		engine, err := backend.Open(p)
		e.opened.Store(err == nil)
		return engine, err
	})
	return e
}

func (e *lazyEngine) Solve(
	ctx context.Context, b *solver.Batch, want solver.Want, smoothers ...solver.Smoother,
) ([]*solver.Results, error) {
	if e.closed.Load() {
		return nil, solver.ErrClosed
	}
	engine, err := e.open()
	if err != nil {
		return nil, err
	}
	return engine.Solve(ctx, b, want, smoothers...)
}

func (e *lazyEngine) Nearest(ctx context.Context, b *solver.Batch, k int) (*solver.Neighbors, error) {
	if e.closed.Load() {
		return nil, solver.ErrClosed
	}
	engine, err := e.open()
	if err != nil {
		return nil, err
	}
	return engine.Nearest(ctx, b, k)
}

func (e *lazyEngine) Close() error {
	if e.closed.Swap(true) || !e.opened.Load() {
		return nil
	}
	engine, _ := e.open()
	return engine.Close()
}
