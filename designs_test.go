package gclpr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gclpr/gclpr"
)

// terrain is a random surface of hills on a square 100 across, with a deviation of about 3.
type terrain struct {
	*rand.Rand
	hills []hill
}

type hill struct{ x, y, width, height float64 }

func newTerrain(seed uint64) terrain {
	g := terrain{Rand: seeded(seed)}
	for range 60 {
		g.hills = append(g.hills, hill{x: g.between(-20, 120), y: g.between(-20, 120), width: g.between(8, 20), height: 2.2 * g.NormFloat64()})
	}
	return g
}

func (g terrain) between(low, high float64) float64 { return low + (high-low)*g.Float64() }

func (g terrain) height(x, y float64) (sum float64) {
	for _, h := range g.hills {
		away := math.Hypot(x-h.x, y-h.y) / h.width
		sum += h.height * math.Exp(-away*away/2)
	}
	return sum
}

// at returns the columns x and y, the surface as "truth", and v, which has noise added.
func (g terrain) at(x, y gclpr.Column, noise float64) gclpr.Table {
	truth := generate(x.Len(), func(i int) float64 { return g.height(x.Numbers[i], y.Numbers[i]) })
	v := generate(x.Len(), func(i int) float64 { return truth.Numbers[i] + noise*g.NormFloat64() })
	return gclpr.Table{"x": x, "y": y, "truth": truth, "v": v}
}

func (g terrain) uniform(rows int, high float64) gclpr.Column {
	return generate(rows, func(int) float64 { return g.between(0, high) })
}

func (g terrain) normal(rows int) gclpr.Column {
	return generate(rows, func(int) float64 { return g.NormFloat64() })
}

func (g terrain) scattered(rows int, noise float64) gclpr.Table {
	return g.at(g.uniform(rows, 100), g.uniform(rows, 100), noise)
}

// revisited reads each row several times, with fresh noise, at places a jitter apart.
func (g terrain) revisited(sites gclpr.Table, readings int, jitter, noise float64) gclpr.Table {
	count := rowCount(sites)
	repeated := func(name string, deviation float64) gclpr.Column {
		return generate(count*readings, func(i int) float64 { return sites[name].Numbers[i%count] + deviation*g.NormFloat64() })
	}
	return gclpr.Table{
		"x": repeated("x", jitter), "y": repeated("y", jitter), "v": repeated("v", noise),
		"site":  generate(count*readings, func(i int) float64 { return float64(i % count) }),
		"visit": generate(count*readings, func(i int) float64 { return float64(i / count) }),
	}
}

// shift adds an effect to both the truth and its observation.
func shift(data gclpr.Table, effect func(row int) float64) {
	for row := range rowCount(data) {
		data["truth"].Numbers[row] += effect(row)
		data["v"].Numbers[row] += effect(row)
	}
}

func within(data gclpr.Table, x, y, radius float64) func(row int) bool {
	return func(row int) bool { return math.Hypot(data["x"].Numbers[row]-x, data["y"].Numbers[row]-y) < radius }
}

func not(keep func(row int) bool) func(row int) bool { return func(row int) bool { return !keep(row) } }

// judgement is a model's record on fresh rows, as means over some draws of a design.
type judgement struct {
	// rmse is against the observations, and claimed is the summary's.
	rmse, claimed float64
	// missed is the error against the truth, and se the one that was given.
	missed, se float64
	covered    float64
}

func judge(t *testing.T, draws int, spec gclpr.Spec, design func(g terrain) (train, test gclpr.Table)) (j judgement) {
	t.Helper()
	share := 1 / float64(draws)
	for draw := range draws {
		train, test := design(newTerrain(uint64(draw)))
		model := mustFit(t, train, spec)
		p := mustPredict(t, model, test, gclpr.Interval, gclpr.SE)
		j.rmse += share * rootMeanSquare(p.Values, test["v"].Numbers)
		j.claimed += share * float64(model.Summary().Targets[0].RMSE)
		j.missed += share * rootMeanSquare(p.Values, test["truth"].Numbers)
		j.se += share * rootMeanSquare(p.Column("se"), make([]float64, len(p.Values)))
		j.covered += share * coverage(p, test["v"].Numbers)
	}
	t.Logf("%+.3v", j)
	return j
}

// forEstimators runs a test on the blend, and on the two estimators that take the same inputs.
func forEstimators(t *testing.T, spec gclpr.Spec, test func(t *testing.T, spec gclpr.Spec)) {
	for _, spec.Estimator = range []gclpr.Estimator{gclpr.Blend, gclpr.Kriging, gclpr.Local} {
		t.Run(string(spec.Estimator), func(t *testing.T) { test(t, spec) })
	}
}

// forEnsembles leaves out the local estimator.
func forEnsembles(t *testing.T, spec gclpr.Spec, test func(t *testing.T, spec gclpr.Spec)) {
	for _, spec.Estimator = range []gclpr.Estimator{gclpr.Blend, gclpr.Kriging} {
		t.Run(string(spec.Estimator), func(t *testing.T) { test(t, spec) })
	}
}

func widths(p *gclpr.Predictions) []float64 {
	lower, upper := p.Column("lower"), p.Column("upper")
	return generate(len(lower), func(i int) float64 { return upper[i] - lower[i] }).Numbers
}

func largestStep(values []float64) float64 {
	return slices.Max(generate(len(values)-1, func(i int) float64 { return math.Abs(values[i+1] - values[i]) }).Numbers)
}

func constant(rows int, value float64) gclpr.Column {
	return gclpr.Numbers(slices.Repeat([]float64{value}, rows))
}
