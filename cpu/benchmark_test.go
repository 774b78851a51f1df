//go:build unix

package cpu

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// processorTime returns the nanoseconds that all threads have run for. Other
// load on the machine disturbs it less than it does the clock.
func processorTime(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// coreTime runs a benchmark's loop, and returns the mean processor time of a turn.
func coreTime(b *testing.B, turn func()) float64 {
	start := processorTime(b)
	for b.Loop() {
		turn()
	}
	return (processorTime(b) - start) / float64(b.N)
}

// timePerQuery returns the processor time that a workload takes a query.
func timePerQuery(b *testing.B, w *workload) float64 {
	engine, err := Backend{}.Open(&w.Problem)
	require.NoError(b, err)
	queries := 0
	for _, batch := range w.batches {
		queries += batch.Len
	}
	return coreTime(b, func() {
		for _, batch := range w.batches {
			_, err := engine.Solve(b.Context(), batch, w.want, w.smoothers...)
			require.NoError(b, err)
		}
	}) / float64(queries)
}

func BenchmarkSolve(b *testing.B) {
	for _, r := range recipes {
		b.Run(r.name, func(b *testing.B) { b.ReportMetric(timePerQuery(b, r.make(1)), "core-ns/query") })
	}
}

func BenchmarkNearest(b *testing.B) {
	for _, c := range []struct {
		recipe string
		k      int
	}{{"grid", 1}, {"few clusters", 1}, {"squares left out", 1}, {"no context", 24}} {
		b.Run(c.recipe, func(b *testing.B) {
			w := recipeNamed(c.recipe).make(1)
			engine, err := Backend{}.Open(&w.Problem)
			require.NoError(b, err)
			b.ReportMetric(coreTime(b, func() {
				_, err := engine.Nearest(b.Context(), w.batches[0], c.k)
				require.NoError(b, err)
			})/float64(w.batches[0].Len), "core-ns/query")
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	for _, name := range []string{"grid", "clusters", "scattered", "soft categories", "roads", "tuning linear"} {
		b.Run(name, func(b *testing.B) {
			w := recipeNamed(name).make(1)
			b.ReportAllocs()
			b.ReportMetric(coreTime(b, func() {
				_, err := Backend{}.Open(&w.Problem)
				require.NoError(b, err)
			})/1e6, "core-ms")
		})
	}
}

// fmaPeak returns one core's GFLOP/s in a loop of nothing but multiply-adds.
func fmaPeak(b *testing.B) (peak float64) {
	const turns = 20_000_000
	for range 10 {
		start := processorTime(b)
		fmaLoop(turns, new(vec))
		peak = max(peak, turns*fmaChains*lanes*2/(processorTime(b)-start))
	}
	return peak
}

// BenchmarkKrigingPeak counts only what one Cholesky and two triangular solves
// need, k³/3 + 2k² operations a cell: no search, correlation or padding.
func BenchmarkKrigingPeak(b *testing.B) {
	const turns = 20_000
	w := recipeNamed("kriging grid").make(1)
	k := w.smoothers[0].Neighbors
	operations := float64(k*k*k)/3 + float64(2*k*k)
	perCell := timePerQuery(b, w)

	// The identity is its own factor, so it can be factored again and again.
	matrix := resizedAligned([]tile(nil), firstTile(k/tileSide+1))
	for i := range k {
		*entry(matrix, i, i) = ones
	}
	start := processorTime(b)
	for range turns {
		widestCholesky(matrix, k/tileSide, &tabledPairs{})
	}
	b.ReportMetric(turns*lanes*operations/(processorTime(b)-start), "cholesky-GFLOP/s")
	b.ReportMetric(perCell, "core-ns/cell")
	b.ReportMetric(operations/perCell, "cell-GFLOP/s")
	b.ReportMetric(fmaPeak(b), "GFLOP/s")
}

// BenchmarkFMAPeak measures one core's peak, and the share of it that the dense
// workload reaches.
func BenchmarkFMAPeak(b *testing.B) {
	// A pair takes 8 operations for its distance, 27 for its weight, 2 for its
	// offsets and 17 for its moments. Comparisons are not counted.
	const pairOperations = 54
	peak := fmaPeak(b)
	w := recipeNamed("dense").make(1)
	perPair := timePerQuery(b, w) / float64(w.Rows())
	b.ReportMetric(peak, "GFLOP/s")
	b.ReportMetric(perPair, "core-ns/pair")
	b.ReportMetric(100*pairOperations/perPair/peak, "dense-%-of-peak")
}
