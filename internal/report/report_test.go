package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

// survey returns noisy values of 3a on a square of degrees.
func survey(rows int) gclpr.Table {
	random := rand.New(rand.NewPCG(1, 2))
	var a, lon, lat, value []float64
	var sites []string
	for row := range rows {
		a, lon, lat = append(a, random.Float64()), append(lon, random.Float64()), append(lat, 50+random.Float64())
		value, sites = append(value, 10+3*a[row]+random.NormFloat64()/10), append(sites, fmt.Sprint(row%40))
	}
	return gclpr.Table{
		"a": gclpr.Numbers(a), "lon": gclpr.Numbers(lon), "lat": gclpr.Numbers(lat),
		"value": gclpr.Numbers(value), "site": gclpr.Labels(sites),
	}
}

func plainSpec() gclpr.Spec {
	return gclpr.Spec{Targets: []string{"value"}, Features: []string{"a"}, NoTune: true}
}

func geoSpec() gclpr.Spec {
	spec := plainSpec()
	spec.Contexts = []gclpr.Context{{Kind: kernels.Geo{}, Columns: []string{"lon", "lat"}}}
	return spec
}

func describe(t *testing.T, data gclpr.Table, spec gclpr.Spec) (*page, string) {
	t.Helper()
	o := gclpr.Options{Backend: gclpr.CPU}
	model, err := gclpr.Fit(t.Context(), data, spec, o)
	require.NoError(t, err)
	p, err := build(t.Context(), model, Options{Options: o, Title: "<i>title"})
	require.NoError(t, err)
	var html strings.Builder
	require.NoError(t, pageTemplate.Execute(&html, p))
	return p, regexp.MustCompile(`src="data:image/png;base64,[^"]+"`).ReplaceAllString(html.String(), "PICTURE")
}

func titles(figures []figure) (all []string) {
	for _, f := range figures {
		all = append(all, f.Title)
	}
	return all
}

func TestLocalModel(t *testing.T) {
	data := survey(400)
	data["a"].Numbers[7] = math.NaN()
	p, html := describe(t, data, geoSpec())
	value := p.Targets[0]
	assert.InDelta(t, 0.11, float64(value.Scores.RMSE), 0.02)
	assert.Equal(t, 399, value.Coverage[0].Rows)
	assert.InDelta(t, 0.9, value.Coverage[0].Inside, 0.04)
	assert.InDelta(t, float64(value.Scores.Coverage), value.Coverage[0].Inside, 1e-12)
	assert.Equal(t, []string{"Held-out error", "Slope in a"}, titles(value.Maps))
	assert.Equal(t, []string{"neighbors", "ridge", "scale of a", "scale of geo lon,lat"}, titles(p.Curves))
	assert.Equal(t, 3+2+4, strings.Count(html, "PICTURE"))
	assert.Contains(t, html, "<td>missing a<td>1")
	assert.Contains(t, html, "5 random folds")
	assert.NotRegexp(t, `src=|href=|url\(|<script|NaN`, html, "the page needs no other file")
}

func TestRegimesModel(t *testing.T) {
	spec := plainSpec()
	spec.Estimator, spec.Features = gclpr.Regimes, []string{"a", "lon", "lat"}
	spec.Mixture = gclpr.Mixture{Regimes: 2, Variant: gclpr.RawGate}
	p, html := describe(t, survey(200), spec)
	value := p.Targets[0]
	assert.Equal(t, []string{"Held-out error", "Regimes"}, titles(value.Maps))
	require.Len(t, value.Effects, 2*3)
	assert.NotEmpty(t, value.Effects[1].Source)
	require.Len(t, value.Regimes, 2)
	assert.InDelta(t, 1, value.Regimes[0].Share+value.Regimes[1].Share, 1e-6)
	assert.Contains(t, html, `style="color: #e8821e"></i>Regime 2`)
}

func TestNamesStayText(t *testing.T) {
	const target, feature = `</title><script>alert(1)</script>`, `"><img onerror=x> 雨`
	data, spec := survey(40), geoSpec()
	data[target], data[feature] = data["value"], data["a"]
	spec.Targets, spec.Features = []string{target}, []string{feature}
	_, html := describe(t, data, spec)
	assert.NotRegexp(t, `<script|<img onerror|<i>title`, html)
	assert.Contains(t, html, "Slope in &#34;&gt;&lt;img onerror=x&gt; 雨")
}

func TestWindowOfEveryRow(t *testing.T) {
	spec := plainSpec()
	spec.Neighbors = 40
	p, html := describe(t, survey(40), spec)
	assert.Equal(t, 40, p.Targets[0].Scores.Scored)
	assert.Contains(t, html, "their fits use 30 neighbours")
	assert.Empty(t, p.Targets[0].Maps)
}

func TestTinyAndConstantData(t *testing.T) {
	_, html := describe(t, survey(1), geoSpec())
	assert.Contains(t, html, "No rows could be held out")

	for _, transform := range []gclpr.Transform{"", gclpr.Log1p, gclpr.Sqrt} {
		data, spec := survey(3), plainSpec()
		data["value"], spec.Transform = gclpr.Numbers([]float64{0, 0, 0}), transform
		p, html := describe(t, data, spec)
		assert.Len(t, p.Targets[0].Charts, 3)
		assert.NotContains(t, html, "NaN")
	}
}

func TestManyTargetsAndFoldsAreBounded(t *testing.T) {
	data, spec := survey(80), geoSpec()
	spec.Validation.Column = "site"
	for i := range mostListed + 4 {
		name := fmt.Sprint("t", i)
		data[name], spec.Targets = data["value"], append(spec.Targets, name)
	}
	p, html := describe(t, data, spec)
	require.Len(t, p.Targets, mostDetailed)
	assert.Equal(t, []string{"Held-out error", "Slope in a"}, titles(p.Targets[3].Maps))
	assert.Contains(t, html, "5 more targets are not listed")
	assert.Contains(t, html, "10 folds of groups of site")
}

func TestCancelling(t *testing.T) {
	model, err := gclpr.Fit(t.Context(), survey(40), plainSpec(), gclpr.Options{Backend: gclpr.CPU})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	_, err = build(ctx, model, Options{Options: gclpr.Options{Backend: gclpr.CPU, Progress: func(stage string, _, _ int) {
		if stage == "cross-validating" {
			cancel()
		}
	}}})
	assert.ErrorIs(t, err, context.Canceled)
	cancel()
}

func TestCoverageByThirds(t *testing.T) {
	var rows []heldRow
	for i, miss := range []float64{5, 5, 0, -5, 1, -1} {
		predicted := float64(6 - i)
		rows = append(rows, heldRow{observed: predicted + miss, predicted: predicted, lower: predicted - 1, upper: predicted + 1})
	}
	assert.Equal(t, []coverage{
		{Name: "All rows", Rows: 6, From: 1, To: 6, Inside: 0.5, Below: 1.0 / 6, Above: 1.0 / 3, Width: 2},
		{Name: "Lowest third", Rows: 2, From: 1, To: 2, Inside: 1, Width: 2},
		{Name: "Middle third", Rows: 2, From: 3, To: 4, Inside: 0.5, Below: 0.5, Width: 2},
		{Name: "Highest third", Rows: 2, From: 5, To: 6, Above: 1, Width: 2},
	}, coverages(append(rows, heldRow{lower: math.NaN(), upper: math.NaN()})))
}

func TestARegionAcrossTheDateLineStaysWhole(t *testing.T) {
	assert.Equal(t, []float64{178, 181}, unbroken([]float64{178, -179}))
	assert.Equal(t, []float64{-2, 3}, unbroken([]float64{-2, 3}))
}

func TestRowsAtOnePlaceAreAveraged(t *testing.T) {
	p := findPlaces(gclpr.Spec{Features: []string{"x", "y"}}, gclpr.Table{
		"x": gclpr.Numbers([]float64{0, 9, 0, 0}), "y": gclpr.Numbers([]float64{1, 5, 1, 1}),
	})
	points := p.average([]int32{0, 1, 2, 3}, []float64{1, 7, 4, math.NaN()})
	assert.Equal(t, []float64{0, 9, 1, 5, 2.5, 7}, slices.Concat(points.X, points.Y, points.Values))
	cells := p.raster(points).Values
	const edge = 4 // cells between the outermost places and the frame
	assert.Equal(t, 7.0, cells[edge*cellsAcross+cellsAcross-1-edge], "north-east")
	assert.Equal(t, 2.5, cells[(cellsAcross-1-edge)*cellsAcross+edge], "south-west")
}
