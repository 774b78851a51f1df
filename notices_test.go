package gclpr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
)

func TestFitSpeaksUp(t *testing.T) {
	data := surface(100, 1)
	_, notices := fitNoting(t, data, surfaceSpec())
	assert.NotRegexp(t, "bandwidth|min and max", notices)
	for message, change := range map[string]func(*gclpr.Spec){
		"the bandwidth is in scaled distance": func(s *gclpr.Spec) { s.Bandwidth = 1 },
		"100 of 100 held-out rows":            func(s *gclpr.Spec) { s.Bandwidth, s.Scales = 1e-6, []float64{1} },
		`"v" has values outside min and max`:  func(s *gclpr.Spec) { s.Max = new(3.0) },
	} {
		spec := surfaceSpec()
		change(&spec)
		_, notices := fitNoting(t, data, spec)
		assert.Contains(t, notices, message)
	}
}

func TestAScoreSpoiledByOneValueIsBlamedOnIt(t *testing.T) {
	data := surface(100, 1)
	data["v"].Numbers[7] = 1e6
	_, notices := fitNoting(t, data, surfaceSpec())
	assert.Contains(t, notices, "check first the values that the summary names")
}

func TestEmptyOrShrunkDerivativesGetANotice(t *testing.T) {
	for _, c := range []struct {
		degree int
		ridge  float64
		output gclpr.Output
		want   string
	}{
		{0, 0, gclpr.Gradient, "fit with degree 1"},
		{1, 0, gclpr.Hessian, "fit with degree 2"},
		{1, 10, gclpr.GradientSE, "fit with unshrunk slopes"},
		{1, 0, gclpr.Gradient, "^$"},
		{1, 10, gclpr.SE, "^$"},
	} {
		data, spec, notices := surface(50, 1), surfaceSpec(), ""
		spec.Degree, spec.Ridge = &c.degree, &c.ridge
		o := gclpr.Options{Backend: gclpr.CPU, Notice: func(message string) { notices += message }}
		_, err := mustFit(t, data, spec).Predict(t.Context(), data, gclpr.PredictOptions{Options: o, With: []gclpr.Output{c.output}})
		require.NoError(t, err)
		assert.Regexp(t, c.want, notices)
	}
}

func TestOnlyCrossingANaturalFloorIsCounted(t *testing.T) {
	data := gclpr.Table{"x": generate(50, func(i int) float64 { return float64(i) })}
	queries := gclpr.Table{"x": gclpr.Numbers([]float64{-1e-6, -1, -2, -3})}
	for intercept, want := range map[float64]int{0: 3, 1.5: 2, 10: 0, -0.5: 0} {
		data["y"] = generate(50, func(i int) float64 { return intercept + float64(i) })
		spec := gclpr.Spec{Targets: []string{"y"}, Features: []string{"x"}, Degree: new(1), NoTune: true}
		assert.Equal(t, want, mustPredict(t, mustFit(t, data, spec), queries).BelowObserved, intercept)
		spec.Min = new(-9.0)
		assert.Zero(t, mustPredict(t, mustFit(t, data, spec), queries).BelowObserved, intercept)
	}
}
