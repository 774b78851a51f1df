package gclpr

import (
	"context"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

// curveSteps are the multiples of a setting that its curve shows.
var curveSteps = []float64{1.0 / 8, 1.0 / 4, 1.0 / 2, 1, 2, 4, 8}

func (e *local) curves(ctx context.Context, o Options) ([]Curve, error) {
	backend, err := o.backend(tuningQueries)
	if err != nil {
		return nil, err
	}
	heldOut, err := e.training.partition(e.spec)
	if err != nil {
		return nil, err
	}
	largest := e.largestPart()
	scorer, chosen := newScorer(ctx, backend, e.scoredParts(), heldOut, e.spec.Seed, nil), largest.settings
	if slices.ContainsFunc(e.spec.Contexts, Context.learned) {
		twin, unseen, err := e.blindTwin(ctx, heldOut, o)
		if err != nil {
			return nil, err
		}
		scorer = newScorer(ctx, backend, []*part{twin}, heldOut, e.spec.Seed, unseen)
	}
	var curves []Curve
	trace := func(name string, at float64, values []float64, set func(s *settings, value float64)) {
		curve := Curve{Setting: name, Chosen: at, Values: slices.Compact(array.Sorted(append(values, at)))}
		for _, value := range curve.Values {
			candidate := chosen.clone()
			set(&candidate, value)
			var all []losses
			if err == nil {
				all, err = scorer.race(candidate.scales, []solver.Smoother{candidate.Smoother}, nil)
			}
			if err == nil {
				curve.Errors = append(curve.Errors, math.Sqrt(all[0].sum()/scorer.total()))
			}
		}
		curves = append(curves, curve)
		o.progress("tracing curves", len(curves), 2+len(chosen.scales))
	}
	if k := float64(chosen.Neighbors); k > 0 {
		values := multiples(k, curveSteps)
		for i := range values {
			values[i] = min(math.Ceil(values[i]), float64(len(largest.rows)))
		}
		trace("neighbors", k, values, func(s *settings, value float64) { s.Neighbors = int(value) })
	} else {
		trace("bandwidth", chosen.Bandwidth, multiples(chosen.Bandwidth, curveSteps), func(s *settings, value float64) { s.Bandwidth = value })
	}
	trace("ridge", chosen.Ridge, slices.Clone(ridgeLadder), func(s *settings, value float64) { s.Ridge = value })
	plain := plainSettings(Spec{Features: e.spec.Features, Contexts: unscaled(e.spec.Contexts)}, largest)
	for place, scale := range chosen.scales {
		if place < len(e.spec.Features) && e.spec.Metric == Mahalanobis {
			continue
		}
		middle := scale
		if scale == 0 || math.IsInf(scale, 1) {
			middle = plain.scales[place]
		}
		trace(e.spec.scaleName(place), scale, multiples(middle, curveSteps), func(s *settings, value float64) { s.scales[place] = value })
	}
	return curves, err
}

func unscaled(contexts []Context) []Context {
	contexts = slices.Clone(contexts)
	for i := range contexts {
		contexts[i].Scale = nil
	}
	return contexts
}

func multiples(value float64, steps []float64) []float64 {
	values := make([]float64, len(steps))
	for i, step := range steps {
		values[i] = tidy(value * step)
		if step == 1 {
			values[i] = value
		}
	}
	return values
}
