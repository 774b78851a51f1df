//go:build cuda

package cuda_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/cpu"
	"github.com/gclpr/gclpr/cuda"
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
	"github.com/gclpr/gclpr/solver/conformance"
)

func uncut(degree int, bandwidth float64) solver.Smoother {
	return solver.Smoother{Degree: degree, Kernel: kernels.Gaussian, Bandwidth: bandwidth, Guard: 3}
}

// piled has all its rows in one place.
func piled(rows int) *scene {
	s := newScene(rows, 1)
	clear(s.Features[0])
	return s
}

func bitsOf(r *solver.Results) (bits []uint64) {
	for _, output := range r.Outputs() {
		for _, value := range output.Planes {
			bits = append(bits, math.Float64bits(value))
		}
	}
	return bits
}

// With one row a launch, every pass pauses at every place where it can.
func TestPausesChangeNoBit(t *testing.T) {
	const want = solver.WantAll &^ (solver.WantLeverage | solver.WantDensity)
	type workload struct {
		scene    *scene
		queries  int // left out one at a time; 0 is a lattice
		smoother solver.Smoother
	}
	for name, w := range map[string]workload{
		"held":                       {newScene(1000, 2), 0, nearest(20, 2)},
		"streamed":                   {newScene(1000, 2), 0, nearest(600, 1)},
		"walked":                     {newScene(1000, 2), 35, nearest(20, 1)},
		"uncut":                      {newScene(1000, 2), 35, uncut(1, 0.03)},
		"a joined graph":             {newScene(500, 1).addChain(t, 50, solver.Context{Scale: 10}), 9, nearest(20, 1)},
		"kriging":                    {newScene(1000, 2), 0, kriged(20)},
		"kriging among ties":         {piled(1000), 3, kriged(5)},
		"kriging with every row":     {newScene(30, 2), 3, kriged(40)},
		"ten terms":                  {newScene(300, 9), 3, nearest(60, 1)},
		"a warp":                     {newScene(300, 4), 3, nearest(90, 2)},
		"a warp with no shared room": {newScene(200, 12), 1, nearest(190, 2)},
	} {
		t.Run(name, func(t *testing.T) {
			s, b := w.scene, lattice(8, 4, 0.4, 0.002)
			s.Weights, s.Targets = s.uniform(s.Rows()), append(s.Targets, s.uniform(s.Rows()))
			s.Variances = s.Targets
			if w.queries > 0 {
				b = s.heldOut(w.queries)
			}
			whole, err := solver.SolveOnce(t.Context(), cuda.Backend{}, &s.Problem, b, want, w.smoother)
			require.NoError(t, err)
			for _, rows := range []int{1, 25} {
				backend := cuda.NewMetered(cuda.Backend{LaunchRows: rows})
				paused, err := solver.SolveOnce(t.Context(), backend, &s.Problem, b, want, w.smoother)
				require.NoError(t, err)
				assert.Positive(t, backend.Take().Pauses)
				assert.Equal(t, whole.Status, paused.Status)
				assert.Equal(t, bitsOf(whole), bitsOf(paused))
			}
		})
	}
}

func TestPausedRandomCases(t *testing.T) {
	for seed := range uint64(25) {
		_, err := conformance.Check(t.Context(), cuda.Backend{LaunchRows: 40}, cpu.Reference{}, conformance.Random(seed))
		require.NoError(t, err, "seed %d", seed)
	}
}

func TestPausesChangeNoNearestRow(t *testing.T) {
	s := newScene(500, 2)
	var lists []*solver.Neighbors
	for _, backend := range []solver.Backend{cuda.Backend{}, cuda.Backend{LaunchRows: 1}} {
		engine, err := backend.Open(&s.Problem)
		require.NoError(t, err)
		neighbors, err := engine.Nearest(t.Context(), s.heldOut(40), 30)
		require.NoError(t, err)
		require.NoError(t, engine.Close())
		lists = append(lists, neighbors)
	}
	assert.Equal(t, lists[0], lists[1])
}

func TestSmallWindowsNeverPause(t *testing.T) {
	work := agree(t, cuda.Backend{LaunchRows: 512}, &newScene(5000, 2).Problem, lattice(32, 16, 0.4, 0.0014), nearest(64, 2))
	assert.Zero(t, work.Pauses, "even on the least budget")
}

// Here a millisecond is a visit, so the watchdog counts each launch's. One pass
// over one query's window would trip it, and no earlier chunk gives warning.
func TestNoWindowMakesALongLaunch(t *testing.T) {
	const rows, mostVisits = 100_000, 25_000
	ties := func() *scene { return piled(rows) }
	spread := func() *scene { return newScene(rows, 1) }
	for name, c := range map[string]struct {
		scene    func() *scene
		smoother solver.Smoother
	}{
		"an uncut kernel":     {spread, uncut(1, 1)},
		"k near n":            {spread, nearest(rows-10, 1)},
		"a wide fixed window": {spread, solver.Smoother{Degree: 1, Bandwidth: 2, Guard: 3}},
		"ties at a small k":   {ties, nearest(5, 0)},
		"ties in kriging":     {ties, kriged(5)},
	} {
		t.Run(name, func(t *testing.T) {
			withDriver(t, fmt.Sprintf("visit_ms=1,watchdog_ms=%d", mostVisits), func() {
				s := c.scene()
				assert.Greater(t, agree(t, cuda.Backend{}, &s.Problem, s.heldOut(1), c.smoother).Visited, int64(rows))
			})
		})
	}
	t.Run("the warp kernel", func(t *testing.T) {
		withDriver(t, "visit_ms=1,watchdog_ms=1100", func() {
			s := newScene(5000, 4)
			assert.Greater(t, agree(t, cuda.Backend{LaunchRows: 800}, &s.Problem, s.heldOut(1), uncut(2, 1)).Visited, int64(10_000))
		})
	})
}

// The first chunk is sized for five neighbours, but every row ties. One pass
// would make 8 million visits.
func TestQueriesShareTheBudget(t *testing.T) {
	withDriver(t, "visit_ms=1,watchdog_ms=6000000", func() {
		s := piled(2000)
		b := &solver.Batch{Len: 4000, Features: solver.Listed([][]float64{s.uniform(4000)})}
		assert.EqualValues(t, 1, agree(t, cuda.Backend{Streams: 1}, &s.Problem, b, nearest(5, 0)).Chunks)
	})
}

// The one query needs thousands of launches, so its chunk cannot finish in time.
func TestCancellingStopsBetweenLaunches(t *testing.T) {
	s, backend := newScene(200_000, 1), cuda.NewMetered(cuda.Backend{LaunchRows: 1})
	engine, err := backend.Open(&s.Problem)
	require.NoError(t, err)
	defer engine.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = engine.Solve(ctx, s.heldOut(1), 0, uncut(1, 1))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Zero(t, backend.Take().Chunks)
	smallGrid(t, cuda.Backend{})
}
