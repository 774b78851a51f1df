package gclpr_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

func TestAGivenBandwidthMayHaveAnyUnit(t *testing.T) {
	data, spec := surface(300, 1), localOf("v", "x,y")
	spec.Degree = new(1)
	for _, spec.Bandwidth = range []float64{1e-4, 1, 1e6} {
		assert.Less(t, float64(mustFit(t, data, spec).Summary().Targets[0].RMSE), 0.115, "bandwidth %g", spec.Bandwidth)
	}
}

func TestASparseTargetDoesNotCapTheOthersWindow(t *testing.T) {
	data, spec := surface(300, 1), localOf("rare,v", "x,y")
	data["rare"] = generate(300, func(int) float64 { return math.NaN() })
	copy(data["rare"].Numbers, data["v"].Numbers[:6])
	model := mustFit(t, data, spec)
	assert.Less(t, float64(model.Summary().Targets[1].RMSE), 0.11)
	assert.Zero(t, model.Summary().Targets[0].Unpredicted)
	assert.Equal(t, reloaded(t, model).Fingerprint(), mustFit(t, data, model.Spec()).Fingerprint())
}

func TestTunedScalesStayLoadable(t *testing.T) {
	data, spec := surface(200, 1), localOf("v", "x,y")
	data["x"] = generate(200, func(i int) float64 { return 3e-100 * data["x"].Numbers[i] })
	reloaded(t, mustFit(t, data, spec))
}

func TestWithoutSlopesNoRidgeIsChosen(t *testing.T) {
	spec := localOf("v", "", contextOf(kernels.Numeric{}, "x,y"))
	spec.Features = nil
	assert.Zero(t, *mustFit(t, surface(100, 1), spec).Spec().Ridge)
}

func TestAConstantTargetHasNoSayInTuning(t *testing.T) {
	data := surface(200, 1)
	data["flat"] = generate(200, func(int) float64 { return 6.02e23 })
	alone, together := mustFit(t, data, localOf("v", "x,y")).Spec(), mustFit(t, data, localOf("v,flat", "x,y")).Spec()
	assert.Equal(t, describe(alone), describe(together))
}

func describe(s gclpr.Spec) string {
	for _, c := range s.Contexts {
		s.Scales = append(s.Scales, *c.Scale)
	}
	return fmt.Sprintf("degree %d, %s, k %d, ridge %g, scales %v", *s.Degree, s.Kernel, s.Neighbors, *s.Ridge, s.Scales)
}

// driftingSlopes is linear in a, b and c, with coefficients that follow x and y.
func driftingSlopes(rows int, seed uint64) gclpr.Table {
	data, random := surface(rows, seed), seeded(100+seed)
	for _, name := range names("a,b,c") {
		data[name] = generate(rows, func(int) float64 { return random.NormFloat64() })
	}
	data["v"] = generate(rows, func(i int) float64 {
		at := func(name string) float64 { return data[name].Numbers[i] }
		return math.Sin(4*at("x")) + 3*at("y")*at("a") + 2*math.Cos(5*at("x"))*at("b") + at("c") + 0.3*random.NormFloat64()
	})
	return data
}

func TestTuningDoesNotLoseToPlainGWR(t *testing.T) {
	for seed := range uint64(8) {
		data, spec := driftingSlopes(400, seed), localOf("v", "a,b,c", contextOf(kernels.Numeric{}, "x,y"))
		tuned := mustFit(t, data, spec).Summary().Targets[0].RMSE
		spec.NoTune, spec.Scales = true, []float64{inf}
		assert.Less(t, tuned, 1.05*mustFit(t, data, spec).Summary().Targets[0].RMSE, "seed %d", seed)
	}
}

// In each of four districts, age hardly varies. A query of another age is far from its window's.
func TestSlopesStayTameWhereAHeavyRidgeHeldTheCurvature(t *testing.T) {
	data, random := surface(400, 1), seeded(2)
	data["size"] = generate(400, func(int) float64 { return random.NormFloat64() })
	data["age"] = generate(400, func(i int) float64 { return math.Floor(4*data["x"].Numbers[i]) + 0.02*random.NormFloat64() })
	data["v"] = generate(400, func(i int) float64 { return data["size"].Numbers[i] + 0.1*random.NormFloat64() })
	spec := localOf("v", "size,age", contextOf(kernels.Numeric{}, "x"))
	spec.NoTune, spec.Scales, spec.Neighbors, spec.Degree, spec.Ridge, spec.UnshrunkSlopes = true, []float64{inf}, 80, new(2), new(30.0), true
	model, query := mustFit(t, data, spec), gclpr.Table{"x": values(0.125), "size": values(0), "age": values(2)}
	p := mustPredict(t, model, query, gclpr.Gradient, gclpr.Hessian)
	assert.InDelta(t, 1, p.Column("d_size")[0], 0.05)
	assert.InDelta(t, 0, p.Column("d_size_size")[0], 0.1)
	assert.Equal(t, p.Column("d_size"), mustPredict(t, model, query, gclpr.Gradient).Column("d_size"))
}
