package kernels_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/kernels"
)

func TestFalloffIsTheSlopeOverTheDistance(t *testing.T) {
	const step = 1e-6
	for _, c := range kernels.Correlations() {
		for _, d := range []float64{0.01, 0.7, 4} {
			slope := (c.Value(d+step) - c.Value(d-step)) / (2 * step)
			assert.InEpsilon(t, -slope/d, c.Falloff(d), 1e-7, "%v at %v", c, d)
		}
		assert.Equal(t, 1.0, c.Value(0))
		assert.Zero(t, c.Value(math.Inf(1)))
		assert.Zero(t, c.Falloff(math.Inf(1)))
	}
	assert.Zero(t, kernels.Matern12.Falloff(0))
}

func TestCorrelationsAreFoundByName(t *testing.T) {
	for _, c := range kernels.Correlations() {
		parsed, err := kernels.ParseCorrelation(c.String())
		require.NoError(t, err)
		assert.Equal(t, c, parsed)
	}
	_, err := kernels.ParseCorrelation("none")
	assert.EqualError(t, err, `unknown correlation "none": choose one of exponential, matern32, matern52`)
}
