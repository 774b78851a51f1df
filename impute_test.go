package gclpr_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

// gappy has v = 3a + b + 4·[kind is big] + noise, where b follows a and idle means nothing.
// The given share of the inputs' cells is blank.
func gappy(rows int, share float64, seed uint64) gclpr.Table {
	random := seeded(seed)
	var a, b, idle, v []float64
	var kind []string
	blank := func(value float64) float64 {
		if random.Float64() < share {
			return math.NaN()
		}
		return value
	}
	for range rows {
		first, big := random.NormFloat64(), random.IntN(2)
		second := 0.8*first + 0.6*random.NormFloat64()
		a = append(a, blank(first))
		b = append(b, blank(second))
		idle = append(idle, blank(random.NormFloat64()))
		kind = append(kind, []string{"small", "big"}[big])
		if random.Float64() < share {
			kind[len(kind)-1] = ""
		}
		v = append(v, 3*first+second+4*float64(big)+0.5*random.NormFloat64())
	}
	return gclpr.Table{"a": values(a...), "b": values(b...), "idle": values(idle...), "kind": gclpr.Labels(kind), "v": values(v...)}
}

func gappySpec() gclpr.Spec {
	return gclpr.Spec{
		Targets: names("v"), Features: names("a,b,idle"), Impute: true,
		Contexts: []gclpr.Context{{Kind: kernels.Category{}, Columns: names("kind")}},
	}
}

func TestImputedIntervalsCoverEachKindOfRow(t *testing.T) {
	test := gappy(3000, 0.2, 2)
	lacksA := func(row int) bool { return math.IsNaN(test["a"].Numbers[row]) }
	lacksKind := func(row int) bool { return test["kind"].Labels[row] == "" }
	kinds := map[string]func(int) bool{
		"lacking a": lacksA, "lacking kind": lacksKind,
		"having both": func(row int) bool { return !lacksA(row) && !lacksKind(row) },
	}
	for _, share := range []float64{0, 0.2} {
		model := mustFit(t, gappy(1000, share, 1), gappySpec())
		for name, keep := range kinds {
			queries := pickRows(test, keep)
			p := mustPredict(t, model, queries, gclpr.Interval)
			covered, width := 0.0, 0.0
			for row, v := range queries["v"].Numbers {
				width += (p.Column("upper")[row] - p.Column("lower")[row]) / float64(len(p.Values))
				if p.Column("lower")[row] <= v && v <= p.Column("upper")[row] {
					covered++
				}
			}
			coverage := covered / float64(len(p.Values))
			rmse := rootMeanSquare(p.Values, queries["v"].Numbers)
			t.Logf("%g blank in training, rows %s: coverage %.3f, width %.2f, rmse %.2f", share, name, coverage, width, rmse)
			assert.GreaterOrEqual(t, coverage, 0.85, "%g blank, %s", share, name)
			assert.Less(t, width, 1.3*2*1.645*rmse, "%g blank, %s", share, name)
		}
	}
}

func TestImputingUsesEveryRowAndSurvivesSaving(t *testing.T) {
	data, queries, spec := gappy(200, 0.1, 3), gappy(50, 0.5, 4), gappySpec()
	spec.NoTune = true
	before := slices.Clone(data["kind"].Labels)
	model := mustFit(t, data, spec)
	assert.Equal(t, before, data["kind"].Labels)
	assert.True(t, slices.ContainsFunc(data["a"].Numbers, math.IsNaN), "the caller's table keeps its gaps")
	assert.Equal(t, 200, model.Summary().Rows)

	spec.Impute = false
	assert.Equal(t, 200-mustFit(t, data, spec).Summary().Rows, model.Summary().Imputed)

	var file bytes.Buffer
	require.NoError(t, model.Save(&file))
	loaded, err := gclpr.Load(&file)
	require.NoError(t, err)
	want := mustPredict(t, model, queries, gclpr.Interval, gclpr.SE)
	assert.False(t, slices.ContainsFunc(want.Column("upper"), math.IsNaN))
	assert.Equal(t, want, mustPredict(t, loaded, queries, gclpr.Interval, gclpr.SE))

	explained, err := model.Explain(t.Context(), queries, gclpr.Options{})
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(explained[1].Numbers, math.IsNaN))

	spec.Impute = true
	scores, err := gclpr.CrossValidate(t.Context(), data, spec, gclpr.PredictOptions{})
	require.NoError(t, err)
	assert.Equal(t, 200, scores.Scored)
}

func TestImputingChangesNothingInCompleteData(t *testing.T) {
	data, spec := gappy(150, 0, 5), gappySpec()
	spec.NoTune = true
	with := mustPredict(t, mustFit(t, data, spec), data, gclpr.Interval)
	spec.Impute = false
	without := mustPredict(t, mustFit(t, data, spec), data, gclpr.Interval)
	assert.Equal(t, without.Values, with.Values)
	assert.InDeltaSlice(t, without.Column("upper"), with.Column("upper"), 1e-12)
}

func TestImputedIntervalsStayInTheirFamilysRange(t *testing.T) {
	data, spec := gappy(150, 0.1, 8), gappySpec()
	plain := data["v"].Numbers
	spec.NoTune = true
	for family, value := range map[gclpr.Family]func(row int) float64{
		gclpr.Binomial:  func(row int) float64 { return float64(min(max(int(plain[row]), 0), 1)) },
		gclpr.Direction: func(row int) float64 { return math.Mod(360+3*plain[row], 360) },
	} {
		data["v"], spec.Family = generate(150, value), family
		p := mustPredict(t, mustFit(t, data, spec), gappy(40, 0.5, 9), gclpr.Interval, gclpr.SE)
		most := map[gclpr.Family]float64{gclpr.Binomial: 1, gclpr.Direction: 360}[family]
		assert.GreaterOrEqual(t, slices.Min(p.Column("lower")), 0.0, family)
		assert.LessOrEqual(t, slices.Max(p.Column("upper")), most, family)
		assert.Less(t, slices.Max(p.Column("se")), max(most/8, 1), family)
	}
}

func TestAGridCellThatLacksACovariateIsNotImputed(t *testing.T) {
	spec := gclpr.Spec{Targets: names("v"), Features: names("a,b,idle"), Impute: true, NoTune: true}
	predictor, err := mustFit(t, gappy(100, 0.1, 6), spec).Open(t.Context(), gclpr.PredictOptions{})
	require.NoError(t, err)
	defer predictor.Close()
	p, err := predictor.PredictLattice(t.Context(), gclpr.Lattice{
		X: "a", Y: "b", Xs: []float64{0, 0.1}, Ys: []float64{0}, Cells: gclpr.Table{"idle": values(0, math.NaN())},
	})
	require.NoError(t, err)
	assert.True(t, p.Status[0].HasValue())
	assert.Equal(t, gclpr.Missing, p.Status[1])
}

// The terms' variances are 9, 4, 1 and 0.
func TestTheSummaryRanksTheInputs(t *testing.T) {
	ranked := mustFit(t, gappy(400, 0, 7), gappySpec()).Summary().Importance
	require.Len(t, ranked, 4)
	for i, want := range []gclpr.Importance{{Input: "a", Share: 9.0 / 14}, {Input: "kind", Share: 4.0 / 14}, {Input: "b", Share: 1.0 / 14}, {Input: "idle"}} {
		assert.Equal(t, want.Input, ranked[i].Input)
		assert.InDelta(t, want.Share, ranked[i].Share, 0.06, want.Input)
	}
}
