package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func weightFunctions() {
	function("taper", taper)
	function("decay", decay)
	function("addExponents", addExponents)
	function("leastWeighted", leastWeighted)
	function("multiply", multiply)
	function("trim", trim)
	function("arcs", arcs)
}

func root(square vector) vector {
	v := newVector()
	VSQRTPD(square, v)
	return v
}

// compactKernels gives each shape as (1 − u^inner)^outer, in the order of kernels.Shape.
var compactKernels = []struct{ inner, outer int }{{3, 3}, {2, 2}, {2, 3}, {2, 1}, {1, 1}, {1, 3}, {0, 0}}

func taper() {
	weights := base("weights")
	squares := base("squares")
	inverse := pointee("inverse")
	edge := pointee("edge")
	one := load(constant(1))
	largest := zero()
	choose(number("shape"), 0, len(compactKernels), func(shape int) {
		kernel := compactKernels[shape]
		eachVec(length("squares"), 1, []integer{weights, squares}, func(int, int) {
			square := load(at(squares, 0))
			weight := one
			if kernel.outer > 0 {
				power := apply(VMULPD, square, inverse)
				switch kernel.inner {
				case 1:
					power = root(power)
				case 3:
					power = apply(VMULPD, power, root(power))
				}
				factor := apply(VSUBPD, one, power)
				weight = factor
				for range kernel.outer - 1 {
					weight = apply(VMULPD, weight, factor)
				}
			}
			weight = apply(VANDPD, weight, compare(square, lessOrEqual, edge))
			VMOVUPD(weight, at(weights, 0))
			VMAXPD(largest, weight, largest)
		})
	})
	output(largest, "largest")
}

// powerSeries returns a polynomial within 1e-15 of 2^x for |x| ≤ 1/2: Taylor's
// series, less the Chebyshev polynomials that cancel its last terms.
func powerSeries() []float64 {
	const taylorDegree, degree = 14, 10
	series, chebyshev := []float64{1}, [][]float64{{1}, {0, 2}}
	for n := 1; n <= taylorDegree; n++ {
		series = append(series, float64(series[n-1]*math.Ln2)/float64(n))
		next := make([]float64, n+2)
		for i, c := range chebyshev[n] {
			next[i+1] = 4 * c
		}
		for i, c := range chebyshev[n-1] {
			next[i] -= c
		}
		chebyshev = append(chebyshev, next)
	}
	for n := taylorDegree; n > degree; n-- {
		share := series[n] / chebyshev[n][n]
		for i, c := range chebyshev[n] {
			series[i] -= float64(share * c)
		}
	}
	return series[:degree+1]
}

const (
	// Adding this leaves the nearest whole number in the low bits, biased as an exponent.
	roundingBias = 3<<51 + 1023
	mantissaBits = 52
)

// horner evaluates a polynomial at several points side by side.
func horner(series []float64, points []vector) []vector {
	sums := several(len(points), func() vector { return load(constant(series[len(series)-1])) })
	for term := len(series) - 2; term >= 0; term-- {
		coefficient := load(constant(series[term]))
		for i, sum := range sums {
			VFMADD213PD(coefficient, points[i], sum)
		}
	}
	return sums
}

// decay takes 2^x as 2^n times a polynomial in x − n, for six slots at a time
// so that their steps overlap.
func decay() {
	series := powerSeries()
	weights := base("weights")
	values := base("values")
	start := number("start")
	edge := number("edge")
	rate := apply(VMULPD, pointee("rate"), constant(math.Log2E))
	squares := zero()
	unrolled(length("values"), 6, func(slots int) {
		var fractions []vector
		for slot := range slots {
			value := load(at(values, slot*vectorBytes))
			inside := compare(value, lessOrEqual, at(edge, 0))
			x := apply(VANDPD, apply(VMULPD, apply(VSUBPD, load(at(start, 0)), value), rate), inside)
			rounded := apply(VADDPD, x, constant(roundingBias))
			fractions = append(fractions, apply(VSUBPD, x, apply(VSUBPD, rounded, constant(roundingBias))))
			VMOVUPD(apply(VANDPD, apply(VPSLLQ, rounded, U8(mantissaBits)), inside), at(weights, slot*vectorBytes))
		}
		for slot, sum := range horner(series, fractions) {
			weight := apply(VMULPD, sum, at(weights, slot*vectorBytes))
			VMOVUPD(weight, at(weights, slot*vectorBytes))
			VFMADD231PD(weight, weight, squares)
		}
		advance(slots*vectorBytes, weights, values)
	})
	output(squares, "sumOfSquares")
}

func addExponents() {
	exponents := base("exponents")
	squares := base("squares")
	inverse := pointee("inverse")
	onFlag("root", func(rooted bool) {
		eachVec(length("squares"), 1, []integer{exponents, squares}, func(int, int) {
			u := apply(VMULPD, inverse, at(squares, 0))
			if rooted {
				u = root(u)
			} else {
				u = apply(VMULPD, u, constant(0.5))
			}
			VMOVUPD(apply(VADDPD, u, at(exponents, 0)), at(exponents, 0))
		})
	})
}

func leastWeighted() {
	exponents := base("exponents")
	weights := base("weights")
	least := load(constant(math.Inf(1)))
	none := zero()
	eachVec(length("exponents"), 2, []integer{exponents, weights}, func(offset, _ int) {
		VMINPD(least, apply(VORPD, compare(none, atLeast, at(weights, offset)), at(exponents, offset)), least)
	})
	output(least, "least")
}

func multiply() {
	weights := base("weights")
	factors := base("factors")
	largest := zero()
	eachVec(length("weights"), 2, []integer{weights, factors}, func(offset, _ int) {
		weight := apply(VMULPD, load(at(weights, offset)), at(factors, offset))
		VMOVUPD(weight, at(weights, offset))
		VMAXPD(largest, weight, largest)
	})
	output(largest, "largest")
}

func trim() {
	weights := base("weights")
	negligible := spread(VBROADCASTSD, "negligible")
	sums := several(4, zero)
	scale := apply(VDIVPD, load(constant(1)), pointee("largest"))
	eachVec(length("weights"), len(sums), []integer{weights}, func(offset, turn int) {
		weight := apply(VMULPD, scale, at(weights, offset))
		VANDPD(compare(weight, greater, negligible), weight, weight)
		VMOVUPD(weight, at(weights, offset))
		VFMADD231PD(weight, weight, sums[turn])
	})
	output(fold(VADDPD, sums), "sumOfSquares")
}

func arcs() {
	squares, halvings, series, terms := base("squares"), number("halvings"), base("series"), length("series")
	one := load(constant(1))
	unrolled(length("squares"), 4, func(slots int) {
		var sines []vector
		for slot := range slots {
			sines = append(sines, apply(VMINPD, load(at(squares, slot*vectorBytes)), one))
		}
		scale := load(one)
		unrolled(halvings, 1, func(int) {
			for _, sine := range sines {
				half := apply(VADDPD, root(apply(VSUBPD, one, sine)), one)
				VDIVPD(apply(VADDPD, half, half), sine, sine)
			}
			VMULPD(constant(4), scale, scale)
		})
		sums := several(slots, zero)
		term := address(indexed(series, terms, 8))
		unrolled(terms, 1, func(int) {
			advance(-8, term)
			coefficient := YMM()
			VBROADCASTSD(at(term, 0), coefficient)
			for slot, sum := range sums {
				VFMADD213PD(coefficient, sines[slot], sum)
			}
		})
		for slot, sum := range sums {
			VMOVUPD(apply(VMULPD, apply(VMULPD, sum, sines[slot]), scale), at(squares, slot*vectorBytes))
		}
		advance(slots*vectorBytes, squares)
	})
}
