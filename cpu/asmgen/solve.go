package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const blockRows = 4

func solveFunctions() {
	function("factorise", factorise)
	function("substitute", substitute)
}

// factorise does a column at a time, in blocks of rows from the diagonal down.
// Offsets count bytes in the factor; in the entries they are an eighth of that.
func factorise() {
	system := number("s")
	stride := bytesOf(clone(field(system, "system_diagonal").Offset(sliceLength)))
	triple := address(indexed(stride, stride, 2))
	column := cleared()
	pivotRow := cleared()
	unitRow := GP64()
	MOVQ(field(system, "system_diagonal").Offset(sliceLength), unitRow)
	IMULQ(stride, unitRow)
	one := load(constant(1))
	tolerance := YMM()
	kept := zero()
	corner := zero()
	intercept := zero()
	VBROADCASTSD(field(system, "system_tolerance"), tolerance)
	pointInto := func(slice string, offset integer) integer {
		pointer := clone(offset)
		ADDQ(field(system, slice), pointer)
		return pointer
	}

	while(column, stride, func() {
		row := clone(pivotRow)
		inverse := YMM()
		keep := YMM()
		block := func(hasPivot bool) {
			var rests []vector
			entry := address(indexed(row, column, 1))
			for range blockRows {
				index := clone(entry)
				SHRQ(U8(vectorShift-2), index)
				ADDQ(field(system, "system_entries"), index)
				MOVL(at(index, 0), index.As32())
				rests = append(rests, load(at(pointInto("system_moments", bytesOf(index)), 0)))
				ADDQ(stride, entry)
			}
			diagonal := YMM()
			if hasPivot {
				VMOVUPD(at(pointInto("system_diagonal", column), 0), diagonal)
				VMOVUPD(diagonal, rests[0])
			}
			rows, done := pointInto("system_factor", row), pointInto("system_factor", pivotRow)
			while(done, address(indexed(done, column, 1)), func() {
				multiplier := load(at(done, 0))
				for i, rest := range rests {
					VFNMADD231PD(strided(rows, stride, triple, i), multiplier, rest)
				}
				advance(vectorBytes, rows, done)
			})
			if hasPivot {
				VCMPPD(greater, apply(VMULPD, diagonal, tolerance), rests[0], keep)
				VDIVPD(root(rests[0]), one, inverse)
				VMOVUPD(apply(VANDPD, inverse, keep), at(pointInto("system_inverses", column), 0))
				VADDPD(apply(VANDPD, one, keep), kept, kept)
			}
			for i, rest := range rests {
				VMOVUPD(apply(VANDPD, apply(VMULPD, rest, inverse), keep), strided(rows, stride, triple, i))
			}
			LEAQ(indexed(row, stride, blockRows), row)
		}
		block(true)
		while(row, address(indexed(unitRow, stride, 2)), func() { block(false) })

		unit := pointInto("system_factor", address(indexed(unitRow, column, 1)))
		z := load(at(unit, 0))
		VFMADD231PD(z, z, corner)
		VFMADD231PD(indexed(unit, stride, 1), z, intercept)
		ADDQ(stride, pivotRow)
		advance(vectorBytes, column)
	})
	VMOVUPD(kept, field(system, "system_kept"))
	VMOVUPD(corner, field(system, "system_corner"))
	VMOVUPD(intercept, field(system, "system_intercept"))
}

// substitute finishes one unknown at a time, and takes it out of the others.
func substitute() {
	system, x, stride := number("s"), base("x"), bytesOf(length("x"))
	inverses := clone(field(system, "system_inverses"))
	row := clone(field(system, "system_factor"))
	term := cleared()
	finish := func() vector {
		inverse := load(indexed(inverses, term, 1))
		value := apply(VANDPD, apply(VMULPD, inverse, indexed(x, term, 1)), compare(inverse, greater, constant(0)))
		VMOVUPD(value, indexed(x, term, 1))
		return value
	}
	eliminate := func(value vector, entry Mem, other integer) {
		rest := load(indexed(x, other, 1))
		VFNMADD231PD(entry, value, rest)
		VMOVUPD(rest, indexed(x, other, 1))
		advance(vectorBytes, other)
	}
	while(term, stride, func() {
		value := finish()
		entry := address(indexed(row, term, 1))
		other := address(at(term, vectorBytes))
		while(other, stride, func() {
			ADDQ(stride, entry)
			eliminate(value, at(entry, 0), other)
		})
		ADDQ(stride, row)
		advance(vectorBytes, term)
	})
	while(cleared(), term, func() {
		SUBQ(stride, row)
		advance(-vectorBytes, term)
		value := finish()
		other := cleared()
		while(other, term, func() { eliminate(value, indexed(row, other, 1), other) })
	})
}
