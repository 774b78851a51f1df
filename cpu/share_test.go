package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
	"github.com/gclpr/gclpr/solver/conformance"
)

// crowded replaces a random case's queries by a lattice of near ones around its
// first, which the suite's own batches are too small to be.
func crowded(seed uint64) conformance.Case {
	const width, height = 72, 60
	c := conformance.Random(seed)
	random := rand.New(rand.NewPCG(seed, 1))
	b := c.Batch.Pick(make([]int32, width*height))
	b.Width, b.Skip = width*random.IntN(2), nil
	step := []float64{0, 1e-4, 1.0 / 256, 0.02}[random.IntN(4)]
	vary := func(column *solver.Column, training []float64) {
		across, down := random.IntN(2), random.IntN(2)
		size := step * (slices.Max(training) - slices.Min(training))
		for i := range column.Values {
			column.Values[i] += size * float64(across*(i%width)+down*(i/width))
		}
	}
	for f := range b.Features {
		vary(&b.Features[f], c.Problem.Features[f])
	}
	for i, context := range c.Problem.Contexts {
		if _, coded := context.Space.(interface{ Codes() int }); !coded {
			vary(&b.Contexts[i][0], context.Values[0])
		}
	}
	c.Batch = b
	return c
}

func TestCrowdedQueries(t *testing.T) {
	onBothPaths(t, func(t *testing.T) {
		for seed := range seeds(t, 40) {
			c := crowded(seed)
			engine, err := Backend{}.Open(c.Problem)
			require.NoError(t, err)
			results, err := engine.Solve(t.Context(), c.Batch, c.Want, c.Smoothers...)
			require.NoError(t, err)
			checkSample(t, c, results, 12)
		}
	})
}

// The search works in float32, which must never cost a window a row.
func TestScalesBeyondSinglePrecision(t *testing.T) {
	changes := map[string]func(w *workload){
		"an outlier":  func(w *workload) { w.Features[0][0] = 1e40 },
		"tiny scales": func(w *workload) { w.Scales = []float64{1e-120, 1e-120} },
		"huge scales": func(w *workload) { w.Scales = []float64{1e140, 1e140} },
		"uneven":      func(w *workload) { w.Scales[0] = 1e-9 },
		"mostly far away": func(w *workload) {
			for i := range w.Rows() * 3 / 4 {
				w.Features[0][i] += 1e6
			}
		},
		"far rows": func(w *workload) {
			for i := range w.Rows() {
				w.Features[1][i] += 1e3
			}
		},
		"one place": func(w *workload) { clear(w.Features[0]); clear(w.Features[1]) },
	}
	for name, change := range changes {
		for _, scale := range []float64{math.Inf(1), 1e-3, 1e-30} {
			w := uniformRows(1500, 2).onLattice(64, 1, 40, 0).wanting(solver.WantBandwidth | solver.WantNEff)
			change(w)
			w.withCodes(kernels.Levels(50), scale)
			w.batches[0].Contexts = [][]solver.Column{{{Values: make([]float64, w.batches[0].Len)}}}
			c := conformance.Case{Name: name, Problem: &w.Problem, Batch: w.batches[0], Want: w.want, Smoothers: w.smoothers}
			checkSample(t, c, w.solve(t, 0), 10)
		}
	}
}
