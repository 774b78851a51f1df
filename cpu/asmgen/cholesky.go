package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The shape of the engine's tile.
const (
	tileSide        = 3
	tileColumnBytes = tileSide * vectorBytes
	tileBytes       = tileSide * tileColumnBytes
)

func choleskyFunctions() {
	function("cholesky", func() { choleskyBy(1) })
	function("solveLower", solveLower)
	function("solveUpper", solveUpper)
}

func tileOffset(row, column int) int { return column*tileColumnBytes + row*vectorBytes }

func loadColumn(pointer integer, column int) (values []vector) {
	for row := range tileSide {
		values = append(values, load(at(pointer, tileOffset(row, column))))
	}
	return values
}

func storeColumn(values []vector, pointer integer, column int) {
	for row, value := range values {
		VMOVUPD(value, at(pointer, tileOffset(row, column)))
	}
}

// choleskyBy updates the tiles of so many blocks at once, while enough are left.
func choleskyBy(stacked ...int) {
	// width is the bytes of a block's tiles left of the column being done.
	block := base("matrix")
	width := cleared()
	left := number("blocks")
	top, done := newLabel(), newLabel()
	Label(string(top))
	pivots := address(indexed(block, width, 1))
	factorPivots(block, pivots, left, done)

	below, step := address(at(pivots, tileBytes)), address(at(width, tileBytes))
	inSteps(left, stacked, func(blocks int) {
		var rows stack
		for range blocks {
			rows = append(rows, clone(below))
			advance(tileBytes, step)
			ADDQ(step, below)
		}
		updateTiles(rows, block, pivots)
	})
	LEAQ(at(pivots, tileBytes), block)
	advance(tileBytes, width)
	DECQ(left)
	JMP(top)
	Label(string(done))
}

// factorPivots updates a tile on the diagonal. If no blocks are left it jumps to
// done, and otherwise factors the tile. Each pivot waits for one division only:
// the square roots are taken on the side.
func factorPivots(block, pivots, left integer, done LabelRef) {
	var sums [tileSide][tileSide]vector
	lowerHalf := func(do func(r, c int)) {
		for c := range tileSide {
			for r := c; r < tileSide; r++ {
				do(r, c)
			}
		}
	}
	lowerHalf(func(r, c int) { sums[c][r] = load(at(pivots, tileOffset(r, c))) })
	from := clone(block)
	while(from, pivots, func() {
		for k := range tileSide {
			column := loadColumn(from, k)
			lowerHalf(func(r, c int) { VFNMADD231PD(column[r], column[c], sums[c][r]) })
		}
		advance(tileBytes, from)
	})
	more := newLabel()
	TESTQ(left, left)
	JNE(more)
	lowerHalf(func(r, c int) { VMOVUPD(sums[c][r], at(pivots, tileOffset(r, c))) })
	JMP(done)
	Label(string(more))
	for c := range tileSide {
		inverse := apply(VDIVPD, load(constant(1)), sums[c][c])
		for later := c + 1; later < tileSide; later++ {
			for r := later; r < tileSide; r++ {
				VFNMADD231PD(apply(VMULPD, sums[c][r], sums[c][later]), inverse, sums[later][r])
			}
		}
		scale := root(inverse)
		VMOVUPD(scale, at(pivots, tileOffset(c, c)))
		for r := c + 1; r < tileSide; r++ {
			VMOVUPD(apply(VMULPD, sums[c][r], scale), at(pivots, tileOffset(r, c)))
		}
	}
}

// updateTiles finishes the tiles below some pivots. It moves rows from the start
// of their blocks up to them.
func updateTiles(rows stack, columns, pivots integer) {
	width := clone(pivots)
	SUBQ(columns, width)
	for _, block := range rows {
		ADDQ(width, block)
	}
	var sums [][]vector
	for c := range tileSide {
		sums = append(sums, rows.loadColumn(c))
	}
	for _, block := range rows {
		SUBQ(width, block)
	}
	columns = clone(columns)
	while(columns, pivots, func() {
		for k := range tileSide {
			column := rows.loadColumn(k)
			for c := range tileSide {
				factor := rows.loadShared(at(columns, tileOffset(c, k)))
				for r := range column {
					VFNMADD231PD(column[r], factor, sums[c][r])
				}
			}
		}
		advance(tileBytes, columns)
		advance(tileBytes, rows...)
	})
	solveTile(pivots, sums, rows.loadShared)
	for c := range tileSide {
		rows.storeColumn(sums[c], c)
	}
}

// solveTile applies the inverse of a tile on L's diagonal. Each unknown is a
// list of vectors, one for each right-hand side.
func solveTile(pivots integer, unknowns [][]vector, load func(Mem) vector) {
	for c, known := range unknowns {
		scale := load(at(pivots, tileOffset(c, c)))
		for _, value := range known {
			VMULPD(scale, value, value)
		}
		for later := c + 1; later < tileSide; later++ {
			factor := load(at(pivots, tileOffset(later, c)))
			for side, value := range known {
				VFNMADD231PD(factor, value, unknowns[later][side])
			}
		}
	}
}

func solveLower() {
	matrix, own := base("matrix"), base("x")
	end := address(indexed(own, bytesOf(length("x")), 1))
	while(own, end, func() {
		// Each column of a tile has its own sums, so that they overlap.
		sums := [][]vector{loadColumn(own, 0), several(tileSide, zero), several(tileSide, zero)}
		known := base("x")
		while(known, own, func() {
			for k, value := range loadColumn(known, 0) {
				for r, sum := range sums[k] {
					VFNMADD231PD(at(matrix, tileOffset(r, k)), value, sum)
				}
			}
			advance(tileBytes, matrix)
			advance(tileColumnBytes, known)
		})
		var unknowns [][]vector
		for r := range tileSide {
			unknowns = append(unknowns, []vector{fold(VADDPD, []vector{sums[0][r], sums[1][r], sums[2][r]})})
		}
		solveTile(matrix, unknowns, stack{matrix}.loadShared)
		storeColumn(sums[0], own, 0)
		advance(tileBytes, matrix)
		advance(tileColumnBytes, own)
	})
}

// solveUpper reads the tiles from the last to the first.
func solveUpper() {
	matrix, first := base("matrix"), base("x")
	own := clone(first)
	step := cleared()
	end := address(indexed(first, bytesOf(length("x")), 1))
	while(own, end, func() {
		advance(tileBytes, step)
		ADDQ(step, matrix)
		advance(tileColumnBytes, own)
	})
	while(first, own, func() {
		advance(-tileBytes, matrix)
		advance(-tileColumnBytes, own)
		known := loadColumn(own, 0)
		for r := tileSide - 1; r >= 0; r-- {
			VMULPD(at(matrix, tileOffset(r, r)), known[r], known[r])
			for c := range r {
				VFNMADD231PD(at(matrix, tileOffset(r, c)), known[r], known[c])
			}
		}
		storeColumn(known, own, 0)
		rest := clone(own)
		while(first, rest, func() {
			advance(-tileBytes, matrix)
			advance(-tileColumnBytes, rest)
			values := loadColumn(rest, 0)
			for c, value := range values {
				for r := tileSide - 1; r >= 0; r-- {
					VFNMADD231PD(at(matrix, tileOffset(r, c)), known[r], value)
				}
			}
			storeColumn(values, rest, 0)
		})
	})
}
