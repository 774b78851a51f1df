// Package conformance checks a back end against the reference, on problems
// that it makes from a seed. It needs no files, so programs can run it too.
package conformance

import (
	"context"
	"fmt"
	"math"

	"github.com/gclpr/gclpr/solver"
)

// How closely back ends must agree, relative to 1 + |value|.
const (
	WellConditionedTolerance = 1e-9
	AnyWindowTolerance       = 1e-5
	wellConditioned          = 1e4
)

// Case is a problem with queries and settings.
type Case struct {
	Name      string
	Problem   *solver.Problem
	Batch     *solver.Batch
	Want      solver.Want
	Smoothers []solver.Smoother
}

// Report sums up the comparisons of one case or more.
type Report struct {
	Queries int
	// Borderline counts the queries that differ because a pivot or the guard
	// lies within rounding of its threshold. They are not in LargestError.
	Borderline   int
	LargestError float64
}

// Add folds another report into this one.
func (r *Report) Add(other Report) {
	r.Queries += other.Queries
	r.Borderline += other.Borderline
	r.LargestError = max(r.LargestError, other.LargestError)
}

// Check solves a case on a back end and compares it with the reference.
func Check(ctx context.Context, backend solver.Backend, reference solver.Inspector, c Case) (Report, error) {
	var total Report
	engine, err := backend.Open(c.Problem)
	if err != nil {
		return total, fmt.Errorf("%s: %w", c.Name, err)
	}
	defer engine.Close()
	all, err := engine.Solve(ctx, c.Batch, c.Want, c.Smoothers...)
	if err != nil {
		return total, fmt.Errorf("%s: %w", c.Name, err)
	}
	for i, s := range c.Smoothers {
		want, err := solver.SolveOnce(ctx, reference, c.Problem, c.Batch, c.Want, s)
		if err != nil {
			return total, err
		}
		report, err := Compare(all[i], want, func(q int) solver.Window {
			return reference.Inspect(c.Problem, c.Batch.Pick([]int32{int32(q)}), s)[0]
		})
		total.Add(report)
		if err != nil {
			return total, fmt.Errorf("%s, %+v: %w", c.Name, s, err)
		}
	}
	return total, nil
}

// Compare holds two results to the tolerances. It asks for a query's window
// only if the two differ by more than the tighter one.
func Compare(got, want *solver.Results, window func(query int) solver.Window) (Report, error) {
	report := Report{Queries: want.Len}
	gotOutputs, wantOutputs := got.Outputs(), want.Outputs()
	for o, output := range wantOutputs {
		if len(gotOutputs[o].Planes) != len(output.Planes) || len(got.Status) != want.Len {
			return report, fmt.Errorf("%s has %d numbers, not %d", output.Name, len(gotOutputs[o].Planes), len(output.Planes))
		}
	}
	for q := range want.Len {
		worst, where := difference(gotOutputs, wantOutputs, q, want.Len)
		if got.Status[q] != want.Status[q] {
			worst = math.Inf(1)
			where = fmt.Sprintf("status is %v, not %v", got.Status[q], want.Status[q])
		}
		if worst > WellConditionedTolerance {
			w := window(q)
			if w.Borderline {
				report.Borderline++
				continue
			}
			if w.Condition < wellConditioned || worst > AnyWindowTolerance {
				return report, fmt.Errorf("query %d (%d rows, condition %.1e): %s", q, len(w.Members), w.Condition, where)
			}
		}
		report.LargestError = max(report.LargestError, worst)
	}
	return report, nil
}

// difference returns one query's largest error, and says where it is if it
// is over the tighter tolerance.
func difference(got, want []solver.Output, q, queries int) (worst float64, where string) {
	for o, output := range want {
		for i := q; i < len(output.Planes); i += queries {
			g, w := got[o].Planes[i], output.Planes[i]
			if g == w { // both may be infinite
				continue
			}
			e := math.Abs(g-w) / (1 + math.Abs(w))
			if math.IsNaN(e) && (!math.IsNaN(g) || !math.IsNaN(w)) {
				e = math.Inf(1)
			}
			if e > worst {
				worst = e
				if e > WellConditionedTolerance {
					where = fmt.Sprintf("%s[%d] is %v, not %v", output.Name, i/queries, g, w)
				}
			}
		}
	}
	return worst, where
}
