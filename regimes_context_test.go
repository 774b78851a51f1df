package gclpr_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
)

func TestLearnedContextSeparatesRegimes(t *testing.T) {
	train, test := twoRegimes(400, 1), twoRegimes(300, 2)
	model := mustFit(t, train, gclpr.Spec{Targets: names("v"), Features: names("y"), Contexts: learnedOn("x,y")})
	p := mustPredict(t, model, test, gclpr.Responsibilities, gclpr.Interval)
	assert.Less(t, rootMeanSquare(p.Values, test["v"].Numbers), 0.15) // 0.58 without the context
	count := model.Spec().Contexts[0].Kind.(gclpr.RegimeContext).Regimes
	assert.Len(t, p.Column(fmt.Sprintf("regime_%d", count)), 300)
	assert.Equal(t, p, mustPredict(t, reloaded(t, model), test, gclpr.Responsibilities, gclpr.Interval))
	assert.Equal(t, model.Fingerprint(), mustFit(t, train, model.Spec()).Fingerprint())

	reference, err := model.Predict(t.Context(), test, gclpr.PredictOptions{Options: gclpr.Options{Backend: gclpr.Reference}})
	require.NoError(t, err)
	assert.InDeltaSlice(t, reference.Values, p.Values, 1e-7)

	gaps := mustPredict(t, model, gclpr.Table{"x": values(math.NaN(), 1.5), "y": values(0, 0)})
	assert.Equal(t, gclpr.Missing, gaps.Status[0])
	assert.InDelta(t, 5, gaps.Values[1], 0.1)
}

// pureNoise has a target of variance 1 that no column explains.
func pureNoise(rows int, seed uint64) gclpr.Table {
	random, data := seeded(seed), gclpr.Table{}
	for _, name := range names("a,b,c,d,e,v") {
		data[name] = generate(rows, func(int) float64 { return random.NormFloat64() })
	}
	return data
}

func TestLearnedContextIsNotJudgedOnRowsItSaw(t *testing.T) {
	const seeds = 5
	spec := gclpr.Spec{Targets: names("v"), Neighbors: 10, NoTune: true, Contexts: []gclpr.Context{
		{Kind: gclpr.RegimeContext{Regimes: 12, Dimensions: 12}, Columns: names("a,b,c,d,e")},
	}}
	var summarized, covered float64
	for seed := range uint64(seeds) {
		model, test := mustFit(t, pureNoise(200, seed), spec), pureNoise(1000, 100+seed)
		p := mustPredict(t, model, test, gclpr.Interval)
		summarized += float64(model.Summary().Targets[0].RMSE) / rootMeanSquare(p.Values, test["v"].Numbers) / seeds
		covered += coverage(p, test["v"].Numbers) / seeds
	}
	assert.InDelta(t, 1, summarized, 0.08)
	assert.InDelta(t, 0.9, covered, 0.03)
}

func TestLearnedContextHeedsWeights(t *testing.T) {
	train, test := twoRegimes(400, 1), twoRegimes(300, 2)
	train["w"] = generate(400, func(int) float64 { return 1 })
	for row := 0; row < 400; row += 10 {
		train["v"].Numbers[row], train["w"].Numbers[row] = 1000, 1e-12
	}
	spec := gclpr.Spec{Targets: names("v"), Features: names("y"), Contexts: learnedOn("x,y"), Weights: "w", NoTune: true}
	assert.Less(t, rootMeanSquare(mustPredict(t, mustFit(t, train, spec), test).Values, test["v"].Numbers), 0.2)
}

func TestLearnedContextOnTinyData(t *testing.T) {
	for _, rows := range []int{1, 2, 5} {
		spec := gclpr.Spec{Targets: names("v"), Features: names("y"), Contexts: learnedOn("x")}
		data := twoRegimes(rows, 3)
		assert.InDelta(t, 5, mustPredict(t, mustFit(t, data, spec), data, gclpr.Interval).Values[0], 1.5)
	}
}
