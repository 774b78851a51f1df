//go:build cuda

package cuda_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/cuda"
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// TestVisitsFollowNeighbors counts every pair of a query and a row that any
// pass measures, as the rows grow a hundredfold.
func TestVisitsFollowNeighbors(t *testing.T) {
	const k, queries, fewest = 64, 256, 5000
	// As in the workload that the kernels are designed for: 100 cells a row.
	fine := func(rows int) *solver.Batch { return lattice(32, queries/32, 0.4, 0.1/math.Sqrt(float64(rows))) }
	type workload func(rows int) (*scene, *solver.Batch, solver.Smoother)
	heldOut := func(build func(rows int) *scene) workload {
		return func(rows int) (*scene, *solver.Batch, solver.Smoother) {
			s := build(rows)
			return s, s.heldOut(queries), nearest(k, 1)
		}
	}
	for _, c := range []struct {
		name     string
		multiple float64
		workload workload
	}{
		{"fine grid", 6, func(rows int) (*scene, *solver.Batch, solver.Smoother) {
			return newScene(rows, 2), fine(rows), nearest(k, 2)
		}},
		{"coarse grid", 9, func(rows int) (*scene, *solver.Batch, solver.Smoother) {
			return newScene(rows, 2), lattice(16, queries/16, 0, 1.0/16), nearest(k, 2)
		}},
		{"fixed window", 4, func(rows int) (*scene, *solver.Batch, solver.Smoother) {
			return newScene(rows, 2), fine(rows), solver.Smoother{Degree: 2, Bandwidth: math.Sqrt(k / math.Pi / float64(rows)), Guard: 3}
		}},
		{"leave-one-out", 9, heldOut(func(rows int) *scene { return newScene(rows, 2) })},
		{"four features", 40, heldOut(func(rows int) *scene { return newScene(rows, 4) })},
		{"exact category", 20, heldOut(func(rows int) *scene { return newScene(rows, 2).addCategory(20, 0) })},
		{"soft category", 30, heldOut(func(rows int) *scene { return newScene(rows, 2).addCategory(20, 5) })},
		{"joined graph", 20, heldOut(func(rows int) *scene {
			return newScene(rows, 1).addChain(t, rows/50, solver.Context{Scale: 10})
		})},
		{"joined place", 20, heldOut(func(rows int) *scene {
			s := newScene(rows, 1)
			s.Contexts = []solver.Context{{Space: kernels.Geo{}, Values: [][]float64{s.uniform(rows), s.uniform(rows)}, Scale: 100}}
			return s
		})},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, rows := range []int{fewest, 100 * fewest} {
				s, b, smoother := c.workload(rows)
				multiple := float64(agree(t, cuda.Backend{}, &s.Problem, b, smoother).Visited) / queries / k
				t.Logf("%d rows: %.1f k visits a query", rows, multiple)
				assert.GreaterOrEqual(t, multiple, 2.0, "the search and the fit must each see the window")
				assert.Less(t, multiple, c.multiple)
			}
		})
	}
}

// The weights' norm takes one more pass of the fit, which tells its visits from the search's.
func TestTheFitVisitsFewSpareRows(t *testing.T) {
	const k, rows = 64, 500_000
	s, b := newScene(rows, 2), lattice(64, 16, 0.4, 0.1/math.Sqrt(rows))
	backend := cuda.NewMetered(cuda.Backend{})
	visits := func(want solver.Want) float64 {
		_, err := solver.SolveOnce(t.Context(), backend, &s.Problem, b, want, nearest(k, 2))
		require.NoError(t, err)
		return float64(backend.Take().Visited) / float64(b.Len)
	}
	all := visits(0)
	fit := visits(solver.WantWeightNorm) - all
	t.Logf("a cell takes %.0f visits in the search and %.0f in the fit", all-fit, fit)
	assert.GreaterOrEqual(t, fit, float64(k))
	assert.Less(t, fit, 1.5*k)
}

func TestTilesShareTheirRows(t *testing.T) {
	s := newScene(3000, 2)
	fine := agree(t, cuda.Backend{}, &s.Problem, lattice(32, 8, 0.4, 0.002), nearest(64, 2))
	assert.Greater(t, fine.Held, 10*fine.Walked, "near cells hold one list: %+v", fine)

	assert.EqualValues(t, 32*8/32, fine.Float32, "and select in float32")

	dense := agree(t, cuda.Backend{}, &s.Problem, s.heldOut(32), uncut(1, 0.5))
	assert.Equal(t, [3]int64{0, 2, 0}, [3]int64{dense.Held, dense.Streamed, dense.Walked}, "one pass to weigh and one to fit")

	assert.Less(t, agree(t, cuda.Backend{}, &s.Problem, s.heldOut(32), uncut(1, 0.005)).Visited, dense.Visited/10, "negligible rows are skipped")
}

func TestScatteredQueriesAreSortedIntoTiles(t *testing.T) {
	s := newScene(2000, 2)
	b := &solver.Batch{Len: 4096, Features: solver.Listed([][]float64{s.uniform(4096), s.uniform(4096)})}
	work := agree(t, cuda.Backend{Streams: 1}, &s.Problem, b, nearest(10, 1))
	assert.Greater(t, work.Held, 2*work.Walked, "%+v", work)
}

func TestLatticeIsSentAsItsAxes(t *testing.T) {
	s, b := newScene(100, 2), lattice(128, 64, 0, 1.0/128)
	assert.Less(t, agree(t, cuda.Backend{Streams: 1}, &s.Problem, b, nearest(2, 0)).Uploaded, int64(b.Len))
}

func TestWalksWidenOnlyAsNeeded(t *testing.T) {
	const nodes, queries = 20_000, 40
	fixed := solver.Smoother{Bandwidth: 0.1, Guard: 3}
	for name, c := range map[string]struct {
		context  solver.Context
		smoother solver.Smoother
		redone   bool
	}{
		"a near window":      {solver.Context{Scale: 1}, nearest(10, 1), false},
		"a wide window":      {solver.Context{Scale: 300}, nearest(30, 1), true},
		"a fixed window":     {solver.Context{Scale: 100}, solver.Smoother{Degree: 1, Bandwidth: 1, Guard: 3}, true},
		"an uncut kernel":    {solver.Context{Scale: 10}, solver.Smoother{Degree: 1, Kernel: kernels.Gaussian, Bandwidth: 1, Guard: 3}, true},
		"a compact factor":   {solver.Context{Scale: 100, Factor: true}, fixed, true},
		"a Gaussian factor":  {solver.Context{Scale: 10, Factor: true, Kernel: kernels.Gaussian}, fixed, true},
		"a very near factor": {solver.Context{Scale: 3, Factor: true}, fixed, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(nodes, 1).addChain(t, nodes, c.context)
			work := agree(t, cuda.Backend{}, &s.Problem, s.heldOut(queries), c.smoother)
			assert.Equal(t, c.redone, work.Redone > 0, "%+v", work)
			const entryBytes = 16
			assert.Less(t, work.Uploaded, int64(queries*nodes*entryBytes/10), "far less than all pairs")
		})
	}
}
