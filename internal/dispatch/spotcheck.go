package dispatch

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gclpr/gclpr/cpu"
	"github.com/gclpr/gclpr/cuda"
	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
	"github.com/gclpr/gclpr/solver/conformance"
)

const spotCheckedQueries = 64

// checkedShape is what decides which of the GPU's code runs.
type checkedShape struct {
	features, degree int
	want             solver.Want
	neighbors        bool
}

// spotCheck compares some of the GPU's results with the CPU's, until a batch
// of this shape has agreed on some value. Until then no batch goes unchecked.
func (e *autoEngine) spotCheck(
	ctx context.Context, b *solver.Batch, want solver.Want, s solver.Smoother, results *solver.Results,
) error {
	shape := checkedShape{len(e.problem.Features), s.Degree, want, s.Neighbors > 0}
	if _, trusted := e.auto.trusted.Load(shape); trusted {
		return nil
	}
	queries := spotQueries(b)
	if len(queries) == 0 {
		return nil
	}
	sample := b.Pick(queries)
	expected, err := e.cpu.Solve(ctx, sample, want, s)
	if err != nil {
		return err
	}
	got := pickResults(results, queries, solver.NewResults(len(queries), len(e.problem.Features), len(e.problem.Targets), want))
	all, err := e.solveOnEachDevice(ctx, sample, want, s)
	if err != nil {
		return err
	}
	for _, each := range append(all, got) {
		if err := e.compare(each, expected[0], sample, s); err != nil {
			return fmt.Errorf("the GPU's results differ from the CPU's (try `gclpr devices --check`): %w", err)
		}
	}
	if slices.ContainsFunc(got.Status, solver.Status.HasValue) {
		e.auto.trusted.Store(shape, true)
	}
	return nil
}

// solveOnEachDevice tests the devices that may have had no share of the batch.
func (e *autoEngine) solveOnEachDevice(
	ctx context.Context, b *solver.Batch, want solver.Want, s solver.Smoother,
) ([]*solver.Results, error) {
	engine, err := e.gpu.open()
	if devices, ok := engine.(cuda.Checkable); ok && len(e.auto.request.Devices) > 1 {
		return devices.SolveOnEach(ctx, b, want, s)
	}
	return nil, err
}

// compare asks the reference only to excuse a gross difference, since it is
// slow on many rows.
func (e *autoEngine) compare(got, want *solver.Results, b *solver.Batch, s solver.Smoother) error {
	_, err := conformance.Compare(got, want, func(int) solver.Window { return solver.Window{Condition: math.Inf(1)} })
	if err != nil {
		_, err = conformance.Compare(got, want, func(q int) solver.Window {
			return cpu.Reference{}.Inspect(e.problem, b.Pick([]int32{int32(q)}), s)[0]
		})
	}
	return err
}

// spotQueries draws one query from each stretch of those that are not missing,
// so that the sample covers the batch and falls on no fixed lane.
func spotQueries(b *solver.Batch) []int32 {
	queries := array.Sequence(0, b.Len)
	if missing := b.Missing(); missing != nil {
		queries = slices.DeleteFunc(queries, func(q int32) bool { return missing[q] })
	}
	if len(queries) <= spotCheckedQueries {
		return queries
	}
	random := rand.New(rand.NewPCG(1, 1))
	sample := make([]int32, spotCheckedQueries)
	for i := range sample {
		stretch := queries[i*len(queries)/len(sample) : (i+1)*len(queries)/len(sample)]
		sample[i] = stretch[random.IntN(len(stretch))]
	}
	return sample
}

// pickResults fills `picked` with the results of the given queries.
func pickResults(all *solver.Results, queries []int32, picked *solver.Results) *solver.Results {
	picked.Status = array.Gather(all.Status, queries)
	outputs := all.Outputs()
	for o, output := range picked.Outputs() {
		for plane := range len(output.Planes) / picked.Len {
			copy(picked.Plane(output.Planes, plane), array.Gather(all.Plane(outputs[o].Planes, plane), queries))
		}
	}
	return picked
}
