package gclpr_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr"
)

// unevenNoise is a wave of some height, with noise whose deviation grows fivefold along x.
func unevenNoise(x gclpr.Column, height float64, seed uint64) gclpr.Column {
	random := seeded(seed)
	return generate(x.Len(), func(i int) float64 {
		return height*math.Sin(3*x.Numbers[i]) + (0.1+0.4*x.Numbers[i])*random.NormFloat64()
	})
}

// Standard errors count smoothing error too, so they equal the spread only where there is none.
func TestStandardErrorsMatchTheTrueSpread(t *testing.T) {
	const replicates = 600
	random, spec := seeded(1), curveSpec()
	data := gclpr.Table{"x": generate(600, func(int) float64 { return random.Float64() })}
	spec.Targets, spec.Neighbors = nil, 100
	for r := range replicates {
		spec.Targets = append(spec.Targets, strconv.Itoa(r))
		data[spec.Targets[r]] = unevenNoise(data["x"], 0, uint64(100+r))
	}
	queries := gclpr.Table{"x": values(0.2, 0.5, 0.8, 1)}
	p := mustPredict(t, mustFit(t, data, spec), queries, gclpr.SE, gclpr.Gradient, gclpr.GradientSE)
	for estimate, standardError := range map[string]string{"prediction_": "se_", "d_x_": "se_d_x_"} {
		for q, x := range queries["x"].Numbers {
			across := func(name string) []float64 {
				return generate(replicates, func(r int) float64 { return p.Column(name + spec.Targets[r])[q] }).Numbers
			}
			assert.InEpsilon(t, stat.StdDev(across(estimate), nil), stat.Mean(across(standardError), nil), 0.15, "%s at %g", standardError, x)
		}
	}
}

func TestIntervalsFollowLocalNoise(t *testing.T) {
	random, spec := seeded(2), curveSpec()
	spec.Neighbors = 150
	draw := func(seed uint64) gclpr.Table {
		x := generate(6000, func(int) float64 { return random.Float64() })
		return gclpr.Table{"x": x, "y": unevenNoise(x, 1, seed)}
	}
	model, fresh := mustFit(t, draw(3), spec), draw(4)
	for _, half := range []bool{false, true} {
		test := pickRows(fresh, func(row int) bool { return fresh["x"].Numbers[row] < 0.5 == half })
		assert.InDelta(t, 0.9, coverage(mustPredict(t, model, test, gclpr.Interval), test["y"].Numbers), 0.03)
	}
}

func coverage(p *gclpr.Predictions, observed []float64) float64 {
	inside, lower, upper := 0.0, p.Column("lower"), p.Column("upper")
	for row, y := range observed {
		if lower[row] <= y && y <= upper[row] {
			inside++
		}
	}
	return inside / float64(len(observed))
}

// With one uniform window over all rows, the fit is ordinary least squares.
func TestSummaryAndR2OfAGlobalFit(t *testing.T) {
	data, spec := surface(50, 5), curveSpec()
	spec.Targets, spec.Kernel, spec.Bandwidth = names("v"), gclpr.Uniform, 10
	model := mustFit(t, data, spec)
	x, y := data["x"].Numbers, data["v"].Numbers
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	p := mustPredict(t, model, data, gclpr.R2)
	assert.InDelta(t, stat.RSquared(x, y, nil, intercept, slope), p.Column("r2")[0], 1e-9)

	summary, rss := model.Summary().Targets[0], math.Pow(floats.Distance(p.Values, y, 2), 2)
	assert.InDelta(t, 2, float64(summary.DegreesOfFreedom), 1e-9)
	assert.InDelta(t, 50*math.Log(2*math.Pi*rss/50)+50*52.0/46, float64(summary.AICc), 1e-8)
}

func TestTransformsAreUndoneWithTheirDerivatives(t *testing.T) {
	x := generate(100, func(i int) float64 { return float64(i) / 50 })
	for transform, undo := range map[gclpr.Transform]func(float64) float64{
		gclpr.Log: math.Exp, gclpr.Log1p: math.Expm1, gclpr.Sqrt: func(v float64) float64 { return v * v },
	} {
		f := func(x float64) float64 { return undo(1 + x - 0.2*x*x) }
		spec := curveSpec()
		spec.Transform, spec.Degree, spec.Guard = transform, new(2), &inf // exact at every gap
		model := mustFit(t, gclpr.Table{"x": x, "y": generate(100, func(i int) float64 { return f(x.Numbers[i]) })}, spec)
		at := gclpr.Table{"x": values(1)}
		const h = 1e-4
		assert.InDelta(t, f(1), mustPredict(t, model, at).Values[0], 1e-9)
		assert.InDelta(t, f(1), mustPredict(t, model, at, gclpr.Interval).Column("upper")[0], 1e-9)
		assert.InDelta(t, (f(1+h)-f(1-h))/(2*h), mustPredict(t, model, at, gclpr.Gradient).Column("d_x")[0], 1e-6)
		curvature := mustPredict(t, model, at, gclpr.Hessian)
		assert.InDelta(t, (f(1+h)-2*f(1)+f(1-h))/(h*h), curvature.Column("d_x_x")[0], 1e-5)
		assert.Len(t, curvature.Series, 3)
	}
}
