package solver

import (
	"math"
	"slices"
)

// Want is the set of outputs to compute besides values and statuses.
type Want uint32

// The outputs; see Results.
const (
	WantGradient Want = 1 << iota
	WantHessian
	WantWeightNorm
	WantNEff
	WantBandwidth
	WantNoise
	WantSlopeNorm
	WantR2
	WantLeverage
	WantDensity
	WantVariance
	WantWeightSum
	WantAll = WantWeightSum<<1 - 1
)

// Has reports whether any of the given outputs is wanted.
func (w Want) Has(outputs Want) bool { return w&outputs != 0 }

// Results holds a batch's outputs in planes of one number a query. An output
// that was not wanted is nil. NaN stands for no value: in every output of a
// query that is Missing or Empty, and for a term that was dropped or lies
// beyond the degree. Kriging has no Hessian, Noise, R2 or Density.
type Results struct {
	Len    int
	Status []Status
	// Value has a plane a target.
	Value []float64
	// Gradient has, for each target, a plane a feature, in the data's units.
	Gradient []float64
	// Hessian has, for each target, a plane for each pair of features in basis
	// order: aa, ab, bb. These are second derivatives, not coefficients.
	Hessian []float64
	// WeightNorm is the norm of the equivalent weights, guard included.
	WeightNorm []float64
	// NEff is (Σw)²/Σw². In kriging it is (Σλ)²/max(Σλ², NegligibleWeight²).
	NEff []float64
	// Bandwidth is h. In kriging it is infinite if no row lies beyond the k-th.
	Bandwidth []float64
	// Noise has a plane a target: Σw·v/Σw over Problem.Variances.
	Noise []float64
	// SlopeNorm has a plane a feature: the norm of that slope's equivalent weights.
	SlopeNorm []float64
	// R2 has a plane a target: one minus the weighted residual sum of squares
	// of the unguarded local fit over the weighted total; see FlatTolerance.
	R2 []float64
	// Leverage is the equivalent weight on the query's own row, Batch.Rows;
	// 0 if that row is not in the window.
	Leverage []float64
	// Density has a plane a target: Σw·exp(−((y − y₀)/b)²/2)/Σw, where y₀ is
	// the target at Batch.Rows and b is from Batch.DensityWidths.
	Density []float64
	// Variance is the kriging variance 1 − λᵀρ, without the query's own nugget.
	// A local polynomial has none.
	Variance []float64
	// WeightSum is the sum of the equivalent weights: 1 for a local polynomial.
	WeightSum []float64
}

// NewResults allocates the wanted outputs, with every query Missing.
func NewResults(queries, features, targets int, want Want) *Results {
	planes := func(output Want, count int) []float64 {
		if !want.Has(output) {
			return nil
		}
		return nans(count * queries)
	}
	return &Results{
		Len:        queries,
		Status:     slices.Repeat([]Status{Missing}, queries),
		Value:      nans(targets * queries),
		Gradient:   planes(WantGradient, targets*features),
		Hessian:    planes(WantHessian, targets*Pairs(features)),
		WeightNorm: planes(WantWeightNorm, 1),
		NEff:       planes(WantNEff, 1),
		Bandwidth:  planes(WantBandwidth, 1),
		Noise:      planes(WantNoise, targets),
		SlopeNorm:  planes(WantSlopeNorm, features),
		R2:         planes(WantR2, targets),
		Leverage:   planes(WantLeverage, 1),
		Density:    planes(WantDensity, targets),
		Variance:   planes(WantVariance, 1),
		WeightSum:  planes(WantWeightSum, 1),
	}
}

// Plane returns one plane of one of the outputs.
func (r *Results) Plane(output []float64, plane int) []float64 {
	return output[plane*r.Len : (plane+1)*r.Len : (plane+1)*r.Len]
}

// Output is one of the fields of Results, with its name.
type Output struct {
	Name   string
	Planes []float64
}

// Outputs lists Value and then every other output in the order of Want's bits.
func (r *Results) Outputs() []Output {
	return []Output{
		{"value", r.Value}, {"gradient", r.Gradient}, {"hessian", r.Hessian}, {"weight_norm", r.WeightNorm},
		{"n_eff", r.NEff}, {"bandwidth", r.Bandwidth}, {"noise", r.Noise}, {"slope_norm", r.SlopeNorm},
		{"r2", r.R2}, {"leverage", r.Leverage}, {"density", r.Density}, {"variance", r.Variance}, {"weight_sum", r.WeightSum},
	}
}

// Scatter copies the results of a picked batch to the queries they came from.
func (r *Results) Scatter(picked *Results, queries []int32) {
	for i, query := range queries {
		r.Status[query] = picked.Status[i]
	}
	whole := r.Outputs()
	for o, output := range picked.Outputs() {
		for i, value := range output.Planes {
			whole[o].Planes[i/picked.Len*r.Len+int(queries[i%picked.Len])] = value
		}
	}
}

func nans(count int) []float64 { return slices.Repeat([]float64{math.NaN()}, count) }
