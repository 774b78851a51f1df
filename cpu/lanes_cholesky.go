package cpu

import "unsafe"

// This file has the plain twins of the loops that factor and solve kriging's matrix.

// tileSide makes a tile's nine sums and six operands fit in the vector registers.
const tileSide = 3

// tile is a square piece of a matrix, by column and then row. A matrix is its
// lower triangle of tiles, one block of tileSide rows after another, so that the
// product of two blocks reads both in order.
type tile [tileSide][tileSide]vec

// firstTile returns where a block starts, which is the number of tiles before it.
func firstTile(block int) int { return block * (block + 1) / 2 }

func entry(matrix []tile, row, column int) *vec {
	return &matrix[firstTile(row/tileSide)+column/tileSide][column%tileSide][row%tileSide]
}

// vecsOf returns the memory of some tiles.
func vecsOf(tiles []tile) []vec {
	return unsafe.Slice((*vec)(unsafe.Pointer(unsafe.SliceData(tiles))), len(tiles)*tileSide*tileSide)
}

// choleskyGo replaces the first blocks of a matrix by L, where K = LLᵀ, with one
// over L's diagonal in its place. It works a column of tiles at a time, looking
// left (Golub and Van Loan 2013, section 4.2.9). An infinite diagonal entry gives
// a column of zeros, which drops its slot.
//
// One more block holds two right-hand sides B as rows. They become L⁻¹B, and BᵀK⁻¹B
// is subtracted from the lower half of that block's last tile. Its third row is scratch.
//
// The tiles of copyLeftPairs are read from their table, which the assembly does
// as it comes to them: the matrix is larger than many a first-level cache.
func choleskyGo(matrix []tile, blocks int, pairs *tabledPairs) {
	copyLeftPairsGo(matrix, pairs)
	clearSpareSide(matrix, blocks)
	for j := 0; ; j++ {
		left, pivots := matrix[firstTile(j):][:j], &matrix[firstTile(j)+j]
		subtractProduct(pivots, left, left)
		if j == blocks {
			return
		}
		for c := range tileSide {
			pivots[c][c].set(ones.get().over(pivots[c][c].get().root()))
			for r := c + 1; r < tileSide; r++ {
				pivots[c][r].set(pivots[c][r].get().times(pivots[c][c].get()))
				for later := c + 1; later <= r; later++ {
					pivots[later][r].set(pivots[later][r].get().minus(pivots[c][r].get().times(pivots[c][later].get())))
				}
			}
		}
		for i := j + 1; i <= blocks; i++ {
			block := matrix[firstTile(i):]
			t := &block[j]
			subtractProduct(t, block[:j], left)
			for r := range tileSide {
				a, b, c := solveTile(pivots, t[0][r].get(), t[1][r].get(), t[2][r].get())
				t[0][r].set(a)
				t[1][r].set(b)
				t[2][r].set(c)
			}
		}
	}
}

// clearSpareSide serves a loop that solves whole tiles, in which leftovers could become subnormal and slow.
func clearSpareSide(matrix []tile, blocks int) {
	sides := vecsOf(matrix[firstTile(blocks):][:blocks])
	for i := spareSide; i < len(sides); i += tileSide {
		sides[i] = vec{}
	}
}

// subtractProduct takes rows·columnsᵀ from a tile, one lane at a time so that
// the sums stay in scalar registers.
func subtractProduct(t *tile, rows, columns []tile) {
	left, right := vecsOf(rows), vecsOf(columns)
	for lane := range uint(lanes) {
		s00, s01, s02 := t[0][0][lane], t[0][1][lane], t[0][2][lane]
		s10, s11, s12 := t[1][0][lane], t[1][1][lane], t[1][2][lane]
		s20, s21, s22 := t[2][0][lane], t[2][1][lane], t[2][2][lane]
		for k := 0; k+tileSide <= len(left); k += tileSide {
			r, c := (*[tileSide]vec)(left[k:]), (*[tileSide]vec)(right[k:])
			r0, r1, r2 := r[0][lane], r[1][lane], r[2][lane]
			s00, s01, s02 = s00-r0*c[0][lane], s01-r1*c[0][lane], s02-r2*c[0][lane]
			s10, s11, s12 = s10-r0*c[1][lane], s11-r1*c[1][lane], s12-r2*c[1][lane]
			s20, s21, s22 = s20-r0*c[2][lane], s21-r1*c[2][lane], s22-r2*c[2][lane]
		}
		t[0][0][lane], t[0][1][lane], t[0][2][lane] = s00, s01, s02
		t[1][0][lane], t[1][1][lane], t[1][2][lane] = s10, s11, s12
		t[2][0][lane], t[2][1][lane], t[2][2][lane] = s20, s21, s22
	}
}

// solveTile returns L⁻¹(a, b, c) for a tile on L's diagonal.
func solveTile(l *tile, a, b, c four) (_, _, _ four) {
	a = a.times(l[0][0].get())
	b = b.minus(a.times(l[0][1].get())).times(l[1][1].get())
	c = c.minus(a.times(l[0][2].get())).minus(b.times(l[1][2].get())).times(l[2][2].get())
	return a, b, c
}

// solveLowerGo replaces x, of whole blocks, by L⁻¹x.
func solveLowerGo(matrix []tile, x []vec) {
	for i := range len(x) / tileSide {
		block, own := matrix[firstTile(i):], x[i*tileSide:]
		a, b, c := own[0].get(), own[1].get(), own[2].get()
		for k := range i * tileSide {
			column := &block[k/tileSide][k%tileSide]
			known := x[k].get()
			a = a.minus(column[0].get().times(known))
			b = b.minus(column[1].get().times(known))
			c = c.minus(column[2].get().times(known))
		}
		a, b, c = solveTile(&block[i], a, b, c)
		own[0].set(a)
		own[1].set(b)
		own[2].set(c)
	}
}

// solveUpperGo replaces x, of whole blocks, by L⁻ᵀx.
func solveUpperGo(matrix []tile, x []vec) {
	for i := len(x)/tileSide - 1; i >= 0; i-- {
		block, own := matrix[firstTile(i):], x[i*tileSide:]
		l := &block[i]
		c := own[2].get().times(l[2][2].get())
		b := own[1].get().minus(c.times(l[1][2].get())).times(l[1][1].get())
		a := own[0].get().minus(c.times(l[0][2].get())).minus(b.times(l[0][1].get())).times(l[0][0].get())
		own[0].set(a)
		own[1].set(b)
		own[2].set(c)
		for k := range i * tileSide {
			column := &block[k/tileSide][k%tileSide]
			x[k].set(x[k].get().minus(column[0].get().times(a)).minus(column[1].get().times(b)).minus(column[2].get().times(c)))
		}
	}
}
