package gclpr_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
)

// acrossTheDateLine has rows from 170° east to 170° west, written from the given
// lowest longitude up, and a target that is a plane in their true places.
func acrossTheDateLine(lowest float64) gclpr.Table {
	east := func(i int) float64 { return 170 + 2*float64(i%11) }
	lat := func(i int) float64 { return float64(i / 11) }
	return gclpr.Table{
		"lon": generate(55, func(i int) float64 { return lowest + math.Mod(east(i)-lowest, 360) }),
		"lat": generate(55, lat),
		"t":   generate(55, func(i int) float64 { return east(i) + 3*lat(i) }),
	}
}

func planeOn(x, y string) gclpr.Spec {
	return gclpr.Spec{Targets: names("t"), Features: []string{x, y}, Degree: new(1), Neighbors: 12, Guard: new(inf), NoTune: true}
}

func TestLongitudes360ApartAreOnePlaceAsFeatures(t *testing.T) {
	xs, want := []float64{179, -179, 181, -185, -165}, []float64{182, 184, 184, 178, 198}
	for _, lowest := range []float64{-180, 0, -360} {
		data := acrossTheDateLine(lowest)
		model := mustFit(t, data, planeOn("lon", "lat"))
		assert.Equal(t, acrossTheDateLine(lowest), data, "the caller's table changed")

		queries := gclpr.Table{"lon": gclpr.Numbers(xs), "lat": generate(5, func(int) float64 { return 1 })}
		assert.InDeltaSlice(t, want, mustPredict(t, model, queries).Values, 1e-6)
		got, err := predictLattice(t, model, gclpr.Lattice{X: "lon", Y: "lat", Xs: xs, Ys: []float64{1}, MaxDistance: 6})
		require.NoError(t, err)
		assert.InDeltaSlice(t, want, got.Values, 1e-6)
		assert.Equal(t, []float64{179, -179, 181, -185, -165}, xs, "the caller's queries changed")
	}
}

func TestOtherNumbersAreNotWrapped(t *testing.T) {
	data := acrossTheDateLine(-180)
	data["x"] = data["lon"]
	assert.Equal(t, data["x"], mustFit(t, data, planeOn("x", "lat")).Column("x"))
	data["lat"].Numbers[0] = 500 // so these are not degrees
	assert.Equal(t, data["lon"], mustFit(t, data, planeOn("lon", "lat")).Column("lon"))
}
