package cpu

import (
	"math"
	"slices"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// underflow is the largest exponent that decay can take.
const underflow = 700

var (
	halves = splat(0.5)
	// farthestSquare is the largest u² at which a Gaussian does not underflow.
	farthestSquare = splat(2 * underflow)
)

// weigh finds the members' weights.
func (q *quad) weigh(kernel kernels.Shape) {
	w := &q.window
	w.weights = resized(w.weights, len(w.distances))
	var largest vec
	switch hasFactors := len(q.plan.Factors)+len(q.walks) > 0; {
	case kernel == kernels.Gaussian && !hasFactors:
		if q.index.weights == nil {
			q.gaussian(-math.Log(solver.NegligibleWeight))
			return // the nearest row weighs 1, and negligible ones are gone
		}
		q.gaussian(underflow)
	case kernel.Compact() && !hasFactors:
		taper(w.weights, w.distances, int(kernel), &w.inverse, &w.edge, &largest)
	default:
		var least vec
		q.splitWeights(kernel, &largest)
		leastWeighted(q.exponents, w.weights, &least)
		q.applyExponents(&least, &largest)
	}
	q.applyCaseWeights(&largest)
	trim(w.weights, &largest, solver.NegligibleWeight, &w.sumOfSquares)
	if q.merger != nil {
		q.merger.weighAll()
	}
}

// weighAbsolutely sets the weights of the members within the edge to their case
// weights times their factors, with no kernel and no scaling.
func (q *quad) weighAbsolutely() (largest vec) {
	w := &q.window
	w.weights = resized(w.weights, len(w.distances))
	if len(q.plan.Factors)+len(q.walks) == 0 {
		taper(w.weights, w.distances, int(kernels.Uniform), &w.inverse, &w.edge, &largest)
	} else {
		q.splitWeights(kernels.Uniform, &largest)
		q.applyExponents(&zeros, &largest)
	}
	q.applyCaseWeights(&largest)
	return largest
}

func (q *quad) applyCaseWeights(largest *vec) {
	if q.index.weights != nil {
		w := &q.window
		q.temp = resized(q.temp, len(w.weights))
		gather(q.temp, 1, w.members.rows, w.members.shared, []scaledColumn{{column: q.index.weights}})
		multiply(w.weights, q.temp, largest)
	}
}

// gaussian sets the weights that are within exp(−deepest) of the nearest row's.
func (q *quad) gaussian(deepest float64) {
	w := &q.window
	var rate, edge vec
	for lane, inverse := range w.inverse {
		rate[lane] = inverse / 2
		edge[lane] = min(w.edge[lane], w.nearest[lane]+2*deepest/inverse)
	}
	decay(w.weights, w.distances, &w.nearest, &rate, &edge, &w.sumOfSquares)
}

// splitWeights multiplies the compact kernels and sums the others' exponents, so
// that the smallest sum can be taken off before anything underflows.
func (q *quad) splitWeights(kernel kernels.Shape, largest *vec) {
	w := &q.window
	q.exponents, q.temp = resized(q.exponents, len(w.weights)), resized(q.temp, len(w.weights))
	clear(q.exponents)
	taper(w.weights, w.distances, int(min(kernel, kernels.Uniform)), &w.inverse, &w.edge, largest)
	if !kernel.Compact() {
		addExponents(q.exponents, w.distances, &w.inverse, kernel == kernels.Exponential)
	}
	for _, factor := range q.plan.Factors {
		q.applyFactor(factor, largest)
	}
	if len(q.walks) > 0 && !q.addSharedCosts(q.exponents, q.members, q.walks) {
		for lane := range lanes {
			q.addFactorCosts(lane)
		}
	}
}

// applyExponents multiplies the weights by exp(least − exponent).
func (q *quad) applyExponents(least, largest *vec) {
	var edge, unused vec
	for lane, exponent := range least {
		edge[lane] = finite(exponent + underflow)
	}
	// A row of weight 0 may have a lower exponent, and turn NaN; trim zeroes it.
	decay(q.temp, q.exponents, least, &ones, &edge, &unused)
	multiply(q.window.weights, q.temp, largest)
}

func (q *quad) applyFactor(factor solver.Factor, largest *vec) {
	scale, inverse := factor.InverseScale, ones
	if diameter := 2 * factor.SphereRadius; diameter > 0 {
		scale, inverse = 1/diameter, splat(finite(diameter*scale*diameter*scale))
	}
	q.scaledColumns = q.scaledColumns[:0]
	for c := factor.First; c < factor.First+factor.Dims; c++ {
		q.scaledColumns = append(q.scaledColumns, scaledColumn{q.values[c], splat(scale), q.columns[c]})
	}
	measure(q.temp, q.members.rows, q.members.shared, q.scaledColumns, 0)
	if factor.SphereRadius > 0 {
		squaredAngles(q.temp)
	}
	if !factor.Kernel.Compact() {
		addExponents(q.exponents, q.temp, &inverse, factor.Kernel == kernels.Exponential)
		return
	}
	end := 1 - kernels.TieTolerance
	if factor.Kernel == kernels.Uniform {
		end = 1 + kernels.TieTolerance
	}
	edge := splat(finite(end * end / inverse[0]))
	taper(q.temp, q.temp, int(factor.Kernel), &inverse, &edge, largest)
	multiply(q.window.weights, q.temp, largest)
}

// squaredAngles turns squared sines into squared angles.
func squaredAngles(squares []vec) {
	var b ranks
	survey(squares, &b)
	halvings := 0
	for largest := min(1, max(b.high[0], b.high[1], b.high[2], b.high[3])); largest > arcSeriesEnd; halvings++ {
		largest = halveAngle(largest)
	}
	arcs(squares, halvings, arcSeries)
}

// addFactorCosts adds the look-ups' exponents in one lane.
func (q *quad) addFactorCosts(lane int) {
	startAll(q.walks, q.job.Queries, q.queries[lane])
	rows := q.members.rows
	if !q.members.shared {
		q.laneRows = resized(q.laneRows, len(q.exponents))
		rows = q.laneRows
		for i := range rows {
			rows[i] = q.members.rows[i*lanes+lane]
		}
	}
	// A large graph is walked only until the rows left would be negligible.
	limit := math.Inf(1)
	if slices.ContainsFunc(q.factors, (*lookup).large) {
		limit = 1
	}
	for {
		q.costs = totalCosts(q.costs, q.walks, rows, limit)
		if math.IsInf(limit, 1) {
			break
		}
		needed := q.neededLimit(lane)
		if needed <= limit {
			break
		}
		limit = min(needed, limit*(2+limit/underflow))
	}
	for i, cost := range q.costs {
		q.exponents[i][lane] += cost
	}
}

// neededLimit returns a cost above which a member's weight is negligible, given
// the costs that are known.
func (q *quad) neededLimit(lane int) float64 {
	heaviest, leastExponent := math.Inf(1), math.Inf(1)
	for i, cost := range q.costs {
		if weight, exponent := q.window.weights[i][lane], q.exponents[i][lane]; weight > 0 {
			leastExponent = min(leastExponent, exponent)
			if exponent+cost < heaviest {
				heaviest = min(heaviest, exponent+cost-math.Log(weight))
			}
		}
	}
	if math.IsInf(leastExponent, 1) {
		return 0
	}
	return heaviest - leastExponent + negligibleExponent + q.weightSpread
}
