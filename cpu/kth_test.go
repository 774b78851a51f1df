package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSelectorAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	draws := []func(slot int) float64{
		func(int) float64 { return random.Float64() },
		func(int) float64 { return math.Exp(100 * random.NormFloat64()) },
		func(int) float64 { return float64(random.IntN(4)) },
		func(int) float64 { return [2]float64{random.Float64(), math.Inf(1)}[random.IntN(2)] },
		func(int) float64 { return math.Inf(1) },
		func(slot int) float64 { return float64(slot%sampleEvery) + random.Float64() }, // misleads the sample
	}
	onBothPaths(t, func(t *testing.T) {
		var s selector
		for range 200 {
			squares := make([]vec, []int{1, 7, 90, fewestSampled - 1, fewestSampled, 2001}[random.IntN(6)])
			k := 1 + random.IntN(len(squares)+2)
			var want vec
			for lane := range lanes {
				draw := draws[random.IntN(len(draws))]
				var finite []float64
				for slot := range squares {
					squares[slot][lane] = draw(slot)
					if !math.IsInf(squares[slot][lane], 1) {
						finite = append(finite, squares[slot][lane])
					}
				}
				slices.Sort(finite)
				if len(finite) > 0 {
					want[lane] = finite[min(k, len(finite))-1]
				}
			}
			var r ranks
			survey(squares, &r)
			s.lower(squares, k, &r)
			require.Equal(t, want, r.high, "rank %d of %d", k, len(squares))
		}
	})
}
