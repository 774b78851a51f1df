package gclpr

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// MaxContexts is the most contexts that a model takes.
const MaxContexts = 16

// smallestScale keeps scaled distances, and their squares, finite.
const smallestScale = 1e-100

func checkLocal(s Spec) error {
	if !reflect.ValueOf(s.Mixture).IsZero() {
		return settingErrorf("the gate and the mixture's settings apply only to the regimes estimator")
	}
	return cmp.Or(
		checkChoice("metric", s.Metric, Euclidean, Manhattan, Mahalanobis),
		checkChoice("robust weight", s.Robust, RobustBisquare, RobustDensity),
		s.Kernel.check(), s.checkShape(), s.checkWindow(), s.checkScales(), s.checkContexts(),
	)
}

func (k Kernel) check() error {
	if _, err := kernels.ParseShape(string(k)); k != "" && err != nil {
		return &SettingError{Message: err.Error()}
	}
	return nil
}

func (s Spec) checkShape() error {
	degree, features := valueOr(s.Degree, defaultDegree), len(s.Features)
	switch {
	case degree < 0 || degree > solver.MaxDegree:
		return settingErrorf("degree is %d: give 0 to %d", degree, solver.MaxDegree)
	case features > solver.MaxFeatures:
		return settingErrorf("there are %d features, and the limit is %d", features, solver.MaxFeatures)
	case solver.Terms(features, degree) > solver.MaxTerms:
		return settingErrorf("%d features at degree %d make %d terms, and the limit is %d: lower the degree, or use fewer features",
			features, degree, solver.Terms(features, degree), solver.MaxTerms)
	case len(s.Contexts) > MaxContexts:
		return settingErrorf("there are %d contexts, and the limit is %d", len(s.Contexts), MaxContexts)
	}
	return nil
}

func (s Spec) checkWindow() error {
	ridge, guard := valueOr(s.Ridge, 0), valueOr(s.Guard, DefaultGuard)
	switch {
	case s.Neighbors != 0 && s.Bandwidth != 0:
		return settingErrorf("give neighbors or a bandwidth, not both")
	case s.Neighbors < 0:
		return settingErrorf("neighbors is %d: give 1 or more", s.Neighbors)
	case s.Bandwidth != 0 && !(s.Bandwidth >= smallestScale && solver.Usable(s.Bandwidth)):
		return settingErrorf("bandwidth is %g: give a positive, finite number", s.Bandwidth)
	case ridge < 0 || !solver.Usable(ridge):
		return settingErrorf("ridge is %g: give a finite number of 0 or more", ridge)
	case !(guard > 0):
		return settingErrorf("guard is %g: give a positive number, or switch it off", guard)
	}
	return nil
}

func (s Spec) checkScales() error {
	if len(s.Scales) > 1 && len(s.Scales) != len(s.Features) {
		return settingErrorf("there are %d scales for %d features: give one for all, or one for each", len(s.Scales), len(s.Features))
	}
	for _, scale := range s.Scales {
		if !(scale >= smallestScale) {
			return settingErrorf("a feature's scale is %g: give a positive number, or inf", scale)
		}
		if s.Metric == Mahalanobis && scale != 1 && !math.IsInf(scale, 1) {
			return settingErrorf("the mahalanobis metric finds its own scales: leave them out, or give only 1 and inf")
		}
	}
	return nil
}

func (s Spec) checkContexts() error {
	for _, c := range s.Contexts {
		if scale := valueOr(c.Scale, 1); scale != 0 && !(scale >= smallestScale) {
			return settingErrorf("context %s has scale %g: give a positive number, 0 or inf", c, scale)
		}
		if err := cmp.Or(c.Kernel.check(), c.checkLearned()); err != nil {
			return settingErrorf("context %s: %v", c, err)
		}
	}
	if slices.ContainsFunc(s.Contexts, Context.learned) && len(s.Targets) > 1 {
		return settingErrorf("a regimes context is learned from one target: fit the targets separately")
	}
	return nil
}
