package main

import (
	"math"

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
	function("cholesky", cholesky)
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

// stack is the same place in one block of the matrix or more, which are updated together.
type stack interface {
	pointers() []integer
	loadColumn(column int) []vector
	storeColumn(values []vector, column int)
	// loadShared loads a vec that multiplies every row.
	loadShared(m Mem) vector
}

type oneBlock struct{ pointer integer }

func (b oneBlock) pointers() []integer                     { return []integer{b.pointer} }
func (b oneBlock) loadColumn(column int) []vector          { return loadColumn(b.pointer, column) }
func (b oneBlock) storeColumn(values []vector, column int) { storeColumn(values, b.pointer, column) }
func (oneBlock) loadShared(m Mem) vector                   { return load(m) }

// panel is a column of tiles, from the diagonal down.
type panel struct {
	block, pivots integer // where the diagonal's block starts, and its last tile
	width         integer // the bytes between them
	below         integer // the number of blocks under it
}

// eachPanel repeats a body until that jumps to done.
func eachPanel(body func(p panel, done LabelRef)) {
	p := panel{block: base("matrix"), pivots: GP64(), width: cleared(), below: number("blocks")}
	top, done := newLabel(), newLabel()
	Label(string(top))
	LEAQ(indexed(p.block, p.width, 1), p.pivots)
	body(p, done)
	LEAQ(at(p.pivots, tileBytes), p.block)
	advance(tileBytes, p.width)
	DECQ(p.below)
	JMP(top)
	Label(string(done))
}

// blocks returns a function that gives the starts of the panel's next blocks.
func (p panel) blocks() func(count int) []integer {
	next, step := clone(p.block), clone(p.width)
	return func(count int) (starts []integer) {
		for range count {
			starts = append(starts, clone(next))
			advance(tileBytes, step)
			ADDQ(step, next)
		}
		return starts
	}
}

// sideRows is how many rows of the last block are right-hand sides.
const sideRows = 2

// sideBlock is the last block, less its spare row.
type sideBlock struct{ oneBlock }

func (b sideBlock) loadColumn(column int) (values []vector) {
	for row := range sideRows {
		values = append(values, load(at(b.pointer, tileOffset(row, column))))
	}
	return values
}

// lastBlock returns the start of the right-hand sides.
func lastBlock() sideBlock {
	blocks := number("blocks")
	start := address(at(blocks, 1))
	IMULQ(blocks, start)
	IMUL3Q(I32(tileBytes/2), start, start)
	ADDQ(base("matrix"), start)
	return sideBlock{oneBlock{start}}
}

func cholesky() {
	eachPanel(func(p panel, done LabelRef) {
		p.factor(p.updateDiagonalAndSides(done))
		next := p.blocks()
		next(1)
		column, stored, finished := number("blocks"), newLabel(), newLabel()
		SUBQ(p.below, column)
		CMPQ(column, clone(pairsField("common")))
		JGE(stored)
		eachLeftTile(blockPlaces(column), func(sums [][]vector) {
			rows := oneBlock{next(1)[0]}
			p.finish(rows, p.subtractProductsFrom(sums, rows))
		})
		JMP(finished)
		Label(string(stored))
		unrolled(address(at(p.below, -1)), 1, func(int) {
			rows := oneBlock{next(1)[0]}
			p.finish(rows, p.subtractProducts(rows))
		})
		Label(string(finished))
		sides := lastBlock()
		p.finish(sides, p.loadTiles(sides))
	})
}

// updateDiagonalAndSides subtracts the products from a panel's first and last tiles in
// one loop, since neither has enough sums to keep the multipliers busy. It stores the
// sides and returns the diagonal. If they are one tile, it stores that and jumps to done.
func (p panel) updateDiagonalAndSides(done LabelRef) [tileSide][tileSide]vector {
	sums, sides := loadLowerHalf(p.pivots), lastBlock()
	sideSums := p.loadTiles(sides)
	SUBQ(p.width, sides.pointer)
	from := clone(p.block)
	while(from, p.pivots, func() {
		for k := range tileSide {
			column := loadColumn(from, k)
			lowerHalf(func(r, c int) { VFNMADD231PD(column[r], column[c], sums[c][r]) })
			for r := range sideRows {
				side := load(at(sides.pointer, tileOffset(r, k)))
				for c := range tileSide {
					VFNMADD231PD(side, column[c], sideSums[c][r])
				}
			}
		}
		advance(tileBytes, from, sides.pointer)
	})
	storeTiles(sides, sideSums)
	TESTQ(p.below, p.below)
	JEQ(done)
	return sums
}

func lowerHalf(do func(r, c int)) {
	for c := range tileSide {
		for r := c; r < tileSide; r++ {
			do(r, c)
		}
	}
}

func loadLowerHalf(tile integer) (values [tileSide][tileSide]vector) {
	lowerHalf(func(r, c int) { values[c][r] = load(at(tile, tileOffset(r, c))) })
	return values
}

// factor factors the diagonal's tile. Each pivot waits for one division only: the
// square roots are taken on the side.
func (p panel) factor(sums [tileSide][tileSide]vector) {
	for c := range tileSide {
		inverse := apply(VDIVPD, load(constant(1)), sums[c][c])
		for later := c + 1; later < tileSide; later++ {
			for r := later; r < tileSide; r++ {
				VFNMADD231PD(apply(VMULPD, sums[c][r], sums[c][later]), inverse, sums[later][r])
			}
		}
		// √d/d takes less time than √(1/d). The cap makes it 0 where d is infinite.
		scale := apply(VMULPD, root(apply(VMINPD, load(constant(math.MaxFloat64)), sums[c][c])), inverse)
		VMOVUPD(scale, at(p.pivots, tileOffset(c, c)))
		for r := c + 1; r < tileSide; r++ {
			VMOVUPD(apply(VMULPD, sums[c][r], scale), at(p.pivots, tileOffset(r, c)))
		}
	}
}

// loadTiles moves a stack from the start of its blocks to the panel, and loads it.
func (p panel) loadTiles(rows stack) (columns [][]vector) {
	for _, block := range rows.pointers() {
		ADDQ(p.width, block)
	}
	for c := range tileSide {
		columns = append(columns, rows.loadColumn(c))
	}
	return columns
}

// subtractProducts is like loadTiles, less the products of the tiles to their left.
func (p panel) subtractProducts(rows stack) [][]vector {
	sums := p.loadTiles(rows)
	for _, block := range rows.pointers() {
		SUBQ(p.width, block)
	}
	return p.subtractProductsFrom(sums, rows)
}

// subtractProductsFrom moves a stack from the start of its blocks to the panel, subtracting as it goes.
func (p panel) subtractProductsFrom(sums [][]vector, rows stack) [][]vector {
	columns := clone(p.block)
	while(columns, p.pivots, func() {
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
		advance(tileBytes, rows.pointers()...)
	})
	return sums
}

// finish solves a stack's tiles against the factored diagonal, and stores them.
func (p panel) finish(rows stack, sums [][]vector) {
	solveTile(p.pivots, sums, rows.loadShared)
	storeTiles(rows, sums)
}

func storeTiles(rows stack, columns [][]vector) {
	for c, column := range columns {
		rows.storeColumn(column, c)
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
		solveTile(matrix, unknowns, oneBlock{}.loadShared)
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
