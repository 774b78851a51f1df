//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gclpr/gclpr/solver"
)

// redo is the status of a query whose window passed a look-up's horizon.
const redo = solver.Status(C.STATUS_REDO)

type engine struct {
	Backend
	*records
	residents []*resident
	paces     sync.Map // paceKey → *pace
	// usualReach is a call's first reach. It grows when most queries need more.
	usualReach atomic.Int64

	inUse  sync.RWMutex // Close waits for calls to end: their kernels read the rows
	closed bool
}

// Open implements solver.Backend. It indexes the rows and uploads them, once.
func (b Backend) Open(p *solver.Problem) (solver.Engine, error) {
	devices, err := b.Selected()
	if err != nil {
		return nil, err
	}
	e := &engine{Backend: b, records: newRecords(solver.Lower(p)), residents: make([]*resident, len(devices))}
	e.Streams = min(cmp.Or(max(b.Streams, 0), streamsPerDevice), streamsPerDevice)
	e.usualReach.Store(1)
	var uploads errgroup.Group
	for i, device := range devices {
		uploads.Go(func() error {
			g, err := openGPU(device)
			if err == nil {
				e.residents[i], err = newResident(g, e.records)
			}
			return err
		})
	}
	if err := uploads.Wait(); err != nil {
		_ = e.Close() // the first error says more
		return nil, err
	}
	return e, nil
}

func (e *engine) Close() (err error) {
	e.inUse.Lock()
	defer e.inUse.Unlock()
	for _, d := range e.residents {
		if d != nil {
			err = cmp.Or(err, d.free())
		}
	}
	e.closed = true
	return err
}

func (e *engine) Solve(
	ctx context.Context, b *solver.Batch, want solver.Want, smoothers ...solver.Smoother,
) ([]*solver.Results, error) {
	return e.callOn(e.residents, want).solveIfOpen(ctx, b, smoothers...)
}

// SolveOnEach implements Checkable.
func (e *engine) SolveOnEach(
	ctx context.Context, b *solver.Batch, want solver.Want, s solver.Smoother,
) (all []*solver.Results, _ error) {
	for device := range slices.Chunk(e.residents, 1) {
		results, err := e.callOn(device, want).solveIfOpen(ctx, b, s)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

// call is what the chunks of one batch have in common.
type call struct {
	*engine
	devices []*resident
	want    solver.Want
	reach   int // multiplies the look-ups' first walks
}

func (e *engine) callOn(devices []*resident, want solver.Want) call {
	return call{e, devices, want, int(e.usualReach.Load())}
}

func (c call) solveIfOpen(ctx context.Context, b *solver.Batch, smoothers ...solver.Smoother) ([]*solver.Results, error) {
	c.inUse.RLock()
	defer c.inUse.RUnlock()
	if c.closed {
		return nil, solver.ErrClosed
	}
	if slices.ContainsFunc(smoothers, solver.Smoother.Kriging) {
		return nil, errors.ErrUnsupported
	}
	const onHost = solver.WantVariance | solver.WantWeightSum
	want := c.want
	c.want &^= onHost
	all, err := c.solve(ctx, b, smoothers...)
	for _, results := range all {
		rest := solver.NewResults(b.Len, 0, 0, want&onHost)
		results.Variance, results.WeightSum = rest.Variance, rest.WeightSum
		for q := range results.WeightSum {
			if results.Status[q].HasValue() {
				results.WeightSum[q] = 1
			}
		}
	}
	return all, err
}

func (e *engine) With(o solver.Observations) (solver.Engine, error) {
	p, err := e.Problem().With(o)
	if err != nil {
		return nil, err
	}
	return e.Open(p)
}

func (e *engine) Nearest(context.Context, *solver.Batch, int) (*solver.Neighbors, error) {
	return nil, errors.ErrUnsupported
}

func (c call) solve(ctx context.Context, b *solver.Batch, smoothers ...solver.Smoother) ([]*solver.Results, error) {
	queries := c.Queries(b)
	all := make([]*solver.Results, len(smoothers))
	work := &queue{workers: len(c.devices) * c.Streams}
	for i, s := range smoothers {
		all[i] = solver.NewResults(b.Len, c.Features, len(c.Targets), c.want)
		t := &task{call: c, queries: queries, smoother: s, results: all[i]}
		work.add(piece{t, 0, b.Len})
	}
	err := c.drain(ctx, work, c.Streams)
	if errors.Is(err, errOutOfMemory) { // the other streams may have held what one query needs
		err = c.drain(ctx, work, 1)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	for i, s := range smoothers {
		if err := c.widen(ctx, b, s, all[i]); err != nil {
			return nil, err
		}
	}
	return all, ctx.Err()
}

// drain has every stream take chunks until none is left, so that a faster
// device takes more.
func (c call) drain(ctx context.Context, work *queue, streams int) error {
	workers, ctx := errgroup.WithContext(ctx)
	for range streams {
		for _, d := range c.devices {
			workers.Go(func() (err error) {
				for err == nil && !work.empty() {
					err = d.gpu.withStream(ctx, func(s *stream) error { return work.runNext(ctx, d, s) })
				}
				return err
			})
		}
	}
	return workers.Wait()
}

// widen solves again, with longer walks, the queries that asked for it.
func (c call) widen(ctx context.Context, b *solver.Batch, s solver.Smoother, results *solver.Results) error {
	if len(c.lookups) == 0 || !slices.Contains(results.Status, redo) {
		return nil
	}
	var again []int32
	for q, status := range results.Status {
		if status == redo {
			again = append(again, int32(q))
		}
	}
	if 2*len(again) > b.Len && len(again) > lanes {
		c.usualReach.CompareAndSwap(int64(c.reach), int64(c.reach*widening))
	}
	c.Meter.add(func(w *Work) { w.Redone += int64(len(again)) })
	c.reach *= widening
	redone, err := c.solve(ctx, b.Pick(again), s)
	if err == nil {
		results.Scatter(redone[0], again)
	}
	return err
}

func (m *Meter) add(count func(*Work)) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.total.Queries == nil {
		m.total.Queries = map[int]int64{}
	}
	count(&m.total)
}
