package gclpr_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/regimes"
)

// twoRegimes has v rise with y where x is positive, and fall with more noise where it is not.
func twoRegimes(rows int, seed uint64) gclpr.Table {
	random := seeded(seed)
	x := generate(rows, func(int) float64 { return math.Copysign(1+random.Float64(), random.NormFloat64()) })
	y := generate(rows, func(int) float64 { return 2*random.Float64() - 1 })
	return gclpr.Table{"x": x, "y": y, "v": generate(rows, func(i int) float64 {
		if x.Numbers[i] > 0 {
			return 5 + y.Numbers[i] + 0.03*random.NormFloat64()
		}
		return 5 - y.Numbers[i] + 0.15*random.NormFloat64()
	})}
}

// mixtureSpec has few folds, since each costs a search for frequencies.
func mixtureSpec(m gclpr.Mixture) gclpr.Spec {
	return gclpr.Spec{
		Targets: names("v"), Features: names("x,y"), Estimator: gclpr.Regimes, Mixture: m, Validation: gclpr.Validation{Folds: 2},
	}
}

func splitBySign() gclpr.Spec {
	return mixtureSpec(gclpr.Mixture{Variant: gclpr.RawGate, Gate: names("x"), Regimes: 2})
}

func TestTunedMixture(t *testing.T) {
	train, test := twoRegimes(400, 1), twoRegimes(1000, 2)
	model := mustFit(t, train, mixtureSpec(gclpr.Mixture{}))
	chosen, with := model.Spec().Mixture, []gclpr.Output{gclpr.Interval, gclpr.Responsibilities}
	p := mustPredict(t, model, test, with...)
	score := rootMeanSquare(p.Values, test["v"].Numbers)
	assert.Less(t, score, 0.13) // the noise is 0.108
	assert.InEpsilon(t, score, float64(model.Summary().Targets[0].RMSE), 0.25)
	assert.Equal(t, "2 random folds", model.Summary().Scoring)

	total := make([]float64, len(p.Values))
	require.Len(t, p.Series, 4+chosen.Regimes)
	for _, series := range p.Series[4:] {
		floats.Add(total, series.Values)
	}
	assert.InDeltaSlice(t, slices.Repeat([]float64{1}, len(total)), total, 1e-9)

	assert.Equal(t, p, mustPredict(t, reloaded(t, model), test, with...))
	assert.Equal(t, model.Fingerprint(), mustFit(t, train, model.Spec()).Fingerprint())

	curves, err := model.Curves(t.Context(), gclpr.Options{})
	require.NoError(t, err)
	require.Len(t, curves, 3)
	counts := curves[0]
	assert.Equal(t, []string{"regimes", "dimensions"}, []string{counts.Setting, curves[1].Setting})
	assert.Greater(t, counts.Errors[0], 3*counts.Errors[slices.Index(counts.Values, float64(chosen.Regimes))])
}

func TestMixtureIntervalsFollowEachRegimesNoise(t *testing.T) {
	const draws = 6 // one draw's coverage has a deviation of 0.011
	covered := 0.0
	for draw := range uint64(draws) {
		model, test := mustFit(t, twoRegimes(2000, 10*draw+3), splitBySign()), twoRegimes(4000, 10*draw+4)
		covered += coverage(mustPredict(t, model, test, gclpr.Interval), test["v"].Numbers) / draws
		width := widths(mustPredict(t, model, gclpr.Table{"x": values(1.5, -1.5), "y": values(0, 0)}, gclpr.Interval))
		assert.Greater(t, width[1], 3*width[0])
	}
	assert.InDelta(t, 0.9, covered, 0.015)
}

func TestMixtureCanBeRead(t *testing.T) {
	model := mustFit(t, twoRegimes(1000, 5), splitBySign())
	table, err := model.Explain(t.Context(), gclpr.Table{"x": values(1.5, -1.5, math.NaN()), "y": values(0.8, 0.8, 0)}, gclpr.Options{})
	require.NoError(t, err)
	var header []string
	for _, column := range table {
		header = append(header, column.Name)
	}
	require.Equal(t, names("query,prediction,status,baseline,contribution_x,contribution_y,guard,regime_1,regime_2"), header)
	assert.Equal(t, names("ok,ok,missing"), table[2].Labels)
	assert.InDeltaSlice(t, []float64{0.8, -0.8}, table[5].Numbers[:2], 0.08)
	for q := range 2 {
		assert.InDelta(t, table[1].Numbers[q], table[3].Numbers[q]+table[4].Numbers[q]+table[5].Numbers[q]+table[6].Numbers[q], 1e-12)
	}

	effects, err := model.Effects(t.Context(), gclpr.Options{})
	require.NoError(t, err)
	require.Len(t, effects, 2)
	require.Len(t, effects[1].Regimes, 2)
	for regime, ofY := range effects[1].Regimes {
		ofX := effects[0].Regimes[regime]
		assert.Positive(t, ofX.X[0]*ofX.X[len(ofX.X)-1], "a regime's curve stays on its own side")
		assert.InDelta(t, 0.5, ofY.Share, 0.05)
		assert.InDeltaSlice(t, floats.ScaleTo(slices.Clone(ofY.X), math.Copysign(1, ofX.X[0]), ofY.X), ofY.Y, 0.1)
	}
	flat := effects[1].Dependence.Y // the two slopes cancel
	assert.InDeltaSlice(t, slices.Repeat([]float64{5}, len(flat)), flat, 0.1)

	effects, err = mustFit(t, surface(50, 1), surfaceSpec()).Effects(t.Context(), gclpr.Options{})
	require.NoError(t, err)
	assert.Empty(t, effects)
}

func TestMixtureLatticeEqualsItsListedCells(t *testing.T) {
	model := mustFit(t, twoRegimes(300, 6), splitBySign())
	predictor, err := model.Open(t.Context(), gclpr.PredictOptions{})
	require.NoError(t, err)
	defer predictor.Close()
	got, err := predictor.PredictLattice(t.Context(), gclpr.Lattice{
		X: "x", Y: "y", Xs: []float64{-1.5, 1.2}, Ys: []float64{0.5, -0.5}, Skip: []bool{false, true, false, false},
	})
	require.NoError(t, err)
	want := mustPredict(t, model, gclpr.Table{"x": values(-1.5, -1.5, 1.2), "y": values(0.5, -0.5, -0.5)})
	assert.Equal(t, gclpr.Missing, got.Status[1])
	assert.Equal(t, want.Values, slices.Delete(got.Values, 1, 2))
}

func TestMixtureStaysWithinReasonOnHardData(t *testing.T) {
	data := twoRegimes(150, 7)
	data["constant"] = generate(150, func(int) float64 { return 7 })
	data["binary"] = generate(150, func(i int) float64 { return float64(i % 2) })
	queries := gclpr.Table{
		"x": values(1.5, 1e100, -1e9, 1.5, 1.5, inf), "y": values(0, -1e100, 30, 0, 0, 0),
		"constant": values(7, 7, 7, 8, 7, 7), "binary": values(1, 1, 0, 1, 0.5, 1),
	}
	for _, variant := range []gclpr.Variant{gclpr.SpectralGate, gclpr.RawGate, gclpr.GlobalGAM, gclpr.FourierOnly} {
		spec := mixtureSpec(gclpr.Mixture{Variant: variant})
		spec.Features, spec.NoTune = names("x,y,constant,binary"), true
		p := mustPredict(t, reloaded(t, mustFit(t, data, spec)), queries, gclpr.Interval)
		assert.Equal(t, []gclpr.Status{gclpr.OK, gclpr.Guarded, gclpr.Guarded, gclpr.Guarded, gclpr.Far, gclpr.Missing}, p.Status, variant)
		assert.InDeltaSlice(t, []float64{5, 5, 5, 5, 5}, p.Values[:5], 1.7, variant)
		assert.False(t, floats.HasNaN(p.Column("lower")[:5]), variant)
	}
}

func TestMixtureOnDegenerateData(t *testing.T) {
	for name, c := range map[string]struct {
		data gclpr.Table
		want float64
	}{
		"one row":         {gclpr.Table{"x": values(1), "y": values(2), "v": values(3)}, 3},
		"two rows":        {gclpr.Table{"x": values(0, 2), "y": values(1, 3), "v": values(2, 4)}, 3},
		"constant inputs": {gclpr.Table{"x": values(1, 1, 1, 1), "y": values(2, 2, 2, 2), "v": values(1, 2, 3, 6)}, 3},
		"constant target": {gclpr.Table{"x": values(0, 1, 2, 3), "y": values(2, 1, 4, 3), "v": values(0.1, 0.1, 0.1, 0.1)}, 0.1},
	} {
		spec := mixtureSpec(gclpr.Mixture{})
		if rows := rowCount(c.data); rows < 4 {
			spec.Validation = gclpr.Validation{}
		} else {
			spec.Mixture.Regimes = 3
		}
		p := mustPredict(t, reloaded(t, mustFit(t, c.data, spec)), gclpr.Table{"x": values(1), "y": values(2)})
		assert.InDelta(t, c.want, p.Values[0], 1e-9, name)
		assert.Equal(t, gclpr.OK, p.Status[0], name)
	}
}

func TestMixtureTakesTargetsTransformsBoundsAndWeights(t *testing.T) {
	data, spec := twoRegimes(600, 8), splitBySign()
	data["e"] = generate(600, func(i int) float64 {
		if i%3 == 0 {
			return math.NaN()
		}
		return math.Exp(data["v"].Numbers[i])
	})
	data["w"] = generate(600, func(int) float64 { return 1000 })
	for i := 0; i < 600; i += 6 {
		data["v"].Numbers[i], data["w"].Numbers[i] = 50, 1e-6
	}
	spec.Targets, spec.Weights, spec.Transform, spec.Max = names("v,e"), "w", gclpr.Log, new(200.0)
	model := mustFit(t, data, spec)
	p := mustPredict(t, reloaded(t, model), gclpr.Table{"x": values(1.5, 1.5), "y": values(-0.5, 0.9)})
	assert.InDeltaSlice(t, []float64{4.5, 5.9}, p.Column("prediction_v"), 0.05)
	assert.InEpsilonSlice(t, []float64{math.Exp(4.5), 200}, p.Column("prediction_e"), 0.05)
	assert.Equal(t, 400, model.Summary().Targets[1].Scored)

	scores, err := gclpr.CrossValidate(t.Context(), twoRegimes(600, 8), splitBySign(), gclpr.PredictOptions{})
	require.NoError(t, err)
	assert.InDelta(t, 0.11, float64(scores.RMSE), 0.015)
}

// The Fourier model has more amplitudes than this table has rows.
func TestFourierModelDoesNotFitNoise(t *testing.T) {
	train, test := pureNoise(200, 1), pureNoise(1000, 2)
	spec := mixtureSpec(gclpr.Mixture{Variant: gclpr.FourierOnly})
	spec.Features = names("a,b")
	assert.Less(t, rootMeanSquare(mustPredict(t, mustFit(t, train, spec), test).Values, test["v"].Numbers), 1.05)

	spec.Mixture.Smoothing = new(regimes.MinFourierSmoothing)
	model, notices := fitNoting(t, train, spec)
	assert.Greater(t, rootMeanSquare(mustPredict(t, model, test).Values, test["v"].Numbers), 1.15)
	assert.Contains(t, notices, `"v" worse than their own mean`)
}

func TestMixtureSaysWhenATargetHasNoIntervals(t *testing.T) {
	data, spec := twoRegimes(100, 1), splitBySign()
	data["half"] = gclpr.Labels(slices.Repeat(names("a,b"), 50))
	data["rare"] = generate(100, func(i int) float64 { return []float64{float64(i), math.NaN()}[i%2] })
	spec.Targets, spec.Validation = names("v,rare"), gclpr.Validation{Column: "half"}
	_, notices := fitNoting(t, data, spec)
	assert.Contains(t, notices, `no row of "rare" could be held out`)
	assert.NotContains(t, notices, `"v"`)
}

func TestMixtureDoesNotDependOnThreads(t *testing.T) {
	data, spec := twoRegimes(300, 2), mixtureSpec(gclpr.Mixture{Variant: gclpr.RawGate})
	alone, err := gclpr.Fit(t.Context(), data, spec, gclpr.Options{Threads: 1})
	require.NoError(t, err)
	assert.Equal(t, alone.Fingerprint(), mustFit(t, data, spec).Fingerprint())
}

func TestMixtureRefusesWhatDoesNotApply(t *testing.T) {
	for want, change := range map[string]func(*gclpr.Spec, *gclpr.Options){
		"degree applies only":    func(s *gclpr.Spec, _ *gclpr.Options) { s.Degree = new(0) },
		"neighbors applies only": func(s *gclpr.Spec, _ *gclpr.Options) { s.Neighbors = 9 },
		"robust applies only":    func(s *gclpr.Spec, _ *gclpr.Options) { s.Robust = gclpr.RobustDensity },
		"context applies only":   func(s *gclpr.Spec, _ *gclpr.Options) { s.Contexts = learnedOn("x") },
		"blocks applies only":    func(s *gclpr.Spec, _ *gclpr.Options) { s.Validation.BlockSize = 2 },
		"give 0.001 to": func(s *gclpr.Spec, _ *gclpr.Options) {
			s.Mixture = gclpr.Mixture{Variant: gclpr.FourierOnly, Smoothing: new(0.0)}
		},
		"needs features":            func(s *gclpr.Spec, _ *gclpr.Options) { s.Features = nil },
		"both a target and":         func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Gate = names("v") },
		"takes no dimensions":       func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Dimensions = 2 },
		"takes no gate":             func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Variant = gclpr.GlobalGAM },
		"unknown variant":           func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Variant = "hard" },
		"give 1 to 64":              func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Regimes = 65 },
		"for only 30 rows":          func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Regimes = 31 },
		"smoothing is NaN":          func(s *gclpr.Spec, _ *gclpr.Options) { s.Mixture.Smoothing = new(math.NaN()) },
		"only to the regimes":       func(s *gclpr.Spec, _ *gclpr.Options) { s.Estimator = gclpr.Local },
		"runs only on the cpu back": func(_ *gclpr.Spec, o *gclpr.Options) { o.Backend = gclpr.CUDA },
	} {
		spec, options := splitBySign(), gclpr.Options{}
		change(&spec, &options)
		_, err := gclpr.Fit(t.Context(), twoRegimes(30, 9), spec, options)
		assert.ErrorAs(t, err, new(*gclpr.SettingError), want)
		assert.ErrorContains(t, err, want)
	}
}

func learnedOn(columns string) []gclpr.Context {
	return []gclpr.Context{{Kind: gclpr.RegimeContext{}, Columns: strings.Split(columns, ",")}}
}
