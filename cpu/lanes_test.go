package cpu

import (
	"math"
	"math/rand/v2"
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

// Only AVX-512 copies the left pairs by themselves, so this holds that loop to its twin elsewhere.
func TestPairsAreCopiedFromTheirTable(t *testing.T) {
	const blocks, stride = 5, 24
	random := rand.New(rand.NewPCG(1, 2))
	pairs := tabledPairs{values: make([]float64, stride*stride), stride: stride, places: make([]int32, blocks*tileSide*lanes)}
	for i := range pairs.values {
		row, column := i/stride, i%stride
		pairs.values[i] = float64(1 + stride*min(row, column) + max(row, column))
	}
	for i := range pairs.places {
		pairs.places[i] = random.Int32N(stride)
	}
	onBothPaths(t, func(t *testing.T) {
		for pairs.common = range blocks + 1 {
			place := func(slot, lane int) int {
				return int(pairs.places[slot*lanes+lane*count(slot >= pairs.common*tileSide)])
			}
			matrix := make([]tile, firstTile(blocks))
			copyLeftPairs(matrix, &pairs)
			copyOtherPairs(matrix, &pairs)
			for row := range blocks * tileSide {
				for column := range row {
					for lane, value := range entry(matrix, row, column) {
						require.Equal(t, pairs.values[place(row, lane)*stride+place(column, lane)], value)
					}
				}
			}
		}
	})
}
