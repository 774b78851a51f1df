package cpu

import (
	"math"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// negligibleExponent is a little over −ln of solver.NegligibleWeight.
var negligibleExponent = 0.01 - math.Log(solver.NegligibleWeight)

// uncutReach returns the reach beyond which the kernel has fallen by more than
// exp(−exponent) from its value at the k-th nearest row.
func uncutReach(s *solver.Smoother, k int, exponent float64) reach {
	if s.Kernel == kernels.Gaussian {
		return reach{k: k, plusSquare: 2 * exponent * s.Bandwidth * s.Bandwidth}
	}
	return reach{k: k, plus: exponent * s.Bandwidth}
}

// reachVaries reports whether factors decide which weights are negligible.
func (w *worker) reachVaries() bool {
	return w.job.uncut != nil && len(w.plan.Factors)+len(w.factors) > 0
}

// reachOf returns a lane's reach. If that varies, the heaviest of a few near
// rows shows how small a weight must be to be negligible.
func (w *worker) reachOf(lane int) reach {
	const sampleRows = 32
	j, f := w.job, &w.finder
	if !w.reachVaries() {
		return j.reach
	}
	f.find(reach{k: sampleRows})
	query := w.quad.queries[lane]
	least := math.Inf(1)
	startAll(w.quad.walks, j.Queries, query)
	w.costs = totalCosts(w.costs, w.quad.walks, f.rows[:f.count], negligibleExponent)
	for i, row := range f.rows[:f.count] {
		if j.Exclude == nil || !j.Exclude[query].Holds(w.groups[row]) {
			least = min(least, w.costs[i]+w.factorExponent(row, lane))
		}
	}
	// Those rows are no farther than the bound, so the reach starts from there.
	r := uncutReach(j.uncut, 0, least+negligibleExponent+w.weightSpread)
	r.plus += math.Sqrt(f.limit())
	return r
}

// factorExponent returns −ln of the product of a row's factors on coordinates.
func (w *worker) factorExponent(row int32, lane int) (total float64) {
	for _, factor := range w.plan.Factors {
		square := 0.0
		for c := factor.First; c < factor.First+factor.Dims; c++ {
			offset := w.columns[c][row] - w.quad.values[c][lane]
			square += offset * offset
		}
		distance := math.Sqrt(square)
		if factor.SphereRadius > 0 {
			distance = kernels.Arc(distance, factor.SphereRadius)
		}
		multiplier, exponent := factor.Kernel.Split(distance * factor.InverseScale)
		total += exponent - math.Log(multiplier)
	}
	return total
}
