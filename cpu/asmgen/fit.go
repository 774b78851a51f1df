package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const widestStrip = 12

func fitFunctions() {
	function("gather", gather)
	function("dots", dots)
	function("sumPlane", sumPlane)
	function("expand", expand)
	function("accumulate", accumulate)
	function("evaluate", evaluate)
	function("fmaLoop", fmaLoop)
}

func gather() {
	eachRowMode(func(reader rowReader) {
		to := base("to")
		stride := bytesOf(number("stride"))
		count := length("rows")
		if !reader.shared {
			SHRQ(U8(2), count)
		}
		unrolled(count, min(2, reader.several()), func(slots int) {
			rows := reader.next(slots)
			scaledColumn := base("scaledColumns")
			term := clone(to)
			eachVec(length("scaledColumns"), 1, []integer{term}, func(int, int) {
				column := clone(field(scaledColumn, "scaledColumn_column"))
				origin := load(field(scaledColumn, "scaledColumn_origin"))
				for slot, place := range []Mem{at(term, 0), indexed(term, stride, 1)}[:slots] {
					VMOVUPD(apply(VSUBPD, fetch(column, rows[slot]), origin), place)
				}
				LEAQ(field(scaledColumn, "scaledColumn__size"), scaledColumn)
			})
			LEAQ(indexed(to, stride, uint8(slots)), to)
		})
	})
}

func dots() {
	const sliceBytes = 24
	eachRowMode(func(start rowReader) {
		results, headers := base("sums"), base("columns")
		unrolled(length("columns"), start.several(), func(count int) {
			reader := rowReader{clone(start.pointer), start.shared}
			weights := base("weights")
			var columns []integer
			for c := range count {
				columns = append(columns, clone(at(headers, c*sliceBytes)))
			}
			sums := several(count, func() []vector { return several(2, zero) })
			eachVec(length("weights"), 2, []integer{weights}, func(offset, turn int) {
				weight := load(at(weights, offset))
				rows := reader.next(1)[0]
				for c, column := range columns {
					VFMADD231PD(weight, fetch(column, rows), sums[c][turn])
				}
			})
			for c := range columns {
				VMOVUPD(fold(VADDPD, sums[c]), at(results, c*vectorBytes))
			}
			advance(count*vectorBytes, results)
			advance(count*sliceBytes, headers)
		})
	})
}

// vecAt returns the address of the vec whose int32 index is in memory.
func vecAt(vecs integer, index Mem) integer {
	pointer := GP64()
	MOVL(index, pointer.As32())
	ADDQ(vecs, bytesOf(pointer))
	return pointer
}

func expand() {
	design := base("design")
	stride := bytesOf(number("stride"))
	slots := number("slots")
	product := base("products")
	unrolled(length("products"), 1, func(int) {
		term := vecAt(design, field(product, "product_term"))
		offset := cleared()
		left, right := vecAt(design, field(product, "product_left")), vecAt(design, field(product, "product_right"))
		unrolled(slots, 4, func(count int) {
			for range count {
				VMOVUPD(apply(VMULPD, load(indexed(left, offset, 1)), indexed(right, offset, 1)), indexed(term, offset, 1))
				ADDQ(stride, offset)
			}
		})
		LEAQ(field(product, "product__size"), product)
	})
}

func accumulate() {
	stride := bytesOf(number("stride"))
	strip := base("strips")
	unrolled(length("strips"), 1, func(int) {
		weights := base("weights")
		moments := vecAt(base("moments"), field(strip, "strip_moment"))
		width := GP64()
		left, first := vecAt(base("design"), field(strip, "strip_left")), vecAt(base("design"), field(strip, "strip_first"))
		MOVL(field(strip, "strip_width"), width.As32())
		choose(width, 1, widestStrip, func(width int) {
			// Narrow strips take turns at two sets of sums, to hide the FMA's latency.
			sums := several(min(2, widestStrip/width), func() []vector { return several(width, zero) })
			eachVec(length("weights"), len(sums), []integer{weights}, func(offset, turn int) {
				weighted := apply(VMULPD, load(at(weights, offset)), at(left, 0))
				for i, sum := range sums[turn] {
					VFMADD231PD(at(first, i*vectorBytes), weighted, sum)
				}
				ADDQ(stride, left)
				ADDQ(stride, first)
			})
			for i := range width {
				total := load(at(moments, i*vectorBytes))
				for _, set := range sums {
					VADDPD(set[i], total, total)
				}
				VMOVUPD(total, at(moments, i*vectorBytes))
			}
		})
		LEAQ(field(strip, "strip__size"), strip)
	})
}

// strided addresses one of four rows that lie stride apart.
func strided(first, stride, triple integer, row int) Mem {
	return []Mem{at(first, 0), indexed(first, stride, 1), indexed(first, stride, 2), indexed(first, triple, 1)}[row]
}

func evaluate() {
	values := base("values")
	design := base("design")
	weights := base("weights")
	stride := bytesOf(number("stride"))
	triple := address(indexed(stride, stride, 2))
	squares := several(4, zero)
	unrolled(length("weights"), len(squares), func(slots int) {
		sums := several(slots, zero)
		terms := clone(design)
		coefficients := base("coefficients")
		eachVec(length("coefficients"), 1, []integer{terms, coefficients}, func(int, int) {
			coefficient := load(at(coefficients, 0))
			for slot, sum := range sums {
				VFMADD231PD(strided(terms, stride, triple, slot), coefficient, sum)
			}
		})
		for slot, sum := range sums {
			VMULPD(at(weights, slot*vectorBytes), sum, sum)
			VMOVUPD(sum, at(values, slot*vectorBytes))
			VFMADD231PD(sum, sum, squares[slot])
		}
		LEAQ(indexed(design, stride, uint8(slots)), design)
		advance(slots*vectorBytes, values, weights)
	})
	output(apply(VADDPD, fold(VADDPD, squares), pointee("sumOfSquares")), "sumOfSquares")
}

func fmaLoop() {
	const chains = 12
	half := load(constant(0.5))
	sums := several(chains, zero)
	unrolled(number("turns"), 1, func(int) {
		for _, sum := range sums {
			VFMADD213PD(half, half, sum)
		}
	})
	output(fold(VADDPD, sums), "sum")
}
