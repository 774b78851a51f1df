//go:build amd64 && !noasm

package cpu

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gclpr/gclpr/solver"
	"github.com/gclpr/gclpr/solver/conformance"
)

// The suite runs on the widest loops, so this is what holds AVX2 to it as well.
func TestAVX512ChangesNoBit(t *testing.T) {
	if !useAssembly || !useAVX512 {
		t.Skip("this processor has no AVX-512")
	}
	defer func() { useAVX512 = true }()
	cases := conformance.Shapes()
	for seed := range seeds(t, 100) {
		cases = append(cases, conformance.RandomKriging(seed))
	}
	for _, c := range cases {
		if !c.Smoothers[0].Kriging() {
			continue
		}
		var printed [2]string
		for i := range printed {
			useAVX512 = i == 1
			results, err := solver.SolveOnce(t.Context(), Backend{}, c.Problem, c.Batch, c.Want, c.Smoothers[0])
			assert.NoError(t, err)
			printed[i] = fmt.Sprint(results)
		}
		assert.True(t, printed[0] == printed[1], c.Name)
	}
}
