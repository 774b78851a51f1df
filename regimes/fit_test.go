package regimes

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// crossing is a slope in the second column whose sign is that of the first.
func crossing(rows int, seed uint64) Data {
	random, columns, target := newRandom(seed), newColumns(2, rows), make([]float64, rows)
	for row := range target {
		columns[0][row], columns[1][row] = math.Copysign(1+random.Float64(), random.NormFloat64()), 2*random.Float64()-1
		target[row] = math.Copysign(1, columns[0][row])*columns[1][row] + 0.05*random.NormFloat64()
	}
	return Data{Inputs: Inputs{columns, columns}, Target: target}
}

func mustFit(t *testing.T, data Data, s Settings, o Options) *Model {
	m, err := NewFitter(data, o).Fit(t.Context(), s)
	require.NoError(t, err)
	require.NoError(t, m.Check(len(data.Features), len(data.Gate)))
	return m
}

func rmse(t testing.TB, m *Model, test Data) float64 {
	p, err := m.Predict(t.Context(), test.Inputs, Values, 0)
	require.NoError(t, err)
	return floats.Distance(p.Values, test.Target, 2) / math.Sqrt(float64(len(test.Target)))
}

func TestRegimesFindWhatOneAdditiveModelCannot(t *testing.T) {
	train, test, s := crossing(600, 1), crossing(300, 2), Defaults(SpectralGate, 600)
	assert.Less(t, rmse(t, mustFit(t, train, s, Options{}), test), 0.08)
	s.Variant = GlobalGAM
	assert.Greater(t, rmse(t, mustFit(t, train, s, Options{}), test), 0.5)
}

func TestOnlyTheSeedChangesAFit(t *testing.T) {
	data, s := crossing(600, 3), Defaults(SpectralGate, 600)
	one := mustFit(t, data, s, Options{Threads: 1})
	assert.Equal(t, one, mustFit(t, data, s, Options{Threads: 5}))
	assert.NotEqual(t, one, mustFit(t, data, s, Options{Seed: 1}))
}

func TestAFitCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := 0
	_, err := NewFitter(crossing(100, 1), Options{Progress: func(int, int) { done++; cancel() }}).Fit(ctx, Defaults(SpectralGate, 100))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, done)
}

func TestComponentsAreWhiteAndTermsAddUpToTheModel(t *testing.T) {
	const rows = 300
	data := crossing(rows, 4)
	s, err := fitSpectrum(t.Context(), data, Options{})
	require.NoError(t, err)
	leading := s.leading(3)
	z, err := leading.apply(t.Context(), data.Gate, rows, 0)
	require.NoError(t, err)
	require.Len(t, z, 3)
	for i := range z {
		assert.InDelta(t, 0, stat.Mean(z[i], nil), 1e-9)
		assert.InDelta(t, 1, floats.Dot(z[i], z[i])/rows, 1e-9)
		assert.InDelta(t, 0, floats.Dot(z[i], z[(i+1)%3])/rows, 1e-9)
	}
	values, err := s.model(1).apply(t.Context(), data.Gate, rows, 0)
	require.NoError(t, err)
	for row, got := range values[0] {
		sum := 0.0
		for k, w := range s.frequencies {
			phase := w[0]*s.scalings[0].apply(data.Gate[0][row]) + w[1]*s.scalings[1].apply(data.Gate[1][row])
			sum += s.amplitudes[k]*math.Cos(phase) + s.amplitudes[frequencyCount+k]*math.Sin(phase)
		}
		require.InDelta(t, s.mean+s.deviation*sum, got, 1e-12)
	}
}

func TestExpectationMaximisationFindsKnownGaussians(t *testing.T) {
	const rows = 4000
	random, z := newRandom(5), newColumns(1, rows)
	for row := range rows {
		z[0][row] = random.NormFloat64()
		if row%4 == 0 {
			z[0][row] = 6 + z[0][row]/2
		}
	}
	components, err := fitMixture(t.Context(), z, rows, 2, Options{})
	require.NoError(t, err)
	for i, want := range [][]float64{{0.75, 0, 1}, {0.25, 6, 0.25}} {
		c := components[i]
		assert.InDeltaSlice(t, want, []float64{c.Share, c.Means[0], c.Variances[0]}, 0.06)
	}
}

// bSpline is the recursive definition, for x below the last knot.
func bSpline(knots []float64, i, degree int, x float64) (value float64) {
	if degree == 0 && knots[i] <= x && x < knots[i+1] {
		return 1
	}
	if degree > 0 && knots[i+degree] > knots[i] {
		value += (x - knots[i]) / (knots[i+degree] - knots[i]) * bSpline(knots, i, degree-1, x)
	}
	if degree > 0 && knots[i+degree+1] > knots[i+1] {
		value += (knots[i+degree+1] - x) / (knots[i+degree+1] - knots[i+1]) * bSpline(knots, i+1, degree-1, x)
	}
	return value
}

func plainBasis(knots []float64, x float64) (row []float64) {
	last := knots[len(knots)-1]
	padded := slices.Concat(slices.Repeat(knots[:1], 3), knots, []float64{last, last, last})
	for i := range len(knots) + 2 {
		row = append(row, bSpline(padded, i, 3, min(x, math.Nextafter(last, math.Inf(-1)))))
	}
	return row
}

func TestAdditiveModelMinimisesItsPenalisedLoss(t *testing.T) {
	const rows, smoothing = 80, 0.7
	data := crossing(rows, 6)
	data.Weights = floats.Span(make([]float64, rows), 0.5, 1.5)
	m := mustFit(t, data, Settings{Variant: GlobalGAM, Knots: 3, Smoothing: smoothing}, Options{})

	// The same problem as dense least squares: an intercept, with a row for each penalty.
	const size = 7
	var design, right, plain []float64
	add := func(row []float64, y, weight float64) {
		floats.Scale(math.Sqrt(weight), row)
		design, right = append(design, row...), append(right, y*math.Sqrt(weight))
	}
	for i, y := range data.Target {
		row := slices.Concat([]float64{1}, plainBasis(m.Knots[0], data.Features[0][i]), plainBasis(m.Knots[1], data.Features[1][i]))
		plain = append(plain, row...)
		add(row, y, data.Weights[i])
	}
	for j := range 2 * size {
		unit, difference := make([]float64, 1+2*size), make([]float64, 1+2*size)
		unit[1+j] = 1
		add(unit, 0, additiveRidge)
		if j%size < size-2 {
			copy(difference[1+j:], []float64{1, -2, 1})
			add(difference, 0, smoothing)
		}
	}
	var coefficients, want mat.VecDense
	require.NoError(t, coefficients.SolveVec(mat.NewDense(len(right), 1+2*size, design), mat.NewVecDense(len(right), right)))
	want.MulVec(mat.NewDense(rows, 1+2*size, plain), &coefficients)
	got, err := m.Predict(t.Context(), data.Inputs, Values, 0)
	require.NoError(t, err)
	assert.InDeltaSlice(t, want.RawVector().Data, got.Values, 1e-10)
}

func TestCheckRefusesDamagedModels(t *testing.T) {
	text, err := json.Marshal(mustFit(t, crossing(200, 7), Defaults(SpectralGate, 200), Options{}))
	require.NoError(t, err)
	for name, damage := range map[string]func(m *Model){
		"no gate":        func(m *Model) { m.Gate = nil },
		"lost regime":    func(m *Model) { m.Regimes = m.Regimes[1:] },
		"short curve":    func(m *Model) { m.Regimes[1].Coefficients = m.Regimes[1].Coefficients[1:] },
		"tied knots":     func(m *Model) { m.Knots[0][1] = m.Knots[0][0] },
		"falling knots":  func(m *Model) { slices.Reverse(m.Knots[0]) },
		"no variance":    func(m *Model) { m.Gate.Components[0].Variances[0] = 0 },
		"short mean":     func(m *Model) { m.Gate.Components[0].Means = nil },
		"short loading":  func(m *Model) { m.Gate.Embedding.Loadings[0] = nil },
		"lost column":    func(m *Model) { m.Gate.Embedding.Scalings = m.Gate.Embedding.Scalings[1:] },
		"huge frequency": func(m *Model) { m.Gate.Embedding.Frequencies[0][0] = 1e300 },
	} {
		var m Model
		require.NoError(t, json.Unmarshal(text, &m))
		require.NoError(t, m.Check(2, 2))
		damage(&m)
		assert.Error(t, m.Check(2, 2), name)
	}
}
