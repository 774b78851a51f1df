package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func windowFunctions() {
	function("measure", measure)
	function("survey", survey)
	function("selectRank", selectRank)
	function("keepBetween", keepBetween)
	function("keepSlots", keepSlots)
}

func measure() {
	eachRowMode(func(reader rowReader) {
		squares, scaledColumns, manhattan, euclidean := base("squares"), base("scaledColumns"), number("manhattan"), length("scaledColumns")
		SUBQ(manhattan, euclidean)
		unrolled(length("squares"), reader.several(), func(slots int) {
			rows := reader.next(slots)
			sums := several(slots, zero)
			scaledColumn := clone(scaledColumns)
			loop := func(count integer, add func(offset, sum vector)) {
				unrolled(count, 1, func(int) {
					column := clone(field(scaledColumn, "scaledColumn_column"))
					origin, scale := load(field(scaledColumn, "scaledColumn_origin")), load(field(scaledColumn, "scaledColumn_scale"))
					for slot, sum := range sums {
						add(apply(VMULPD, apply(VSUBPD, fetch(column, rows[slot]), origin), scale), sum)
					}
					LEAQ(field(scaledColumn, "scaledColumn__size"), scaledColumn)
				})
			}
			plain := newLabel()
			TESTQ(manhattan, manhattan)
			JZ(plain)
			loop(manhattan, func(offset, sum vector) { VADDPD(apply(VANDPD, offset, bitsConstant(math.MaxInt64)), sum, sum) })
			for _, sum := range sums {
				VMULPD(sum, sum, sum)
			}
			Label(string(plain))
			loop(euclidean, func(offset, sum vector) { VFMADD231PD(offset, offset, sum) })
			for slot, sum := range sums {
				VMOVUPD(sum, at(squares, slot*vectorBytes))
			}
			advance(slots*vectorBytes, squares)
		})
	})
}

// countBias is a float64 whose low bits hold an integer added to it.
const countBias = 1 << 52

// splitLanes counts the squares at or below a pivot, and finds the largest of
// them. It also finds the smallest of the others, or of all.
func splitLanes(pivot vector, ofAll bool) (count, below, smallest vector) {
	squares := base("squares")
	count = load(constant(countBias))
	belows, smallests := several(2, zero), several(2, func() vector { return load(constant(math.Inf(1))) })
	eachVec(length("squares"), 4, []integer{squares}, func(offset, turn int) {
		square := load(at(squares, offset))
		inside := compare(square, lessOrEqual, pivot)
		VPSUBQ(inside, count, count)
		VMAXPD(belows[turn%2], apply(VANDPD, square, inside), belows[turn%2])
		if !ofAll {
			square = apply(VORPD, square, inside) // NaN, which VMINPD passes over
		}
		VMINPD(smallests[turn%2], square, smallests[turn%2])
	})
	return apply(VSUBPD, count, constant(countBias)), fold(VMAXPD, belows), fold(VMINPD, smallests)
}

func survey() {
	upTo, high, low := splitLanes(load(constant(math.MaxFloat64)), true)
	ranks := number("r")
	VMOVUPD(low, field(ranks, "ranks_low"))
	VMOVUPD(high, field(ranks, "ranks_high"))
	VMOVUPD(upTo, field(ranks, "ranks_upTo"))
}

func blend(mask, from, into vector) { VBLENDVPD(mask, from, into, into) }

func selectRank() {
	const interpolations = 6
	ranks := number("r")
	k := pointee("rank")
	tries := cleared()
	low, high, upTo := load(field(ranks, "ranks_low")), load(field(ranks, "ranks_high")), load(field(ranks, "ranks_upTo"))
	lowRank := load(constant(1))
	top, split, end := newLabel(), newLabel(), newLabel()

	Label(string(top))
	open := compare(upTo, greater, k)
	blend(apply(VANDPD, open, compare(lowRank, equal, k)), low, high)
	VANDPD(compare(low, less, high), open, open)
	VTESTPD(open, open)
	JZ(end)

	guess := apply(VDIVPD, apply(VSUBPD, k, lowRank), apply(VSUBPD, upTo, lowRank))
	VFMADD213PD(low, apply(VSUBPD, high, low), guess)
	middle := apply(VPSRLQ, apply(VPADDQ, low, high), U8(1))
	blend(compare(guess, atLeast, high), middle, guess)
	INCQ(tries)
	CMPQ(tries, U8(interpolations))
	JLT(split)
	TESTQ(U32(1), tries)
	JNZ(split)
	VMOVUPD(middle, guess)

	Label(string(split))
	count, below, above := splitLanes(guess, false)
	enough, tooFew := apply(VANDPD, open, compare(count, atLeast, k)), apply(VANDPD, open, compare(count, less, k))
	blend(enough, count, upTo)
	blend(enough, below, high)
	blend(tooFew, apply(VADDPD, count, constant(1)), lowRank)
	blend(tooFew, above, low)
	JMP(top)

	Label(string(end))
	VMOVUPD(high, field(ranks, "ranks_high"))
}

func keepBetween() {
	between := base("between")
	squares := base("squares")
	low := pointee("low")
	high := pointee("high")
	kept := cleared()
	under := load(constant(countBias))
	infinity := load(constant(math.Inf(1)))
	eachVec(length("squares"), 2, []integer{squares}, func(offset, _ int) {
		square := load(at(squares, offset))
		inside := YMM()
		below := compare(square, less, low)
		VPSUBQ(below, under, under)
		VANDNPD(compare(square, lessOrEqual, high), below, inside)
		VBLENDVPD(inside, square, infinity, square)
		VMOVUPD(square, indexed(between, bytesOf(clone(kept)), 1))
		countIfAny(inside, kept)
	})
	output(apply(VSUBPD, under, constant(countBias)), "under")
	Store(kept, Return("kept"))
}

func countIfAny(mask vector, count integer) {
	bits := GP32()
	VMOVMSKPD(mask, bits)
	NEGL(bits)
	ADCQ(U8(0), count)
}

func keepSlots() {
	keptSquares, keptRows, squares, rows := base("squares"), base("keptRows"), base("squares"), base("rows")
	edge := pointee("edge")
	kept := cleared()
	unrolled(length("squares"), 4, func(slots int) {
		for slot := range slots {
			square := load(at(squares, slot*vectorBytes))
			row := GP32()
			MOVL(at(rows, 4*slot), row)
			MOVL(row, indexed(keptRows, kept, 4))
			VMOVUPD(square, indexed(keptSquares, bytesOf(clone(kept)), 1))
			countIfAny(compare(square, lessOrEqual, edge), kept)
		}
		advance(slots*vectorBytes, squares)
		advance(slots*4, rows)
	})
	Store(kept, Return("kept"))
}
