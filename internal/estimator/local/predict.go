package local

import (
	"context"
	"errors"

	"github.com/gclpr/gclpr/internal/calibrate"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/estimator"
	"github.com/gclpr/gclpr/solver"
)

// wants says what each output needs from a back end.
var wants = map[estimator.Output]solver.Want{
	estimator.Gradient:   solver.WantGradient,
	estimator.Hessian:    solver.WantHessian,
	estimator.WeightNorm: solver.WantWeightNorm,
	estimator.NEff:       solver.WantNEff,
	estimator.SE:         calibrate.Wants | solver.WantWeightNorm,
	estimator.GradientSE: calibrate.Wants | solver.WantSlopeNorm,
	estimator.Interval:   calibrate.Wants | solver.WantWeightNorm,
	estimator.R2:         solver.WantR2,
}

func (f *fit) Outputs() []estimator.Output {
	return []estimator.Output{
		estimator.Gradient, estimator.Hessian, estimator.WeightNorm, estimator.NEff,
		estimator.SE, estimator.GradientSE, estimator.Interval, estimator.R2,
	}
}

// evaluator has an engine, and a noise model if one is needed, for each part.
type evaluator struct {
	fit     *fit
	options estimator.PredictOptions
	want    solver.Want
	engines []solver.Engine
	noises  []*calibrate.Windows
}

func (f *fit) Open(ctx context.Context, o estimator.PredictOptions) (estimator.Evaluator, error) {
	backend, err := estimator.PredictingBackend(o)
	if err != nil {
		return nil, err
	}
	v := &evaluator{fit: f, options: o, noises: make([]*calibrate.Windows, len(f.parts))}
	for _, output := range o.With {
		v.want |= wants[output]
	}
	for part := range f.parts {
		if err := v.openPart(ctx, backend, part); err != nil {
			return nil, errors.Join(err, v.Close())
		}
	}
	v.noticeDerivatives()
	return v, nil
}

// noticeDerivatives says when settings that suit predictions, as tuned ones do,
// leave derivatives out or shrink them.
func (v *evaluator) noticeDerivatives() {
	s := v.fit.settings[dataset.Largest(v.fit.parts)]
	needed := 1
	if v.want.Has(solver.WantHessian) {
		needed = 2
	}
	switch {
	case !v.want.Has(solver.WantGradient | solver.WantSlopeNorm | solver.WantHessian):
	case len(v.fit.spec.Features) == 0:
		v.options.Noticef("the model has no features, so it has no derivatives")
	case s.Degree < needed:
		v.options.Noticef("the model has degree %d, so derivatives of a higher order are empty: fit with degree %d to get them", s.Degree, needed)
	case s.Ridge > 0:
		v.options.Noticef("the model's ridge of %g shrinks derivatives toward 0: fit with ridge 0 for unshrunk ones", s.Ridge)
	}
}

func (v *evaluator) openPart(ctx context.Context, backend solver.Backend, part int) (err error) {
	problem := v.fit.problem(part)
	if v.want.Has(solver.WantNoise) {
		if v.noises[part], err = v.fit.noise(ctx, backend, part, v.options.Options); err != nil {
			return err
		}
		problem.Variances = v.noises[part].Variances
	}
	engine, err := backend.Open(problem)
	if err == nil {
		v.engines = append(v.engines, engine)
	}
	return err
}

func (v *evaluator) Close() (err error) {
	for _, engine := range v.engines {
		err = errors.Join(err, engine.Close())
	}
	return err
}

func (v *evaluator) Evaluate(ctx context.Context, q *dataset.Queries) ([]estimator.Estimate, error) {
	estimates := make([]estimator.Estimate, len(v.fit.training.Targets))
	for part, p := range v.fit.parts {
		all, err := v.engines[part].Solve(ctx, &q.Batch, v.want, v.fit.settings[part].Smoother)
		if err != nil {
			return nil, err
		}
		results := all[0]
		for t, target := range p.Targets {
			e := &estimates[target]
			e.Value, e.Status = results.Plane(results.Value, t), results.Status
			for _, output := range v.options.With {
				v.add(e, output, results, v.noises[part], t)
			}
		}
	}
	return estimates, nil
}

// add gives an estimate one output, for the t-th target of a part.
func (v *evaluator) add(e *estimator.Estimate, output estimator.Output, r *solver.Results, noise *calibrate.Windows, t int) {
	features := v.fit.spec.Features
	switch output {
	case estimator.Gradient:
		for f, name := range features {
			e.Add(output, estimator.SlopeName(name), r.Plane(r.Gradient, t*len(features)+f))
		}
	case estimator.Hessian:
		plane := t * solver.Pairs(len(features))
		for f, a := range features {
			for _, b := range features[f:] {
				e.Add(output, estimator.CurvatureName(a, b), r.Plane(r.Hessian, plane))
				plane++
			}
		}
	case estimator.WeightNorm:
		e.Add(output, string(output), r.WeightNorm)
	case estimator.NEff:
		e.Add(output, string(output), r.NEff)
	case estimator.R2:
		e.Add(output, string(output), r.Plane(r.R2, t))
	case estimator.SE:
		e.Add(output, string(output), noise.StandardErrors(r, t, r.WeightNorm))
	case estimator.GradientSE:
		for f, name := range features {
			e.Add(output, estimator.SlopeErrorName(name), noise.StandardErrors(r, t, r.Plane(r.SlopeNorm, f)))
		}
	case estimator.Interval:
		lower, upper := noise.Interval(r, t, v.options.Level)
		e.Add(output, estimator.Lower, lower)
		e.Add(output, estimator.Upper, upper)
	}
}
