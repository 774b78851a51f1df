package cpu

import (
	"math"

	"github.com/gclpr/gclpr/solver"
)

// reportFactored writes the outputs after the factorisation, which has left L⁻¹
// times each side, and −ρᵀK⁻¹ times each. One target's value needs no more.
func (k *kriger) reportFactored(sides []vec, products *[tileSide]vec) {
	out := k.task.out
	if len(k.targets) == 1 {
		k.write(out.Value, 0, negated(products[targetSide]))
	}
	k.reportMoments(negated(products[correlationSide]))
	if len(k.targets) > 1 || k.job.want.Has(solver.WantWeightNorm|solver.WantWeightSum|solver.WantNEff|solver.WantLeverage) {
		k.side = resized(k.side, len(k.distances))
		for i := range k.side {
			k.side[i] = sides[i*tileSide+correlationSide]
		}
		solveUpper(k.matrix, k.side)
		k.reportWeights(k.side)
		if len(k.targets) > 1 {
			k.writeTargets(out.Value, 0, 1, k.side)
		}
	}
	k.reportSlopes()
}

func (k *kriger) reportTied() {
	k.side = append(k.side[:0], k.correlations...)
	k.solve(k.side)
	k.reportMoments(dot(k.side, k.correlations))
	k.reportWeights(k.side)
	k.writeTargets(k.task.out.Value, 0, 1, k.side)
	k.reportSlopes()
}

// reportMoments writes what follows from h and λᵀρ.
func (k *kriger) reportMoments(explained vec) {
	if k.job.want == 0 {
		return
	}
	var variance, bandwidth vec
	for lane := range lanes {
		variance[lane] = max(0, 1-explained[lane])
		bandwidth[lane] = math.Sqrt(k.edgeSquare[lane])
	}
	out := k.task.out
	k.write(out.Variance, 0, variance)
	k.write(out.Bandwidth, 0, bandwidth)
}

// reportWeights writes the outputs that describe λ.
func (k *kriger) reportWeights(lambda []vec) {
	out := k.task.out
	var sum vec
	for i := range lambda {
		sum.set(sum.get().plus(lambda[i].get()))
	}
	k.write(out.WeightSum, 0, sum)
	length := k.norm(lambda)
	k.write(out.WeightNorm, 0, length)
	var rows vec
	for lane := range lanes {
		ratio := sum[lane] / max(length[lane], solver.NegligibleWeight)
		rows[lane] = ratio * ratio
	}
	k.write(out.NEff, 0, rows)
	if out.Leverage != nil {
		k.write(out.Leverage, 0, k.onOwnRow(lambda))
	}
}

// reportSlopes writes each feature's slope, whose weights are K⁻¹·∂ρ/∂z. With δ a
// member's scaled offsets and J their Jacobian, ∂ρ/∂z = −ρ′(D)/D · Jᵀδ.
func (k *kriger) reportSlopes() {
	if !k.job.want.Has(solver.WantGradient | solver.WantSlopeNorm) {
		return
	}
	out := k.task.out
	size := len(k.distances)
	k.points = resized(k.points, len(k.axes)*size)
	gatherScaled(k.points, k.members.rows, k.members.shared, k.axes)
	k.falloffs = resized(k.falloffs, size)
	for i := range k.distances {
		for lane, square := range k.distances[i] {
			k.falloffs[i][lane] = k.task.Correlation.Falloff(math.Sqrt(square))
		}
	}
	k.side = resized(k.side, size)
	for feature := range k.plan.Features {
		clear(k.side)
		for a, derivatives := range k.jacobian {
			if derivatives[feature] != 0 {
				k.addSlopes(k.points[a*size:][:size], derivatives[feature])
			}
		}
		k.solve(k.side)
		k.write(out.SlopeNorm, feature, k.norm(k.side))
		k.writeTargets(out.Gradient, feature, k.plan.Features, k.side)
	}
}

// addSlopes adds one axis's share of ∂ρ/∂z to the side.
func (k *kriger) addSlopes(offsets []vec, derivative float64) {
	for i := range offsets {
		for lane, falloff := range k.falloffs[i] {
			if falloff != 0 { // the offset of an unused slot may be infinite
				k.side[i][lane] += falloff * offsets[i][lane] * derivative
			}
		}
	}
}

// writeTargets stores each target's weighted sum, in planes that lie step apart.
func (k *kriger) writeTargets(output []float64, plane, step int, weights []vec) {
	if output == nil {
		return
	}
	dots(k.sums, weights, k.members.rows, k.members.shared, k.targets)
	for target, sum := range k.sums {
		k.write(output, plane+target*step, sum)
	}
}

// write stores a plane, if it is wanted, in the active lanes.
func (k *kriger) write(output []float64, plane int, values vec) {
	if output == nil {
		return
	}
	output = output[plane*k.task.out.Len:]
	for lane, query := range &k.queries {
		if k.active[lane] {
			output[query] = values[lane]
		}
	}
}

func negated(v vec) vec { return vec{0 - v[0], 0 - v[1], 0 - v[2], 0 - v[3]} }

func (k *kriger) norm(values []vec) (length vec) {
	if k.merger != nil {
		return k.merger.norm(values)
	}
	squares := dot(values, values)
	length.set(squares.get().root())
	return length
}
