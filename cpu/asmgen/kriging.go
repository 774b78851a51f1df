package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const notEqual = U8(0x04) // a predicate of VCMPPD; true for NaN

func krigingFunctions() {
	function("correlate", func() { correlateBy(1) })
	function("gatherScaled", gatherScaled)
	function("pairSquares", pairSquares)
	function("storeSymmetric", storeSymmetric)
	function("splitCommon", splitCommon)
	function("copyLeftPairs", copyLeftPairs)
	function("copyOtherPairs", copyOtherPairs)
	function("setDiagonal", setDiagonal)
}

// correlateBy takes exp(−x) as decay does, in several registers of so many vecs at a time.
// The square roots run a step ahead, so that the divider works beside the multipliers.
func correlateBy(vecs int) {
	registerBytes := vecs * vectorBytes
	registers := length("squares")
	steps := []int{6, 1}
	if vecs == 2 {
		SHRQ(U8(1), registers)
		steps = []int{12, 4, 1}
	}
	values := base("values")
	squares := base("squares")
	rate := apply(VMULPD, spread(VBROADCASTSD, "rate"), constant(-math.Log2E))
	// The polynomials in e = −x/ln 2 that multiply 2^e, in the order of kernels.Correlation.
	polynomials := [][]float64{{1}, {1, -math.Ln2}, {1, -math.Ln2, math.Ln2 * math.Ln2 / 3}}
	roots := clone(values)
	takeRoot := func() {
		VMOVUPD(root(load(at(squares, 0))), at(roots, 0))
		advance(registerBytes, squares, roots)
	}
	ahead, enough := clone(U32(steps[0])), newLabel()
	CMPQ(registers, ahead)
	JGE(enough)
	MOVQ(registers, ahead)
	Label(string(enough))
	SUBQ(ahead, registers)
	unrolled(ahead, 1, func(int) { takeRoot() })
	choose(number("correlation"), 1, len(polynomials), func(correlation int) {
		inSteps(registers, steps, func(slots int) {
			correlateRoots(values, slots, registerBytes, rate, polynomials[correlation-1], takeRoot)
		})
		inSteps(ahead, steps, func(slots int) {
			correlateRoots(values, slots, registerBytes, rate, polynomials[correlation-1], func() {})
		})
	})
}

// correlateRoots replaces the next distances by their correlations. It calls beside once for each.
func correlateRoots(values integer, slots, registerBytes int, rate vector, polynomial []float64, beside func()) {
	const largestDecay = 120
	var fractions []vector
	for slot := range slots {
		if slot%2 == 0 {
			beside()
		}
		exponent := apply(VMULPD, rate, at(values, slot*registerBytes))
		VMAXPD(constant(-largestDecay*math.Log2E), exponent, exponent)
		rounded := apply(VADDPD, exponent, constant(roundingBias))
		fractions = append(fractions, apply(VSUBPD, exponent, apply(VSUBPD, rounded, constant(roundingBias))))
		factor := apply(VPSLLQ, rounded, U8(mantissaBits))
		if len(polynomial) > 1 {
			sum := load(constant(polynomial[len(polynomial)-1]))
			for term := len(polynomial) - 2; term >= 0; term-- {
				VFMADD213PD(constant(polynomial[term]), exponent, sum)
			}
			VMULPD(sum, factor, factor)
		}
		VMOVUPD(factor, at(values, slot*registerBytes))
	}
	for range slots / 2 {
		beside()
	}
	for slot, power := range horner(powerSeries(), fractions) {
		VMOVUPD(apply(VMULPD, power, at(values, slot*registerBytes)), at(values, slot*registerBytes))
	}
	advance(slots*registerBytes, values)
}

func gatherScaled() {
	eachRowMode(func(first rowReader) {
		offsets := base("offsets")
		scaledColumn := base("scaledColumns")
		size := length("rows")
		if !first.shared {
			SHRQ(U8(2), size)
		}
		unrolled(length("scaledColumns"), 1, func(int) {
			reader := rowReader{clone(first.pointer), first.shared}
			column := clone(field(scaledColumn, "scaledColumn_column"))
			origin, scale := load(field(scaledColumn, "scaledColumn_origin")), load(field(scaledColumn, "scaledColumn_scale"))
			eachVec(size, 1, []integer{offsets}, func(int, int) {
				VMOVUPD(apply(VMULPD, apply(VSUBPD, fetch(column, reader.next(1)[0]), origin), scale), at(offsets, 0))
			})
			LEAQ(field(scaledColumn, "scaledColumn__size"), scaledColumn)
		})
	})
}

func pairSquares() {
	matrix := base("matrix")
	points := base("points")
	axes := number("axes")
	stride := number("blocks")
	IMUL3Q(U8(tileColumnBytes), stride, stride)
	rows := clone(points)
	end := address(indexed(points, stride, 1))
	while(rows, end, func() {
		advance(tileColumnBytes, rows) // so the block's own points lie just before
		columns := clone(points)
		while(columns, rows, func() {
			sums := several(tileSide*tileSide, zero)
			offset := cleared()
			eachPair := func(add func(row, column, sum vector)) {
				var own []vector
				for r := range tileSide {
					own = append(own, load(indexed(rows, offset, 1).Offset(r*vectorBytes-tileColumnBytes)))
				}
				for c := range tileSide {
					other := load(indexed(columns, offset, 1).Offset(c * vectorBytes))
					for r := range tileSide {
						add(own[r], other, sums[c*tileSide+r])
					}
				}
				ADDQ(stride, offset)
			}
			unrolled(axes, 1, func(int) {
				eachPair(func(row, column, sum vector) {
					difference := apply(VSUBPD, row, column)
					VFMADD231PD(difference, difference, sum)
				})
			})
			costs := base("costs")
			unrolled(length("costs"), 1, func(int) {
				cost := YMM()
				VBROADCASTSD(at(costs, 0), cost)
				eachPair(func(row, column, sum vector) {
					VADDPD(apply(VANDPD, compare(row, notEqual, column), cost), sum, sum)
				})
				advance(8, costs)
			})
			for i, sum := range sums {
				VMOVUPD(sum, at(matrix, i*vectorBytes))
			}
			advance(tileBytes, matrix)
			advance(tileColumnBytes, columns)
		})
	})
}

func storeSymmetric() {
	columns, size, stride := base("columns"), length("columns"), number("stride")
	SHLQ(U8(3), stride)
	first := number("first")
	down := address(indexed(base("table"), first, 8))
	across := clone(first)
	IMULQ(stride, across)
	ADDQ(base("table"), across)
	SHRQ(U8(2), size)
	unrolled(size, 1, func(int) {
		row := clone(across)
		for lane := range 4 {
			VMOVUPD(load(at(columns, lane*vectorBytes)), at(down, 0))
			ADDQ(stride, down)
			values := YMM()
			VBROADCASTSD(at(columns, 8*lane), values)
			for i := 1; i < 4; i++ {
				value := YMM()
				VBROADCASTSD(at(columns, i*vectorBytes+8*lane), value)
				VBLENDPD(U8(1<<i), value, values, values)
			}
			VMOVUPD(values, at(row, 0))
			ADDQ(stride, row)
		}
		advance(4*vectorBytes, columns)
		advance(vectorBytes, across)
	})
}

func splitCommon() {
	members, laneRows, commonRows, partial := base("members"), base("laneRows"), base("commonRows"), base("partial")
	squares, rows, edge, end := base("squares"), base("rows"), pointee("edge"), length("squares")
	common, partials, slot := cleared(), cleared(), cleared()
	while(slot, end, func() {
		square := load(at(squares, 0))
		row := YMM()
		inside := GP64()
		VMOVMSKPD(compare(square, lessOrEqual, edge), inside.As32())
		VPBROADCASTD(indexed(rows, slot, 4), row)
		scaled := clone(common)
		SHLQ(U8(2), scaled)
		VMOVUPD(square, indexed(members, scaled, 8))
		VMOVDQU(row, indexed(laneRows, scaled, 4)) // the next slot's too
		VMOVD(row.AsX(), indexed(commonRows, common, 4))
		MOVL(slot.As32(), indexed(partial, partials, 4))
		// Of the masks 0 to 15, adding 1 carries only from 15, and adding 15 from all but 0.
		all, some := address(at(inside, 1)), address(at(inside, 15))
		SHRQ(U8(4), all)
		SHRQ(U8(4), some)
		ADDQ(all, common)
		SUBQ(all, some)
		ADDQ(some, partials)
		advance(vectorBytes, squares)
		INCQ(slot)
	})
	Store(common, Return("common"))
	Store(partials, Return("partials"))
}

func setDiagonal() {
	const negligibleWeight, nuggetFloor = 1e-16, 1e-8
	matrix := base("matrix")
	squares := base("squares")
	weights := base("weights")
	t := number("t")
	one := load(constant(1))
	step := cleared()
	end := address(indexed(squares, bytesOf(length("squares")), 1))
	while(squares, end, func() {
		ADDQ(step, matrix)
		for i := range tileSide {
			weight := load(at(weights, i*vectorBytes))
			share := apply(VSUBPD, load(at(squares, i*vectorBytes)), field(t, "nuggetTaper_nearest"))
			VMULPD(field(t, "nuggetTaper_inverseRange"), share, share)
			u := apply(VMULPD, apply(VMULPD, share, share), share)
			odds := apply(VDIVPD, u, apply(VSUBPD, one, u))
			nugget := apply(VMAXPD, apply(VDIVPD, load(field(t, "nuggetTaper_nugget")), weight), constant(nuggetFloor))
			diagonal := apply(VADDPD, nugget, one)
			VFMADD231PD(apply(VMULPD, odds, odds), apply(VADDPD, nugget, field(t, "nuggetTaper_unexplained")), diagonal)
			VBLENDVPD(compare(weight, greater, constant(negligibleWeight)), diagonal, load(constant(math.Inf(1))), diagonal)
			VMOVUPD(diagonal, at(matrix, tileOffset(i, i)))
		}
		advance(tileBytes, matrix, step)
		advance(tileColumnBytes, squares, weights)
	})
}
