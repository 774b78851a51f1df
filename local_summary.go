package gclpr

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

// The summary looks at every row, unless that is past one of these bounds.
const (
	summaryRows  = 100_000
	summaryPairs = 2e8 // of a query and a row in its window
	fewestRows   = 1000
	probeRows    = 16
)

func (e *local) summarize(ctx context.Context, summary *Summary, o Options) error {
	quiet := o
	quiet.Notice = nil // the fit has already named its back end
	backend, err := quiet.backend(int64(min(e.training.rows, summaryRows)))
	if err != nil {
		return err
	}
	heldOut, err := e.training.partition(e.spec)
	if err != nil {
		return err
	}
	summary.Scoring, summary.Targets = heldOut.name, make([]TargetSummary, len(e.spec.Targets))
	widest := slices.Index(e.parts, e.largestPart())
	for i, p := range e.parts {
		var among []bool
		if e.learns() {
			summary.Scoring += ", on rows that the gate did not see"
			if p, among, err = e.blindTwin(ctx, heldOut, o); err != nil {
				return err
			}
		}
		rows, err := e.summarizePart(ctx, backend, p, heldOut.restrict(p.rows), among, summary.Targets)
		if err == nil && i == widest {
			err = e.noticeSingleSites(ctx, backend, p, rows, o)
		}
		if err != nil {
			return err
		}
		o.progress("scoring", i+1, len(e.parts))
	}
	return nil
}

// summarizePart fills in the part's targets, and returns the rows it looked at.
func (e *local) summarizePart(
	ctx context.Context, backend solver.Backend, p *part, heldOut partition, among []bool, summaries []TargetSummary,
) ([]int32, error) {
	problem, _ := heldOut.holdOut(*p.problem(), nil)
	engine, err := backend.Open(problem)
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	size, err := p.summarySize(ctx, engine, problem)
	if err != nil {
		return nil, err
	}
	rows := slices.Sorted(slices.Values(sample(everyRow(len(p.rows)), size, e.spec.Seed)))
	fitted, err := engine.Solve(ctx, problem.AtRows(rows), solver.WantLeverage, p.settings.Smoother)
	if err != nil {
		return nil, err
	}
	scored := slices.Sorted(slices.Values(sample(heldOut.scorable(p.rows, among), size, e.spec.Seed)))
	_, batch := heldOut.holdOut(*problem, scored)
	held, err := engine.Solve(ctx, batch, 0, p.settings.Smoother)
	if err != nil {
		return nil, err
	}
	n := float64(len(p.rows))
	freedom := floats.Sum(slices.DeleteFunc(fitted[0].Leverage, math.IsNaN)) * n / float64(len(rows))
	for t, target := range p.targets {
		name, predicted := e.spec.Targets[target], held[0].Plane(held[0].Value, t)
		e.spec.restoreValues(predicted)
		inSample := compare(array.Gather(problem.Targets[t], rows), fitted[0].Plane(fitted[0].Value, t))
		summaries[target] = TargetSummary{
			Name: name, Rows: len(p.rows), Sampled: len(rows) < len(p.rows),
			Errors:           compare(array.Gather(e.training.data[name].Numbers, array.Gather(p.rows, scored)), predicted),
			DegreesOfFreedom: Figure(freedom), AICc: correctedAIC(n, float64(inSample.RMSE), freedom),
			BelowObserved: countBelow(predicted, e.training.lowest[target]),
		}
	}
	return rows, nil
}

func correctedAIC(n, rmse, freedom float64) Figure {
	if n-2-freedom <= 0 {
		return Figure(math.NaN())
	}
	return Figure(n*math.Log(2*math.Pi*rmse*rmse) + n*(n+freedom)/(n-2-freedom))
}

// summarySize probes a few windows, since one may hold every row.
func (p *part) summarySize(ctx context.Context, engine solver.Engine, problem *solver.Problem) (int, error) {
	probes := problem.AtRows(sample(everyRow(len(p.rows)), probeRows, 0))
	results, err := engine.Solve(ctx, probes, solver.WantNEff, p.settings.Smoother)
	if err != nil {
		return 0, err
	}
	window := floats.Max(append(array.Sorted(results[0].NEff), 1))
	return min(max(int(summaryPairs/window), fewestRows), summaryRows), nil
}

// noticeSingleSites gives each site a random number for a target. A window's
// mean then equals its own site's number only if it holds no other site.
func (e *local) noticeSingleSites(ctx context.Context, backend solver.Backend, p *part, rows []int32, o Options) error {
	sites := e.training.sites()
	if sites.groups == nil || sites.count == e.training.rows {
		return nil
	}
	marks := make([]float64, len(p.rows))
	random := rand.NewPCG(0, 0)
	for row, site := range sites.restrict(p.rows).groups {
		random.Seed(uint64(site), 1)
		marks[row] = float64(random.Uint64()) / math.MaxUint64
	}
	problem, smoother := p.problem(), p.settings.Smoother
	problem.Targets, smoother.Degree = [][]float64{marks}, 0
	means, err := solver.SolveOnce(ctx, backend, problem, problem.AtRows(rows), 0, smoother)
	if err != nil {
		return err
	}
	single := rowsWhere(len(rows), func(i int) bool { return math.Abs(means.Value[i]-marks[rows[i]]) < 1e-12 })
	if len(single) > 0 {
		o.noticef("%d of %d windows hold a single site, so they only repeat its own readings: "+
			"widen the window, or let it be tuned", len(single), len(rows))
	}
	return nil
}
