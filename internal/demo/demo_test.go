package demo

import (
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/tilestore"
)

func TestDemo(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	result, err := Run(t.Context(), dir, gclpr.Options{Backend: gclpr.CPU})
	require.NoError(t, err)
	assert.Equal(t, 586, result.Contextual.HeldOut)
	assert.Less(t, result.Contextual.RMSE, 0.9*result.Plain.RMSE)
	assert.Less(t, result.Contextual.MAE, result.Plain.MAE)

	files, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	assert.Len(t, files, 7)
	for _, file := range files {
		assert.Contains(t, result.String(), file)
	}
	for _, name := range []string{priceFile, errorFile, slopeFile} {
		file, err := os.Open(filepath.Join(dir, name))
		require.NoError(t, err)
		_, err = png.Decode(file)
		assert.NoError(t, err)
		require.NoError(t, file.Close())
	}

	store, err := tilestore.Open(filepath.Join(dir, rasterFile))
	require.NoError(t, err)
	defer store.Close()
	assert.True(t, store.CRS.Geographic())
	assert.Equal(t, "d_"+livingArea, store.Bands[slopeBand].Name)
	for band, plausible := range [][2]float64{priceBand: {100e3, 300e3}, errorBand: {1e3, 60e3}, slopeBand: {10, 200}} {
		values, err := store.Read(band, store.All())
		require.NoError(t, err)
		assert.True(t, math.IsNaN(values[0]), "no sale is near the corner")
		values = slices.DeleteFunc(values, math.IsNaN)
		assert.Greater(t, slices.Min(values), plausible[0])
		assert.Less(t, slices.Max(values), plausible[1])
	}
}
