package solvertest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// testKrigingOracles compares with what the scripts in testdata/oracles/kriging
// wrote. Every row is in the window, so there is no taper.
func testKrigingOracles(t *testing.T, backend solver.Backend) {
	const rows, nugget, tolerance = 100, 0.04, 1e-10
	folder := oracleFolder(t)
	training, queries := readTable(t, folder, "train.csv"), readTable(t, folder, "queries.csv")
	for _, o := range []struct {
		program  string
		features []string
		scales   []float64
		weights  []float64
	}{
		{"gstat", []string{"east", "north"}, []float64{1500, 900}, nil},
		{"sklearn", []string{"a", "b", "c"}, []float64{4, 35, 0.8}, training["w"].Numbers[:rows]},
	} {
		p := &solver.Problem{Scales: o.scales, Targets: [][]float64{training["y"].Numbers[:rows]}, Weights: o.weights}
		var at [][]float64
		for _, name := range o.features {
			p.Features = append(p.Features, training[name].Numbers[:rows])
			at = append(at, queries[name].Numbers)
		}
		for _, c := range kernels.Correlations() {
			name := o.program + "-" + c.String()
			t.Run(name, func(t *testing.T) {
				want := readTable(t, folder, "kriging", name+".csv")
				got := harness{t, backend}.krige(p, points(at...), kriging(c, rows, nugget))
				require.Equal(t, got.Len, want["prediction"].Len())
				assert.InDeltaSlice(t, want["prediction"].Numbers, got.Value, tolerance)
				assert.InDeltaSlice(t, want["variance"].Numbers, got.Variance, tolerance)
			})
		}
	}
}
