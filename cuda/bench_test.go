//go:build cuda

package cuda_test

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/cpu"
	"github.com/gclpr/gclpr/cuda"
	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

var (
	gridPoints = flag.Int("points", 10_000_000, "observations in the benchmarks")
	gridSide   = flag.Int("side", 32768, "cells along each side of the benchmarks' grid")
)

const bandRows = 32

// reportRate keeps quiet on the test driver, whose times are no GPU's.
func reportRate(b *testing.B, rate float64, unit string) {
	if os.Getenv(driverVariable) == "" {
		b.ReportMetric(rate, unit)
	}
}

// splitMix is a uniform number that kit/peer.py can make too.
func splitMix(i int) float64 {
	z := uint64(i+1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64((z^z>>31)>>11) / (1 << 53)
}

func gridProblem() *solver.Problem {
	x, y, z := make([]float64, *gridPoints), make([]float64, *gridPoints), make([]float64, *gridPoints)
	for i := range x {
		x[i], y[i] = splitMix(3*i), splitMix(3*i+1)
		z[i] = math.Sin(6*x[i])*math.Cos(4*y[i]) + splitMix(3*i+2)
	}
	return &solver.Problem{Features: [][]float64{x, y}, Scales: []float64{1, 1}, Targets: [][]float64{z}}
}

// band is some rows of the grid over the unit square. Band 0 is in the middle.
func band(number int) *solver.Batch {
	side := *gridSide
	b := lattice(side, bandRows, 0, 1/float64(side))
	for row := range bandRows {
		b.Features[1].Down[row] = (float64((side/2+number*bandRows+row)%side) + 0.5) / float64(side)
	}
	return b
}

// BenchmarkGrid is 64 neighbours at degree 2. Device time is taken on one
// stream, where nothing overlaps; the other rates are by the wall clock, from
// queries in to results out, with batches in flight as gclpr grid keeps them.
func BenchmarkGrid(b *testing.B) {
	p, meter := gridProblem(), &cuda.Meter{}
	b.Run("device", func(b *testing.B) {
		cells := runBands(b, cuda.Backend{Streams: 1, Meter: meter}, meter, p, 1)
		work := meter.Take()
		reportRate(b, cells/work.KernelTime.Seconds()/1e6, "Mcells/device-s")
		b.ReportMetric(float64(work.Visited)/cells, "visits/cell")
	})
	b.Run("cuda", func(b *testing.B) { runBands(b, cuda.Backend{}, meter, p, 3) })
	b.Run("cpu", func(b *testing.B) { runBands(b, cpu.Backend{}, meter, p, 3) })
}

func runBands(b *testing.B, backend solver.Backend, meter *cuda.Meter, p *solver.Problem, inFlight int) (cells float64) {
	began := time.Now()
	engine, err := backend.Open(p)
	require.NoError(b, err)
	defer engine.Close()
	first, err := engine.Solve(b.Context(), band(0), 0, nearest(64, 2))
	require.NoError(b, err)
	b.Logf("index and first band %.2f s; its mean is %.9f", time.Since(began).Seconds(), stat.Mean(first[0].Value, nil))
	meter.Take()

	bands := 0
	for b.Loop() {
		var callers errgroup.Group
		callers.SetLimit(inFlight)
		for range inFlight * inFlight {
			bands++
			queries := band(bands)
			callers.Go(func() error {
				_, err := engine.Solve(b.Context(), queries, 0, nearest(64, 2))
				return err
			})
		}
		require.NoError(b, callers.Wait())
	}
	cells = float64(bands * bandRows * *gridSide)
	reportRate(b, cells/b.Elapsed().Seconds()/1e6, "Mcells/s")
	return cells
}

// BenchmarkLeaveOneOut is the scattered queries that tuning makes.
func BenchmarkLeaveOneOut(b *testing.B) {
	p := gridProblem()
	queries := p.LeavingOut(array.Sequence(0, p.Rows()/10))
	for _, backend := range []solver.Backend{cuda.Backend{}, cpu.Backend{}} {
		b.Run(backend.Name(), func(b *testing.B) {
			engine, err := backend.Open(p)
			require.NoError(b, err)
			defer engine.Close()
			solve := func() {
				_, err := engine.Solve(b.Context(), queries, 0, nearest(64, 2))
				require.NoError(b, err)
			}
			solve()
			for b.Loop() {
				solve()
			}
			reportRate(b, float64(b.N*queries.Len)/b.Elapsed().Seconds()/1e6, "Mqueries/s")
		})
	}
}
