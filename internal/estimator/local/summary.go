package local

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/estimator"
	"github.com/gclpr/gclpr/internal/holdout"
	"github.com/gclpr/gclpr/internal/score"
	"github.com/gclpr/gclpr/solver"
)

// The summary looks at every row, unless that is past one of these bounds.
const (
	summaryRows  = 100_000
	summaryPairs = 2e8 // of a query and a row in its window
	fewestRows   = 1000
	probeRows    = 16
)

func (f *fit) Summarize(ctx context.Context, o config.Options) (summary estimator.Summary, err error) {
	backend, err := estimator.FittingBackend(o)
	if err != nil {
		return summary, err
	}
	heldOut, err := holdout.Of(f.training, f.spec)
	if err != nil {
		return summary, err
	}
	summary.Scoring = heldOut.Name
	summary.Targets = make([]estimator.TargetSummary, len(f.spec.Targets))
	largest := dataset.Largest(f.parts)
	for part, p := range f.parts {
		rows, err := f.summarizePart(ctx, backend, part, heldOut.Restrict(p.Rows), summary.Targets)
		if err == nil && part == largest {
			err = f.noticeSingleSites(ctx, backend, part, rows, o)
		}
		if err != nil {
			return summary, err
		}
		o.Advance("scoring", part+1, len(f.parts))
	}
	return summary, nil
}

// summarizePart fills in the part's targets, and returns the rows it looked at.
func (f *fit) summarizePart(
	ctx context.Context, backend solver.Backend, part int, heldOut holdout.Partition, summaries []estimator.TargetSummary,
) ([]int32, error) {
	p := f.parts[part]
	smoother := f.settings[part].Smoother
	problem, _ := heldOut.HoldOut(*f.problem(part), nil)
	engine, err := backend.Open(problem)
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	size, err := summarySize(ctx, engine, problem, smoother)
	if err != nil {
		return nil, err
	}
	rows := slices.Sorted(slices.Values(array.Sample(array.Sequence(0, len(p.Rows)), size, f.spec.Seed)))
	fitted, err := engine.Solve(ctx, problem.AtRows(rows), solver.WantLeverage, smoother)
	if err != nil {
		return nil, err
	}
	scored := slices.Sorted(slices.Values(array.Sample(heldOut.Scorable(p.Rows, f.training.Scored), size, f.spec.Seed)))
	_, batch := heldOut.HoldOut(*problem, scored)
	held, err := engine.Solve(ctx, batch, 0, smoother)
	if err != nil {
		return nil, err
	}
	n := float64(len(p.Rows))
	freedom := floats.Sum(slices.DeleteFunc(fitted[0].Leverage, math.IsNaN)) * n / float64(len(rows))
	for t, target := range p.Targets {
		inSample := score.Compare(array.Gather(problem.Targets[t], rows), fitted[0].Plane(fitted[0].Value, t))
		s := estimator.ScoreTarget(f.training, f.spec, target, array.Gather(p.Rows, scored), held[0].Plane(held[0].Value, t))
		s.Sampled = len(rows) < len(p.Rows)
		s.DegreesOfFreedom = config.Figure(freedom)
		s.AICc = correctedAIC(n, float64(inSample.RMSE), freedom)
		summaries[target] = s
	}
	return rows, nil
}

// correctedAIC is n·ln(2π·rmse²) + n(n + ν)/(n − 2 − ν), for ν degrees of freedom.
func correctedAIC(n, rmse, freedom float64) config.Figure {
	if n-2-freedom <= 0 {
		return config.Figure(math.NaN())
	}
	return config.Figure(n*math.Log(2*math.Pi*rmse*rmse) + n*(n+freedom)/(n-2-freedom))
}

// summarySize probes a few windows, since one may hold every row.
func summarySize(ctx context.Context, engine solver.Engine, problem *solver.Problem, s solver.Smoother) (int, error) {
	probes := problem.AtRows(array.Sample(array.Sequence(0, problem.Rows()), probeRows, 0))
	results, err := engine.Solve(ctx, probes, solver.WantNEff, s)
	if err != nil {
		return 0, err
	}
	window := floats.Max(append(array.Sorted(results[0].NEff), 1))
	return min(max(int(summaryPairs/window), fewestRows), summaryRows), nil
}

// noticeSingleSites counts the windows at some rows that end before the nearest other site.
func (f *fit) noticeSingleSites(ctx context.Context, backend solver.Backend, part int, rows []int32, o config.Options) error {
	sites := f.training.Sites()
	smoother := f.settings[part].Smoother
	if sites.Groups == nil || sites.Count == f.training.Rows || !smoother.Cut() {
		return nil
	}
	problem := f.problem(part)
	problem.Groups = array.Gather(sites.Groups, f.parts[part].Rows)
	engine, err := backend.Open(problem)
	if err != nil {
		return err
	}
	defer engine.Close()
	others, err := engine.Nearest(ctx, problem.LeavingOut(rows), 1)
	if err != nil {
		return err
	}
	smoother.Degree = 0 // the bandwidth needs only the window
	windows, err := engine.Solve(ctx, problem.AtRows(rows), solver.WantBandwidth, smoother)
	if err != nil {
		return err
	}
	single := array.Where(len(rows), func(i int) bool {
		distance, h := others.Distances[i], windows[0].Bandwidth[i]
		return distance > h || h > 0 && smoother.Kernel.Weight(distance/h) == 0
	})
	if len(single) > 0 {
		o.Noticef("%d of %d windows hold a single site, so they only repeat its own readings: "+
			"widen the window, or let it be tuned", len(single), len(rows))
	}
	return nil
}
