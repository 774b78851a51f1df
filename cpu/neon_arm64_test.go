//go:build !noasm

package cpu

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/solver/conformance"
)

// NEON and the twins sum in different orders, so equal bits would mean that NEON never ran.
func TestNEONRuns(t *testing.T) {
	require.True(t, Vectorised())
	for _, name := range []string{"grid", "kriging grid"} {
		w := recipeNamed(name).make(4000)
		neon := w.solve(t, 1)[0].Value
		withoutAssembly(func() {
			plain := w.solve(t, 1)[0].Value
			assert.InDeltaSlice(t, plain, neon, conformance.WellConditionedTolerance, name)
			assert.NotEqual(t, plain, neon, name)
		})
	}
}

// countedWorkloads has sizes whose every instruction an emulator can log.
var countedWorkloads = []struct {
	name   string
	shrink int
}{
	{"grid", 4000}, {"no context", 1000}, {"dense", 100}, {"tuning quadratic", 125}, {"every output", 500},
	{"kriging grid", 10000}, {"kriging left out", 1000},
}

// These two show in an emulator's trace, around what is to be counted.

//go:noinline
func beginCount() {}

//go:noinline
func endCount() {}

// BenchmarkInstructions is the program that count_arm64.sh traces. It solves
// each workload with NEON, and then with the twins.
func BenchmarkInstructions(b *testing.B) {
	for _, counted := range countedWorkloads {
		w := recipeNamed(counted.name).make(counted.shrink)
		engine, err := Backend{Threads: 1}.Open(&w.Problem)
		require.NoError(b, err)
		fmt.Println("workload:", counted.name)
		var values [][]float64
		solve := func() {
			beginCount()
			results, err := engine.Solve(b.Context(), w.batches[0], w.want, w.smoothers...)
			endCount()
			require.NoError(b, err)
			values = append(values, results[0].Value)
		}
		solve()
		withoutAssembly(solve)
		require.InDeltaSlice(b, values[0], values[1], conformance.AnyWindowTolerance)
	}
}
