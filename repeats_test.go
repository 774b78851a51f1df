package gclpr_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

// field is a smooth surface, read several times at each of some random sites.
func field(sites, readings int, seed uint64) gclpr.Table {
	random, rows := seeded(seed), sites*readings
	places := surface(sites, seed+1)
	data := gclpr.Table{}
	for name, column := range places {
		data[name] = generate(rows, func(i int) float64 { return column.Numbers[i%sites] })
	}
	data["v"] = generate(rows, func(i int) float64 { return data["v"].Numbers[i] + 0.02*random.NormFloat64() })
	data["day"] = generate(rows, func(i int) float64 { return float64(i / sites) })
	return data
}

func TestRepeatedSitesAmongOtherInputsAreNotCopied(t *testing.T) {
	const draws = 4 // one draw's error has a deviation of 0.02, and copying gives 0.22
	for _, spec := range []gclpr.Spec{specOf("v", "day,x,y"), specOf("v", "x,y", contextOf(kernels.Category{}, "day"))} {
		forEstimators(t, spec, func(t *testing.T, spec gclpr.Spec) {
			mean := 0.0
			for draw := range uint64(draws) {
				data, fresh := field(60, 5, 10*draw+1), field(300, 1, 10*draw+3)
				mean += rootMeanSquare(mustPredict(t, mustFit(t, data, spec), fresh).Values, fresh["v"].Numbers) / draws
			}
			assert.Less(t, mean, 0.15)
		})
	}
}

func TestColumnsThatOnlyRepeatLeaveTheScoreAlone(t *testing.T) {
	level := func(i int) float64 { return float64(i % 24) }
	for name, pair := range map[string][2]func(i int) float64{
		"crossed factors": {level, func(i int) float64 { return float64(i / 24 % 10) }},
		"age and birth":   {level, func(i int) float64 { return 2000 - level(i) }},
		"sine and cosine": {func(i int) float64 { return math.Sin(0.1 + level(i)/4) }, func(i int) float64 { return math.Cos(0.1 + level(i)/4) }},
	} {
		data, spec := surface(480, 1), surfaceSpec()
		data["a"], data["b"], spec.Features = generate(480, pair[0]), generate(480, pair[1]), names("a,b,x")
		summary := mustFit(t, data, spec).Summary().Targets[0]
		assert.Equal(t, summary.Near, summary.Errors, name)
	}
}

func TestIntervalsHoldBetweenRepeatedSites(t *testing.T) {
	spec := specOf("v", "x,y")
	spec.NoTune, spec.Kernel, spec.Neighbors = true, gclpr.Peaked, 60
	covered := func() (mean float64) { // one draw of 200 sites is off by 0.02 or so
		const draws = 10
		for draw := range uint64(draws) {
			data, fresh := field(200, 6, 10*draw+1), field(1000, 1, 10*draw+3)
			mean += coverage(mustPredict(t, mustFit(t, data, spec), fresh, gclpr.Interval), fresh["v"].Numbers) / draws
		}
		return mean
	}
	assert.InDelta(t, 0.9, covered(), 0.025)
	spec.Validation.ByRow = true // for new readings at the same sites
	data := field(200, 8, 1)
	train := pickRows(data, func(row int) bool { return row < 1200 })
	later := pickRows(data, func(row int) bool { return row >= 1200 })
	assert.InDelta(t, 0.9, coverage(mustPredict(t, mustFit(t, train, spec), later, gclpr.Interval), later["v"].Numbers), 0.06)
}

func TestIntervalsOfSitesThatSeeOnlyThemselves(t *testing.T) {
	data, spec := field(20, 20, 1), surfaceSpec()
	spec.Features, spec.Contexts = nil, []gclpr.Context{{Kind: kernels.Geo{}, Columns: names("x,y"), Scale: new(0.0)}}
	assert.InDelta(t, 0.9, coverage(mustPredict(t, mustFit(t, data, spec), data, gclpr.Interval), data["v"].Numbers), 0.06)
}
