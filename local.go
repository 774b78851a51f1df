package gclpr

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

func init() {
	methods[Local] = method{outputs: localOutputs, check: checkLocal, fit: fitLocal, load: loadLocal}
}

// local is the local polynomial estimator.
type local struct {
	spec     Spec
	training *training
	// contexts have values for every training row, and no scale yet.
	contexts []solver.Context
	parts    []*part
	twin     twinCache
}

// part is the targets that share their rows and weights, and so their windows.
type part struct {
	targets  []int
	rows     []int32 // of the training rows
	settings settings
	robust   []float64 // nil, or one a row
	// base has neither scales nor robust weights.
	base  solver.Problem
	noise noiseCache
}

func fitLocal(ctx context.Context, t *training, spec *Spec, o Options) (estimator, error) {
	learned, err := learnContexts(ctx, t, *spec, everyRow(t.rows), o)
	if err != nil {
		return nil, err
	}
	e, err := bindLocal(t, learned)
	if err != nil {
		return nil, err
	}
	if p := e.largestPart(); spec.Neighbors > len(p.rows) {
		return nil, settingErrorf("neighbors is %d, but there are only %d rows with %s: give at most %d",
			spec.Neighbors, len(p.rows), spec.Targets[p.targets[0]], len(p.rows))
	}
	for _, p := range e.parts {
		p.settings = plainSettings(e.spec, p)
	}
	if spec.Bandwidth > 0 && slices.ContainsFunc(spec.openScales(), spec.joined) {
		o.noticef("the bandwidth is in scaled distance, and scales were left to be chosen: " +
			"give each a scale of 1 for a bandwidth in the data's own units")
	}
	job := int64(t.rows)
	if e.tunes() {
		job += tuningQueries
	}
	backend, err := o.backend(job)
	if err != nil {
		return nil, err
	}
	if e.tunes() {
		if err := e.tune(ctx, backend, o); err != nil {
			return nil, err
		}
	}
	if err := e.reweigh(ctx, backend, o); err != nil {
		return nil, err
	}
	e.resolveSpec()
	*spec = e.spec
	return e, nil
}

// learnContexts lets the learned contexts see the given rows.
func learnContexts(ctx context.Context, t *training, spec Spec, seen []int32, o Options) (Spec, error) {
	spec = spec.clone()
	for i, c := range spec.Contexts {
		if l, ok := c.Kind.(learner); ok {
			columns, target := t.data.gather(seen).columns(c.Columns), array.Gather(t.targets[0], seen)
			kind, err := l.learn(ctx, columns, target, array.Gather(t.data[spec.Weights].Numbers, seen), spec.Seed, o)
			if err != nil {
				return spec, fmt.Errorf("context %s: %w", c, err)
			}
			spec.Contexts[i].Kind = kind
		}
	}
	return spec, nil
}

// bindLocal builds all but the parts' settings and robust weights.
func bindLocal(t *training, spec Spec) (*local, error) {
	e := &local{spec: spec, training: t}
	for _, c := range spec.Contexts {
		bound, err := c.bind(t.data.columns(c.Columns))
		if err != nil {
			return nil, settingErrorf("context %s: %v", c, err)
		}
		e.contexts = append(e.contexts, bound)
	}
	all := indices(len(spec.Targets))
	if spec.Robust != "" { // each target has weights of its own
		for target := range slices.Chunk(all, 1) {
			e.parts = append(e.parts, e.newPart(target))
		}
		return e, nil
	}
	for _, targets := range t.sharingGaps(all) {
		e.parts = append(e.parts, e.newPart(targets))
	}
	return e, nil
}

func (e *local) newPart(targets []int) *part {
	t := e.training
	p := &part{targets: targets, rows: t.rowsWith(targets[0])}
	own := func(columns [][]float64) [][]float64 {
		if len(p.rows) == t.rows {
			return columns
		}
		return array.GatherColumns(columns, p.rows)
	}
	p.base = solver.Problem{
		Features: own(t.data.numbers(e.spec.Features)),
		Metric:   map[Metric]solver.Metric{Manhattan: solver.Manhattan, Mahalanobis: solver.Mahalanobis}[e.spec.Metric],
		Weights:  own(t.data.numbers([]string{e.spec.Weights}))[0],
	}
	for _, target := range targets {
		p.base.Targets = append(p.base.Targets, t.targets[target])
	}
	p.base.Targets = own(p.base.Targets)
	for _, c := range e.contexts {
		c.Values = own(c.Values)
		p.base.Contexts = append(p.base.Contexts, c)
	}
	return p
}

// largestPart sets the limits of shared settings. A target with fewer rows
// than a window has neighbours takes them all.
func (e *local) largestPart() *part {
	return slices.MaxFunc(e.parts, func(a, b *part) int { return cmp.Compare(len(a.rows), len(b.rows)) })
}

// problemAt returns the part's problem at the given scales.
func (p *part) problemAt(scales []float64) *solver.Problem {
	problem := p.base.Reweighted(p.robust)
	features := len(problem.Features)
	problem.Scales, problem.Contexts = scales[:features], slices.Clone(problem.Contexts)
	for c := range problem.Contexts {
		problem.Contexts[c].Scale = scales[features+c]
	}
	return problem
}

func (p *part) problem() *solver.Problem { return p.problemAt(p.settings.scales) }

// reweigh computes the robust weights afresh, at the parts' settings.
func (e *local) reweigh(ctx context.Context, backend solver.Backend, o Options) error {
	if e.spec.Robust == "" {
		return nil
	}
	for i, p := range e.parts {
		if err := p.reweigh(ctx, backend, e.spec.Robust); err != nil {
			return err
		}
		o.progress("robust weights", i+1, len(e.parts))
	}
	return nil
}

func (p *part) reweigh(ctx context.Context, backend solver.Backend, robust Robust) (err error) {
	weigh := solver.BisquareWeights
	if robust == RobustDensity {
		weigh = solver.DensityWeights
	}
	p.robust = nil
	p.robust, err = weigh(ctx, backend, p.problem(), p.settings.Smoother)
	return err
}

// batch returns the queries as the parts' problems take them.
func (e *local) batch(q *queries) *solver.Batch {
	b := &solver.Batch{Len: q.count, Width: q.width, Skip: q.skip}
	for _, name := range e.spec.Features {
		b.Features = append(b.Features, q.numbers(name))
	}
	for i, c := range e.spec.Contexts {
		b.Contexts = append(b.Contexts, q.values(e.contexts[i].Space, c.Columns))
	}
	return b
}
