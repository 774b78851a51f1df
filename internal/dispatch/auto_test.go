package dispatch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/cpu"
	"github.com/gclpr/gclpr/cuda"
	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/setting"
	"github.com/gclpr/gclpr/solver"
	"github.com/gclpr/gclpr/solver/conformance"
)

// pretendGPU is a back end of the CPU, with a hook that may spoil each batch.
type pretendGPU struct {
	solver.Engine
	backend solver.Backend
	batches atomic.Int64
	spoil   func(batch int64, results *solver.Results) error
}

func (*pretendGPU) Name() string { return "pretend" }

func (g *pretendGPU) Open(p *solver.Problem) (_ solver.Engine, err error) {
	g.Engine, err = g.backend.Open(p)
	return g, err
}

func (g *pretendGPU) Solve(
	ctx context.Context, b *solver.Batch, want solver.Want, smoothers ...solver.Smoother,
) ([]*solver.Results, error) {
	all, err := g.Engine.Solve(ctx, b, want, smoothers...)
	if batch := g.batches.Add(1); err == nil && g.spoil != nil {
		err = g.spoil(batch, all[0])
	}
	return all, err
}

// autoRig is one engine of auto over a pretend GPU.
type autoRig struct {
	conformance.Case
	*autoBackend
	t       *testing.T
	device  pretendGPU
	engine  solver.Engine
	notices []string
}

const largeJob = 1e9

func newAutoRig(t *testing.T, expected int64) *autoRig {
	r := &autoRig{Case: conformance.Shapes()[0], t: t, device: pretendGPU{backend: cpu.Backend{}}}
	r.autoBackend = &autoBackend{
		request: Request{Expected: expected, Threads: 1, Notice: func(message string) { r.notices = append(r.notices, message) }},
		cpu:     cpu.Backend{}, gpu: &r.device,
		findGPU: func() (string, error) { return "the GPU", nil },
	}
	var err error
	r.engine, err = r.Open(r.Problem)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.engine.Close()) })
	return r
}

// solve checks that auto gives the right results for a batch.
func (r *autoRig) solve(b *solver.Batch) {
	want, err := solver.SolveOnce(r.t.Context(), cpu.Backend{}, r.Problem, b, 0, r.Smoothers[0])
	assert.NoError(r.t, err)
	got, err := r.engine.Solve(r.t.Context(), b, 0, r.Smoothers[0])
	if assert.NoError(r.t, err) {
		assert.InDeltaSlice(r.t, want.Value, got[0].Value, 0)
	}
}

func TestAutoKeepsSmallJobsOnTheCPU(t *testing.T) {
	r := newAutoRig(t, 1000)
	r.findGPU = func() (string, error) { panic("a small job must not start the driver") }
	r.solve(r.Batch)
	r.solve(r.Batch)
	assert.Equal(t, []string{"computing on the CPU: the job is too small to gain from a GPU"}, r.notices)
}

func TestAutoMovesAGrowingJobToTheGPU(t *testing.T) {
	r := newAutoRig(t, 0)
	assert.False(t, r.wantsGPU(r.Problem, 1_000_000, r.Smoothers))
	assert.True(t, r.wantsGPU(r.Problem, 1_000_000, r.Smoothers))
	r.solve(r.Batch)
	assert.EqualValues(t, 1, r.device.batches.Load())
	assert.Equal(t, "computing on the GPU", r.notices[1])
}

func TestAutoSaysWhyThereIsNoGPU(t *testing.T) {
	r := newAutoRig(t, largeJob)
	r.findGPU = func() (string, error) { return "", errors.New("no driver") }
	r.solve(r.Batch)
	assert.Equal(t, []string{"computing on the CPU: no driver"}, r.notices)
	assert.Zero(t, r.device.batches.Load())
}

func TestAutoFinishesOnTheCPUWithOneNotice(t *testing.T) {
	r := newAutoRig(t, largeJob)
	r.device.spoil = func(batch int64, _ *solver.Results) error {
		if batch > 2 {
			return errors.New("fell off the bus")
		}
		return nil
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { r.solve(r.Batch) })
	}
	callers.Wait()
	batches := r.device.batches.Load()
	r.solve(r.Batch)
	assert.Equal(t, batches, r.device.batches.Load())
	assert.Equal(t, []string{"computing on the GPU", "finishing on the CPU: fell off the bus"}, r.notices)
}

func TestAutoTrustsNoResultBeforeASpotCheck(t *testing.T) {
	r := newAutoRig(t, largeJob)
	r.device.spoil = func(_ int64, results *solver.Results) error {
		for q := results.Len * 3 / 4; q < results.Len; q++ { // one bad device of four
			results.Value[q] += 0.001
		}
		return nil
	}
	masked := *r.Batch
	masked.Skip = slices.Repeat([]bool{true}, masked.Len)
	r.solve(&masked) // this proves nothing
	r.solve(r.Batch)
	require.Len(t, r.notices, 2)
	assert.Contains(t, r.notices[1], "results differ")
}

func TestAutoDoesNotBlameTheGPUForCancelling(t *testing.T) {
	r := newAutoRig(t, largeJob)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.engine.Solve(ctx, r.Batch, 0, r.Smoothers...)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{"computing on the GPU"}, r.notices)
}

func TestBackendRefusesWhatItCannotDo(t *testing.T) {
	_, err := Choose(Request{Backend: CUDA, Devices: []int{99}})
	assert.ErrorContains(t, err, "cannot compute on a GPU: ")
	_, err = Choose(Request{Backend: CPU, Devices: []int{0}})
	assert.ErrorAs(t, err, new(*setting.Error))
}

func TestCheckDeviceReportsTheLargestError(t *testing.T) {
	cases := conformance.Shapes()[:1]
	cases[0].Batch = cases[0].Batch.Pick(array.Sequence(0, 10))
	shifted := func(by float64) DeviceCheck {
		return checkDevice(t.Context(), func(string, int, int) {}, cuda.Device{}, &pretendGPU{backend: cpu.Reference{}, spoil: func(_ int64, r *solver.Results) error {
			r.Value[5] += by * (1 + max(r.Value[5], -r.Value[5]))
			return nil
		}}, cases)
	}
	passed := shifted(5e-10)
	assert.NoError(t, passed.Failure)
	assert.InEpsilon(t, 5e-10, passed.LargestError, 0.01)
	assert.ErrorContains(t, shifted(1e-4).Failure, "query 5")
}
