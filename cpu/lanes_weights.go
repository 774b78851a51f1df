package cpu

import (
	"math"

	"github.com/gclpr/gclpr/kernels"
)

// This file has the plain twins of the loops that weigh a window.

// taperGo sets weights to a compact kernel at sqrt(square·inverse), or to 0
// for a square beyond the edge.
func taperGo(weights, squares []vec, shape int, inverse, edge, largest *vec) {
	weights = weights[:len(squares)]
	var most [lanes]uint64
	for i := range squares {
		u2 := squares[i].get().times(inverse.get())
		weight := ones.get()
		switch one := weight; kernels.Shape(shape) {
		case kernels.Tricube:
			weight = one.minus(u2.times(u2.root())).cubed()
		case kernels.Bisquare:
			weight = one.minus(u2).times(one.minus(u2))
		case kernels.Triweight:
			weight = one.minus(u2).cubed()
		case kernels.Epanechnikov:
			weight = one.minus(u2)
		case kernels.Triangular:
			weight = one.minus(u2.root())
		case kernels.Peaked:
			weight = one.minus(u2.root()).cubed()
		}
		s := &squares[i]
		a, b := bitsIf(weight.a, s[0] <= edge[0]), bitsIf(weight.b, s[1] <= edge[1])
		c, d := bitsIf(weight.c, s[2] <= edge[2]), bitsIf(weight.d, s[3] <= edge[3])
		weights[i].set(fromBits(a, b, c, d))
		most[0], most[1], most[2], most[3] = max(most[0], a), max(most[1], b), max(most[2], c), max(most[3], d)
	}
	largest.set(fromBits(most[0], most[1], most[2], most[3]))
}

// bitsIf returns the bits of a value, or of 0, with no branch.
func bitsIf(value float64, keep bool) uint64 { return math.Float64bits(value) & -uint64(count(keep)) }

func fromBits(a, b, c, d uint64) four {
	return four{math.Float64frombits(a), math.Float64frombits(b), math.Float64frombits(c), math.Float64frombits(d)}
}

// decayGo sets weights to exp(−rate·(value − start)), or to 0 for a value
// beyond the edge. The edge must come before they underflow.
func decayGo(weights, values []vec, start, rate, edge, sumOfSquares *vec) {
	weights = weights[:len(values)]
	for lane := range uint(lanes) {
		from, scale, limit, sum := start[lane], rate[lane]/octaveStep, edge[lane], 0.0
		for i := range values {
			value := values[i][lane]
			steps := (from - value) * scale
			weight := math.Float64frombits(bitsIf(exponential(steps), value <= limit) & -uint64(count(steps > -(underflow+1)/octaveStep)))
			weights[i][lane] = weight
			sum += weight * weight
		}
		sumOfSquares[lane] = sum
	}
}

const (
	// octaveSteps leaves so little for Taylor's series that four terms give it in full.
	octaveSteps = 256
	octaveStep  = math.Ln2 / octaveSteps
)

// exponential returns exp(steps·octaveStep), if that is a normal number.
func exponential(steps float64) float64 {
	const (
		// Adding this rounds to a whole number, and leaves that in the low bits.
		rounder      = 3 << 51
		mantissaBits = 52
	)
	rounded := float64(steps) + rounder
	whole := math.Float64bits(rounded)
	x := (steps - (rounded - rounder)) * octaveStep
	power := math.Float64frombits(octave[whole%octaveSteps] + whole/octaveSteps<<mantissaBits)
	return power + power*(x+x*x*(1.0/2+x*(1.0/6+x*(1.0/24))))
}

// octave has the bits of 2^(i/octaveSteps).
var octave = func() (powers [octaveSteps]uint64) {
	for i := range powers {
		powers[i] = math.Float64bits(math.Exp2(float64(i) / octaveSteps))
	}
	return powers
}()

// addExponentsGo adds u²/2, or u if root is set, where u² is square·inverse.
func addExponentsGo(exponents, squares []vec, inverse *vec, root bool) {
	for i := range squares {
		u := squares[i].get().times(inverse.get())
		if root {
			u = u.root()
		} else {
			u = u.times(halves.get())
		}
		exponents[i].set(exponents[i].get().plus(u))
	}
}

// leastWeightedGo finds the smallest exponent that has a positive weight.
func leastWeightedGo(exponents, weights []vec, least *vec) {
	*least = splat(math.Inf(1))
	for i := range exponents {
		for lane, exponent := range exponents[i] {
			if exponent < least[lane] && weights[i][lane] > 0 {
				least[lane] = exponent
			}
		}
	}
}

// multiplyGo multiplies weights by factors.
func multiplyGo(weights, factors []vec, largest *vec) {
	*largest = zeros
	for i := range weights {
		weights[i].set(weights[i].get().times(factors[i].get()))
		for lane, weight := range weights[i] {
			if weight > largest[lane] {
				largest[lane] = weight
			}
		}
	}
}

// trimGo divides weights by the largest, and zeroes those that are then at or
// below the negligible share.
func trimGo(weights []vec, largest *vec, negligible float64, sumOfSquares *vec) {
	scale := four{1 / largest[0], 1 / largest[1], 1 / largest[2], 1 / largest[3]}
	var sum four
	for i := range weights {
		w := weights[i].get().times(scale)
		w = fromBits(bitsIf(w.a, w.a > negligible), bitsIf(w.b, w.b > negligible),
			bitsIf(w.c, w.c > negligible), bitsIf(w.d, w.d > negligible))
		weights[i].set(w)
		sum = sum.plus(w.times(w))
	}
	sumOfSquares.set(sum)
}

// arcSeriesEnd is the largest x for which arcSeries gives asin(√x)²/x in full.
const arcSeriesEnd = 1.0 / 40

var arcSeries = func() []float64 {
	series := make([]float64, 10)
	series[0] = 1
	for i := 1; i < len(series); i++ {
		series[i] = series[i-1] * float64(2*i*i) / float64((i+1)*(2*i+1))
	}
	return series
}()

// halveAngle turns sin²θ into sin²(θ/2).
func halveAngle(square float64) float64 { return square / (2 + 2*math.Sqrt(1-square)) }

// arcsGo turns each sin²θ into θ², halving θ until the series applies.
func arcsGo(squares []vec, halvings int, series []float64) {
	for i := range squares {
		for lane, square := range squares[i] {
			square = min(square, 1)
			scaled := 1.0
			for range halvings {
				square = halveAngle(square)
				scaled = 4 * scaled
			}
			sum := 0.0
			for term := len(series) - 1; term >= 0; term-- {
				sum = sum*square + series[term]
			}
			squares[i][lane] = sum * square * scaled
		}
	}
}
