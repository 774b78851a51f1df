package main

import (
	"math"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const (
	vectorRows = 8
	// axisBytes is the size of one axis of a leaf, or of a node's boxes.
	axisBytes = 2 * vectorBytes
	leafShift = 4
)

// packings has, for each mask of eight bits, the places of its ones.
var packings Mem

func scanFunctions() {
	packings = GLOBL("packings", RODATA|NOPTR)
	for mask := range 1 << vectorRows {
		var places uint64
		for left, shift := uint(mask), 0; left != 0; left, shift = left&(left-1), shift+8 {
			places |= uint64(bits.TrailingZeros(left)) << shift
		}
		DATA(8*mask, U64(places))
	}
	function("nearBoxes", nearBoxes)
	function("scanLeaves", scanLeaves)
	function("scanForLanes", func() { scanForLanesBy(2, within) })
	function("extent", extent)
	function("partition", partition)
	function("keepWithin", keepWithin)
	function("bracket", bracket)
	function("filter", filter)
	function("prefetch", prefetch)
}

func broadcast32(m Mem) vector {
	v := newVector()
	VBROADCASTSS(m, v)
	return v
}

func absolute32(v vector) vector { return apply(VANDPS, v, constant32(math.MaxInt32)) }

// within returns a bit for each value at or below the bound.
func within(values, bound vector) integer {
	mask := YMM()
	bits := GP64()
	VCMPPS(lessOrEqual, bound, values, mask)
	VMOVMSKPS(mask, bits.As32())
	return bits
}

// packing returns the permutation that brings the values within a bound to the
// front, and their number.
func packing(table integer, values, bound vector) (vector, integer) {
	mask := within(values, bound)
	places := YMM()
	VPMOVZXBD(indexed(table, mask, 8), places)
	POPCNTL(mask.As32(), mask.As32())
	return places, mask
}

func storePacked(places vector, values Op, to Mem) {
	packed := YMM()
	VPERMPS(values, places, packed)
	VMOVUPS(packed, to)
}

// sumOverAxes returns squared distances from a probe, given the offsets along
// one axis. It moves data past the axes.
func sumOverAxes(probe, data integer, count int, offsets func(coordinate vector) []vector) []vector {
	sums := several(count, zero)
	axis := cleared()
	point := clone(field(probe, "probe_point"))
	loop := func(end Mem, add func(offset, sum vector)) {
		while(axis, end, func() {
			for i, offset := range offsets(broadcast32(indexed(point, axis, 4))) {
				add(offset, sums[i])
			}
			advance(axisBytes, data)
			INCQ(axis)
		})
	}
	euclidean := newLabel()
	CMPQ(field(probe, "probe_manhattan"), U8(0))
	JEQ(euclidean)
	loop(field(probe, "probe_manhattan"), func(offset, sum vector) { VADDPS(absolute32(offset), sum, sum) })
	for _, sum := range sums {
		VMULPS(sum, sum, sum)
	}
	Label(string(euclidean))
	loop(field(probe, "probe_point").Offset(sliceLength), func(offset, sum vector) { VFMADD231PS(offset, offset, sum) })
	return sums
}

func nearBoxes() {
	probe := number("p")
	boxes := base("boxes")
	gaps := sumOverAxes(probe, boxes, 1, func(coordinate vector) []vector {
		nearest := apply(VMAXPS, apply(VMINPS, coordinate, at(boxes, vectorBytes)), at(boxes, 0))
		return []vector{apply(VSUBPS, coordinate, nearest)}
	})[0]
	output(gaps, "gaps")
	Store(within(gaps, broadcast32(field(probe, "probe_within"))), Return("near"))
}

func scanLeaves() {
	probe := number("p")
	leaves := number("leaves")
	squares := base("squares")
	places := base("places")
	bound := broadcast32(field(probe, "probe_within"))
	table := address(packings)
	found := cleared()
	top := newLabel()
	Label(string(top))
	leaf := GP64()
	BSFQ(leaves, leaf)
	SHLQ(U8(leafShift), leaf)
	points := clone(field(probe, "probe_point").Offset(sliceLength))
	IMULQ(leaf, points)
	LEAQ(indexed(base("points"), points, 4), points)
	ADDQ(number("first"), leaf)
	first := YMM()
	VMOVD(leaf.As32(), first.AsX())
	VPBROADCASTD(first.AsX(), first)
	for half, sums := range sumOverAxes(probe, points, 2, func(coordinate vector) []vector {
		return []vector{apply(VSUBPS, coordinate, at(points, 0)), apply(VSUBPS, coordinate, at(points, vectorBytes))}
	}) {
		if half > 0 {
			VPADDD(constant32(vectorRows), first, first)
		}
		order, count := packing(table, sums, bound)
		storePacked(order, sums, indexed(squares, found, 4))
		VMOVDQU(apply(VPADDD, order, first), indexed(places, found, 4))
		ADDQ(count, found)
	}
	ANDQ(address(at(leaves, -1)), leaves)
	JNZ(top)
	Store(found, Return("found"))
}

// scanForLanesBy holds one axis of a leaf in so many registers.
func scanForLanesBy(parts int, within func(values, bound vector) integer) {
	const lanes, laneBytes = 4, 4
	partBytes := axisBytes / parts
	scan := number("s")
	points := base("points")
	squares := address(field(scan, "laneScan_squares"))
	near := address(field(scan, "laneScan_near"))
	first := clone(field(scan, "laneScan_points"))
	end := address(indexed(first, clone(field(scan, "laneScan_points").Offset(sliceLength)), laneBytes))
	found := cleared()
	unrolled(number("leaves"), 1, func(int) {
		sums := several(parts*lanes, zero)
		coordinates := clone(first)
		while(coordinates, end, func() {
			var leaf []vector
			for part := range parts {
				leaf = append(leaf, load(at(points, part*partBytes)))
			}
			for lane := range lanes {
				coordinate := broadcast32(at(coordinates, lane*laneBytes))
				for part, values := range leaf {
					offset := apply(VSUBPS, values, coordinate)
					VFMADD231PS(offset, offset, sums[parts*lane+part])
				}
			}
			advance(axisBytes, points)
			advance(lanes*laneBytes, coordinates)
		})
		all := cleared()
		for lane := range lanes {
			bound := broadcast32(field(scan, "laneScan_bounds").Offset(lane * laneBytes))
			for i := parts * lane; i < parts*(lane+1); i++ {
				VMOVUPS(sums[i], at(squares, i*partBytes))
				bits := within(sums[i], bound)
				SHLQ(U8(i*partBytes/laneBytes), bits)
				ORQ(bits, all)
			}
		}
		MOVQ(all, at(near, 0))
		ORQ(all, found)
		advance(len(sums)*partBytes, squares)
		advance(8, near)
	})
	Store(found, Return("found"))
}

// across combines the eight values of a vector into its first.
func across(operation func(...Op), v vector) vector {
	other := YMM()
	VEXTRACTF128(U8(1), v, other.AsX())
	operation(other.AsX(), v.AsX(), v.AsX())
	for _, shuffle := range []U8{0b1110, 0b01} {
		VPSHUFD(shuffle, v.AsX(), other.AsX())
		operation(other.AsX(), v.AsX(), v.AsX())
	}
	return v
}

// eachVector runs over a slice of float32 values.
func eachVector(name string, body func(index integer)) {
	index := cleared()
	while(index, length(name), func() {
		body(index)
		ADDQ(U8(vectorRows), index)
	})
}

func extent() {
	infinity := math.Float32bits(float32(math.Inf(1)))
	values := base("values")
	low := load(constant32(infinity))
	high := load(constant32(infinity | 1<<31))
	eachVector("values", func(index integer) {
		v := load(indexed(values, index, 4))
		VMINPS(low, v, low) // given NaN, these return their first operand
		VMAXPS(high, v, high)
	})
	Store(across(VMINPS, low).AsX(), Return("low"))
	Store(across(VMAXPS, high).AsX(), Return("high"))
}

// partition subtracts bits, so that as unsigned numbers the nearest value below
// the pivot is the largest, and the nearest above it the smallest.
func partition() {
	values := base("values")
	start := apply(VPADDD, spread(VBROADCASTSS, "pivot"), constant32(1))
	count := zero()
	below := zero()
	above := load(constant32(math.MaxUint32))
	eachVector("values", func(index integer) {
		offset := apply(VPSUBD, load(indexed(values, index, 4)), start)
		VPMAXUD(offset, below, below)
		VPMINUD(offset, above, above)
		VPADDD(apply(VPSRLD, offset, U8(31)), count, count)
	})
	total := GP64()
	VMOVD(across(VPADDD, count).AsX(), total.As32())
	Store(total, Return("within"))
	Store(apply(VPADDD, across(VPMAXUD, below), start).AsX(), Return("below"))
	Store(apply(VPADDD, across(VPMINUD, above), start).AsX(), Return("above"))
}

func keepWithin() {
	squares := base("squares")
	rows := base("rows")
	bound := spread(VBROADCASTSS, "bound")
	table := address(packings)
	kept := cleared()
	eachVector("squares", func(index integer) {
		values := load(indexed(squares, index, 4))
		order, count := packing(table, values, bound)
		storePacked(order, values, indexed(squares, kept, 4))
		storePacked(order, indexed(rows, index, 4), indexed(rows, kept, 4))
		ADDQ(count, kept)
	})
	Store(kept, Return("kept"))
}

func bracket() {
	columns := base("columns")
	stride := number("stride")
	lower := base("lower")
	upper := base("upper")
	sides, axes := base("sides"), length("sides")
	LEAQ(indexed(columns, stride, 4), columns)
	eachVector("lower", func(index integer) {
		column := address(indexed(columns, index, 4))
		side := clone(sides)
		square := load(at(column, 0))
		margin := zero()
		unrolled(axes, 1, func(int) {
			LEAQ(indexed(column, stride, 4), column)
			values := load(at(column, 0))
			offset := apply(VSUBPS, values, broadcast32(field(side, "side_centre")))
			VFMADD231PS(offset, offset, square)
			anchorDistance := absolute32(apply(VSUBPS, values, broadcast32(field(side, "side_anchor"))))
			VFMADD231PS(broadcast32(field(side, "side_width")), anchorDistance, margin)
			LEAQ(field(side, "side__size"), side)
		})
		VMOVUPS(apply(VSUBPS, square, margin), indexed(lower, index, 4))
		VMOVUPS(apply(VADDPS, square, margin), indexed(upper, index, 4))
	})
}

func filter() {
	keys := base("keys")
	bound := spread(VBROADCASTSS, "bound")
	table := address(packings)
	kept := cleared()
	stride := number("stride")
	eachVector("keys", func(index integer) {
		order, count := packing(table, load(indexed(keys, index, 4)), bound)
		from, to := address(indexed(base("from"), index, 4)), address(indexed(base("to"), kept, 4))
		unrolled(number("columns"), 1, func(int) {
			storePacked(order, at(from, 0), at(to, 0))
			LEAQ(indexed(from, stride, 4), from)
			LEAQ(indexed(to, stride, 4), to)
		})
		ADDQ(count, kept)
	})
	Store(kept, Return("kept"))
}

func prefetch() {
	const lineBytes = 64
	line := number("first")
	end := address(indexed(line, number("size"), 1))
	ANDQ(I8(-lineBytes), line)
	while(line, end, func() {
		PREFETCHT1(at(line, 0))
		advance(lineBytes, line)
	})
}
