package gclpr_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

func latticeOver(x0, y0, step float64, width, height int) (gclpr.Lattice, gclpr.Table) {
	l := gclpr.Lattice{
		X: "lon", Xs: generate(width, func(i int) float64 { return x0 + step*float64(i) }).Numbers,
		Y: "lat", Ys: generate(height, func(i int) float64 { return y0 - step*float64(i) }).Numbers,
	}
	return l, gclpr.Table{
		"lon": generate(width*height, func(i int) float64 { return l.Xs[i%width] }),
		"lat": generate(width*height, func(i int) float64 { return l.Ys[i/width] }),
	}
}

func predictLattice(t *testing.T, model *gclpr.Model, l gclpr.Lattice) (*gclpr.Predictions, error) {
	predictor, err := model.Open(t.Context(), gclpr.PredictOptions{})
	require.NoError(t, err)
	defer predictor.Close()
	return predictor.PredictLattice(t.Context(), l)
}

func TestALatticeEqualsItsCells(t *testing.T) {
	model := everythingModel(t)
	l, cells := latticeOver(-122.4, 37.7, 0.04, 11, 7)
	cells["a"] = generate(77, func(i int) float64 { return float64(i % 10) })
	l.Cells, l.Fixed = gclpr.Table{"a": cells["a"]}, reorder(model.Data(), []int32{0})
	for name, column := range l.Fixed {
		if _, varies := cells[name]; varies {
			delete(l.Fixed, name)
		} else {
			cells[name] = gclpr.Column{Numbers: slices.Repeat(column.Numbers, 77), Labels: slices.Repeat(column.Labels, 77)}
		}
	}
	got, err := predictLattice(t, model, l)
	require.NoError(t, err)
	assert.InDeltaSlice(t, mustPredict(t, model, cells).Values, got.Values, 1e-9)
	assert.False(t, slices.ContainsFunc(got.Values, math.IsNaN))

	delete(l.Fixed, "kind")
	_, err = predictLattice(t, model, l)
	assert.ErrorContains(t, err, `needs "kind"`)
}

func TestMaxDistanceIsInKilometresOnLongitudeAndLatitude(t *testing.T) {
	network := &kernels.Snapped{
		Graph: kernels.Graph{From: names("a"), To: names("b")},
		Nodes: names("a,b"), Longitudes: []float64{-122.3, -121.9}, Latitudes: []float64{37.4, 37.6}, Within: 1000,
	}
	for _, kind := range []kernels.Kind{kernels.Geo{}, network} {
		t.Run(kind.Name(), func(t *testing.T) { checkMaxDistance(t, kind) })
	}
}

func checkMaxDistance(t *testing.T, kind kernels.Kind) {
	data := readCSV(t, "testdata/oracles/train.csv")
	model := mustFit(t, data, gclpr.Spec{Targets: names("y"), NoTune: true, Contexts: []gclpr.Context{{Kind: kind, Columns: names("lon,lat")}}})
	l, cells := latticeOver(-123.3, 37.9, 0.012, 100, 37)
	l.MaxDistance = 30
	got, err := predictLattice(t, model, l)
	require.NoError(t, err)
	blank := 0
	for cell, status := range got.Status {
		from, nearest := kernels.Geo{}.From([]float64{cells["lon"].Numbers[cell], cells["lat"].Numbers[cell]}, false), inf
		for row, lon := range data["lon"].Numbers {
			nearest = min(nearest, from([]float64{lon, data["lat"].Numbers[row]}))
		}
		if assert.Equal(t, nearest > 30, status == gclpr.Missing) && nearest > 30 {
			blank++
		}
	}
	assert.InDelta(t, 1850, blank, 1000)

	l.Ys[0] = 4e6
	_, err = predictLattice(t, model, l)
	assert.ErrorContains(t, err, "swapped or projected")
}
