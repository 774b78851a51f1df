package gclpr_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

const gwrOracles = "testdata/oracles/gwr/"

func gwrOracle(t *testing.T, name string) gclpr.Table {
	text, err := os.ReadFile(gwrOracles + name)
	require.NoError(t, err)
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	table := gclpr.Table{}
	for c, name := range records[0] {
		values := make([]float64, len(records)-1)
		for row := range values {
			values[row], err = strconv.ParseFloat(records[row+1][c], 64)
			require.NoError(t, err)
		}
		table[name] = gclpr.Column{Numbers: values}
	}
	return table
}

type gwrFigures struct {
	Neighbors                  []int
	Freedom, Critical          []float64
	AICc, Published, R2, Sigma float64
}

func mgwrFigures(t *testing.T, name string) gwrFigures {
	text, err := os.ReadFile(gwrOracles + "figures.json")
	require.NoError(t, err)
	var all map[string]gwrFigures
	require.NoError(t, json.Unmarshal(text, &all))
	return all[name]
}

func gwrSpec(target string, features ...string) gclpr.Spec {
	return gclpr.Spec{
		Estimator: gclpr.GWR, Targets: []string{target}, Features: features,
		Contexts: []gclpr.Context{{Kind: kernels.Numeric{}, Columns: []string{"X", "Y"}}},
	}
}

func georgiaSpec() gclpr.Spec { return gwrSpec("PctBach", "PctFB", "PctBlack", "PctRural") }

// fitGWR returns the model as it is read back from its file.
func fitGWR(t *testing.T, data gclpr.Table, spec gclpr.Spec, o gclpr.Options) *gclpr.Model {
	model, err := gclpr.Fit(t.Context(), data, spec, o)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, model.Save(&file))
	model, err = gclpr.Load(&file)
	require.NoError(t, err)
	return model
}

func predictGWR(t *testing.T, model *gclpr.Model, queries gclpr.Table, o gclpr.Options, with ...gclpr.Output) *gclpr.Predictions {
	p, err := model.Predict(t.Context(), queries, gclpr.PredictOptions{Options: o, With: with})
	require.NoError(t, err)
	return p
}

func TestGWREqualsMgwrAtItsWindow(t *testing.T) {
	data, want, figures := gwrOracle(t, "georgia.csv"), gwrOracle(t, "gwr.csv"), mgwrFigures(t, "gwr")
	spec := georgiaSpec()
	spec.Neighbors = figures.Neighbors[0]
	for _, backend := range []gclpr.Backend{gclpr.CPU, gclpr.Reference} {
		o := gclpr.Options{Backend: backend}
		model := fitGWR(t, data, spec, o)
		p := predictGWR(t, model, data, o,
			gclpr.Coefficients, gclpr.T, gclpr.R2, gclpr.Collinearity, gclpr.Intercept, gclpr.Gradient, gclpr.GradientSE, gclpr.Interval)
		for name, column := range want {
			assert.InDeltaSlice(t, column.Numbers, p.Column(strings.Replace(name, "fitted", "prediction", 1)), 1e-5, "%s on %s", name, backend)
		}
		assert.Equal(t, p.Column("coef_intercept"), p.Column("intercept"))
		assert.Equal(t, p.Column("coef_PctFB"), p.Column("d_PctFB"))
		assert.Equal(t, p.Column("se_coef_PctFB"), p.Column("se_d_PctFB"))

		s := model.Summary().Targets[0]
		term := s.Regression.Terms[1]
		assert.InDeltaSlice(t,
			[]float64{
				figures.AICc, figures.Freedom[0], figures.R2, figures.Sigma, figures.Critical[0],
				stat.Mean(want["coef_PctFB"].Numbers, nil), floats.Max(want["vif_PctFB"].Numbers), floats.Max(want["condition"].Numbers),
			},
			[]float64{
				float64(s.AICc), float64(s.DegreesOfFreedom), float64(s.Regression.R2), float64(s.Regression.Sigma), float64(term.CriticalT),
				float64(term.Mean), float64(term.MostVIF), float64(s.Regression.Condition.Max),
			}, 1e-5)
	}
}

func TestGWRChoosesAWindowAsGoodAsMgwrs(t *testing.T) {
	data := gwrOracle(t, "georgia.csv")
	model := fitGWR(t, data, georgiaSpec(), gclpr.Options{})
	assert.LessOrEqual(t, float64(model.Summary().Targets[0].AICc), mgwrFigures(t, "gwr").AICc)

	spec := georgiaSpec()
	spec.Multiscale = true
	model = fitGWR(t, data, spec, gclpr.Options{})
	assert.LessOrEqual(t, float64(model.Summary().Targets[0].Regression.StandardizedAICc), mgwrFigures(t, "multiscale").Published+0.5)
	again := fitGWR(t, data, model.Spec(), gclpr.Options{})
	assert.Equal(t, predictGWR(t, model, data, gclpr.Options{}).Values, predictGWR(t, again, data, gclpr.Options{}).Values)
}

func TestMultiscaleEqualsMgwrAtItsWindows(t *testing.T) {
	data, want, figures := gwrOracle(t, "georgia.csv"), gwrOracle(t, "multiscale.csv"), mgwrFigures(t, "multiscale")
	spec := georgiaSpec()
	spec.Multiscale = true
	spec.TermNeighbors = figures.Neighbors
	model := fitGWR(t, data, spec, gclpr.Options{})
	p := predictGWR(t, model, data, gclpr.Options{}, gclpr.Coefficients, gclpr.T, gclpr.Intercept, gclpr.Gradient)
	for _, term := range append([]string{"intercept"}, spec.Features...) {
		for _, name := range []string{"coef_" + term, "se_coef_" + term} {
			assert.InDeltaSlice(t, want[name].Numbers, p.Column(name), 1e-5, name)
		}
	}
	mean, deviation := stat.PopMeanStdDev(data["PctBach"].Numbers, nil)
	for row, value := range p.Values {
		assert.InDelta(t, want["fitted"].Numbers[row], (value-mean)/deviation, 1e-5)
		assert.InDelta(t, want["t_PctFB"].Numbers[row], p.Column("t_PctFB")[row], 1e-4)
		sum := p.Column("intercept")[row]
		for _, name := range spec.Features {
			sum += p.Column("d_" + name)[row] * data[name].Numbers[row]
		}
		assert.InDelta(t, value, sum, 1e-9)
	}
	r := model.Summary().Targets[0].Regression
	assert.InDelta(t, figures.AICc, float64(r.StandardizedAICc), 1e-4)
	for j, term := range r.Terms {
		assert.InDelta(t, figures.Freedom[j], float64(term.Freedom), 1e-5)
		assert.InDelta(t, figures.Critical[j], float64(term.CriticalT), 1e-5)
	}
}

// twoScales has y = 3 + 2·a + sin(6X)·b and noise of deviation 0.3, or that over the root of a weight.
func twoScales(rows int, seed uint64, weighted bool) gclpr.Table {
	random := rand.New(rand.NewPCG(seed, 0))
	table := gclpr.Table{}
	for range rows {
		x, a, b, w := random.Float64(), 5+random.NormFloat64(), random.NormFloat64(), 1.0
		if weighted {
			w = math.Exp(random.NormFloat64() / 2)
		}
		row := map[string]float64{"X": x, "Y": random.Float64(), "a": a, "b": b, "w": w, "truth": 3 + 2*a + math.Sin(6*x)*b}
		row["y"] = row["truth"] + 0.3*random.NormFloat64()/math.Sqrt(w)
		for name, value := range row {
			table[name] = gclpr.Column{Numbers: append(table[name].Numbers, value)}
		}
	}
	return table
}

func TestMultiscaleFindsTheScalesAndPredictsAtNewPlaces(t *testing.T) {
	data, fresh := twoScales(600, 1, false), twoScales(300, 2, false)
	spec := gwrSpec("y", "a", "b")
	plain := predictGWR(t, fitGWR(t, data, spec, gclpr.Options{}), fresh, gclpr.Options{})
	spec.Multiscale = true
	model := fitGWR(t, data, spec, gclpr.Options{})
	windows := model.Spec().TermNeighbors
	assert.Greater(t, windows[1], 4*windows[2])
	p := predictGWR(t, model, fresh, gclpr.Options{}, gclpr.Interval)
	assert.Less(t, floats.Distance(p.Values, fresh["truth"].Numbers, 2), 0.9*floats.Distance(plain.Values, fresh["truth"].Numbers, 2))
	inside := 0.0
	for row, y := range fresh["y"].Numbers {
		if p.Column("lower")[row] <= y && y <= p.Column("upper")[row] {
			inside++
		}
	}
	assert.InDelta(t, 0.9, inside/300, 0.05)
}

// With flat windows over all rows both fits are weighted least squares, whose errors the probes must find.
func TestMultiscaleErrorsFromProbesAreThoseOfLeastSquares(t *testing.T) {
	const rows = 400
	data := twoScales(rows, 3, true)
	spec := gwrSpec("y", "a", "b")
	spec.Weights = "w"
	spec.Kernel = gclpr.Uniform
	multiscale := spec
	spec.Neighbors = rows
	multiscale.Multiscale = true
	multiscale.TermNeighbors = []int{rows, rows, rows}
	with := []gclpr.Output{gclpr.Intercept, gclpr.Gradient, gclpr.T}
	want := predictGWR(t, fitGWR(t, data, spec, gclpr.Options{}), data, gclpr.Options{}, with...)
	got := predictGWR(t, fitGWR(t, data, multiscale, gclpr.Options{}), data, gclpr.Options{}, with...)
	for name, tolerance := range map[string]float64{"intercept": 1e-5, "d_a": 1e-5, "t_intercept": 0.1, "t_a": 0.1, "t_b": 0.1} {
		assert.InEpsilonSlice(t, want.Column(name), got.Column(name), tolerance, name)
	}
}

func TestGWRGivesNothingForAQueryThatLacksAFeature(t *testing.T) {
	data, queries := twoScales(100, 4, false), twoScales(2, 5, false)
	queries["a"].Numbers[0] = math.NaN()
	for _, multiscale := range []bool{false, true} {
		spec := gwrSpec("y", "a", "b")
		spec.Multiscale = multiscale
		model := fitGWR(t, data, spec, gclpr.Options{})
		p := predictGWR(t, model, queries, gclpr.Options{}, model.Outputs()...)
		assert.Equal(t, gclpr.Missing, p.Status[0])
		for _, series := range slices.Delete(p.Series, 1, 2) {
			assert.True(t, math.IsNaN(series.Values[0]) && !math.IsNaN(series.Values[1]), "%s is %v", series.Name, series.Values)
		}
	}
}

func TestGWRRefusesWhatItCannotMean(t *testing.T) {
	data := twoScales(60, 6, false)
	data["copy"] = data["a"]
	multiscale := func(change func(s *gclpr.Spec)) func(s *gclpr.Spec) {
		return func(s *gclpr.Spec) {
			s.Multiscale = true
			change(s)
		}
	}
	for message, change := range map[string]func(s *gclpr.Spec){
		"leave ridge out":                    func(s *gclpr.Spec) { s.Ridge = new(1.0) },
		"where the rows are":                 func(s *gclpr.Spec) { s.Contexts = nil },
		"only to a multiscale fit":           func(s *gclpr.Spec) { s.TermNeighbors = []int{9, 9, 9} },
		"multiscale applies only to the gwr": multiscale(func(s *gclpr.Spec) { s.Estimator = "" }),
		"needs 3 numbers":                    multiscale(func(s *gclpr.Spec) { s.TermNeighbors = []int{9} }),
		"only 60 rows":                       multiscale(func(s *gclpr.Spec) { s.TermNeighbors = []int{9, 9, 61} }),
		"for one target":                     multiscale(func(s *gclpr.Spec) { s.Targets = []string{"y", "truth"} }),
		`"copy" is a linear function of "a"`: multiscale(func(s *gclpr.Spec) { s.Features = []string{"a", "copy"} }),
	} {
		spec := gwrSpec("y", "a", "b")
		change(&spec)
		_, err := gclpr.Fit(t.Context(), data, spec, gclpr.Options{})
		assert.ErrorContains(t, err, message)
	}
}

func TestEveryEstimatorNamesDependentColumns(t *testing.T) {
	data := twoScales(120, 7, false)
	data["both"] = gclpr.Column{Numbers: floats.SubTo(make([]float64, 120), data["b"].Numbers, data["a"].Numbers)}
	for _, name := range []gclpr.Estimator{gclpr.Blend, gclpr.Kriging, gclpr.Local, gclpr.GWR, gclpr.Regimes} {
		spec := gwrSpec("y", "a", "w", "truth", "b", "both")
		spec.Estimator = name
		if name == gclpr.Regimes {
			spec.Contexts = nil
			spec.NoTune = true
		}
		var notices []string
		fitGWR(t, data, spec, gclpr.Options{Notice: func(message string) { notices = append(notices, message) }})
		assert.Contains(t, notices, `"both" is a linear function of "a" and "b", so their slopes cannot be told apart: leave one out`, name)
		assert.Contains(t, notices, `"w" is the same in every row, so it has no slope: leave it out`, name)
		assert.NotContains(t, strings.Join(notices, "\n"), `"truth"`, name)
	}
}
