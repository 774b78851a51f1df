package kernels

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomNetwork(t *testing.T, random *rand.Rand) Lookup {
	nodes, graph := 2+random.IntN(700), &Graph{}
	spread := []float64{0, 0.3, 8}[random.IntN(3)]
	for range 1 + random.IntN(3*nodes) {
		graph.From = append(graph.From, strconv.Itoa(random.IntN(nodes)))
		graph.To = append(graph.To, strconv.Itoa(random.IntN(nodes)))
		if spread > 0 {
			graph.Lengths = append(graph.Lengths, float64(min(1, random.IntN(10)))*math.Exp(spread*random.NormFloat64()))
		}
	}
	space, err := graph.Bind([]Column{{Labels: []string{graph.From[0], "island"}}})
	require.NoError(t, err)
	return space.(Lookup)
}

func TestShellsAgreeWithDijkstra(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		lookup := randomNetwork(t, random)
		sheller, ok := AsSheller(lookup)
		require.True(t, ok)
		shells := sheller.NewShellWalker()
		sorted := lookup.NewWalker()
		for range 3 {
			shells.Start(random.Int32N(int32(lookup.Codes()))) // a walk that is left unfinished
			shells.AppendShell(nil, nil, 1)

			start := random.Int32N(int32(lookup.Codes()))
			want := map[int32]float64{}
			got := map[int32]float64{}
			sorted.Start(start)
			for code, distance, ok := sorted.Next(); ok; code, distance, ok = sorted.Next() {
				want[code] = distance
			}
			first, end := sheller.Component(start)
			require.Len(t, want, int(end-first))

			shells.Start(start)
			for floor := 0.0; !math.IsInf(floor, 1); {
				codes, distances, beyond := shells.AppendShell(nil, nil, 3*floor*random.Float64())
				require.NotEmpty(t, codes)
				for i, code := range codes {
					_, repeated := got[code]
					require.True(t, !repeated && first <= code && code < end && floor <= distances[i] && distances[i] <= beyond)
					got[code] = distances[i]
				}
				floor = beyond
			}
			require.Equal(t, want, got)
		}
	}
}
