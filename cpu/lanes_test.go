package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecayIsTheExponential(t *testing.T) {
	onBothPaths(t, func(t *testing.T) {
		values := make([]vec, 5001)
		for i := range values {
			x := float64(i) / 5000
			values[i] = vec{x, underflow * x, 1e-9 * x, 2 * x}
		}
		values[7][3] = math.Inf(1)
		weights := make([]vec, len(values))
		edge := vec{1, underflow, 1, 1}
		decay(weights, values, &zeros, &ones, &edge, new(vec))
		for i := range values {
			for lane, value := range values[i] {
				want := math.Exp(-value) * float64(count(value <= edge[lane]))
				require.InDelta(t, want, weights[i][lane], 2e-15*want*(1+min(value, underflow)), "at %g", value)
			}
		}
	})
}
