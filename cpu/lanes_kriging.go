package cpu

import (
	"math"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// This file has the plain twins of the loops that build kriging's matrix.

// largestDecay caps √(2ν)·D. A correlation is below 1e-48 by then, and the cap
// keeps products of correlations from becoming subnormal, which is slow.
const largestDecay = 120

// correlateGo sets values to a kernels.Correlation, whose Rate is given, at the
// roots of squares. The two may be one slice. NaN counts as infinitely far.
func correlateGo(values, squares []vec, correlation int, rate float64) {
	var linear, quadratic float64
	if kernels.Correlation(correlation) >= kernels.Matern32 {
		linear = 1
	}
	if kernels.Correlation(correlation) == kernels.Matern52 {
		quadratic = 1.0 / 3
	}
	values = values[:len(squares)]
	for i := range squares {
		for lane := range lanes {
			x := rate * math.Sqrt(squares[i][lane])
			if !(x < largestDecay) {
				x = largestDecay
			}
			values[i][lane] = (1 + x*(linear+x*quadratic)) * exponential(-x/octaveStep)
		}
	}
}

// gatherScaledGo sets, for one column after another, each slot's scaled offset.
func gatherScaledGo(offsets []vec, rows []int32, shared bool, scaledColumns []scaledColumn) {
	size := slots{rows, shared}.len()
	for r := range scaledColumns {
		column := scaledColumns[r].column
		origin := scaledColumns[r].origin.get()
		scale := scaledColumns[r].scale.get()
		for slot := range size {
			offsets[r*size+slot].set(fetch(column, rows, shared, slot).minus(origin).times(scale))
		}
	}
}

// pairSquaresGo fills the first blocks of a matrix with the slots' squared
// distances from each other. Points has one column of blocks·tileSide slots for
// each axis, and then one of codes for each cost, which is added where they differ.
func pairSquaresGo(matrix []tile, blocks int, points []vec, axes int, costs []float64) {
	size := blocks * tileSide
	for i := range size {
		for j := range (i/tileSide + 1) * tileSide {
			var sum four
			for a := range axes {
				d := points[a*size+i].get().minus(points[a*size+j].get())
				sum = sum.plus(d.times(d))
			}
			for c, cost := range costs {
				a, b := &points[(axes+c)*size+i], &points[(axes+c)*size+j]
				sum = sum.plus(fromBits(
					bitsIf(cost, a[0] != b[0]), bitsIf(cost, a[1] != b[1]), bitsIf(cost, a[2] != b[2]), bitsIf(cost, a[3] != b[3])))
			}
			entry(matrix, i, j).set(sum)
		}
	}
}

// storeSymmetricGo sets four columns and the same four rows, from first on, in a
// square table whose rows lie stride apart. len(columns) is a multiple of four.
func storeSymmetricGo(table []float64, stride, first int, columns []vec) {
	for i := range columns {
		for lane, value := range &columns[i] {
			table[i*stride+first+lane] = value
			table[(first+lane)*stride+i] = value
		}
	}
}

// splitCommonGo sorts shared slots by the lanes whose edge they are within. It
// copies those within all to members, with their rows once and once a lane, and
// lists the slots within some. Each output needs room for two slots more.
func splitCommonGo(
	members []vec, laneRows, commonRows, partial []int32, squares []vec, rows []int32, edge *vec,
) (common, partials int) {
	for i := range squares {
		s, row := &squares[i], rows[i]
		inside := count(s[0] <= edge[0]) + count(s[1] <= edge[1]) + count(s[2] <= edge[2]) + count(s[3] <= edge[3])
		members[common] = *s
		commonRows[common] = row
		fillLanes(laneRows[common*lanes:], row)
		partial[partials] = int32(i)
		common += count(inside == lanes)
		partials += count(uint(inside-1) < lanes-1)
	}
	return common, partials
}

// tabledPairs says where a matrix's entries lie in a symmetric table.
type tabledPairs struct {
	values []float64
	stride int // between its rows
	// places has each slot's row of the table, for each lane. In the first common
	// blocks, the first lane's stands for all.
	places []int32
	common int
}

func (p *tabledPairs) blocks() int { return len(p.places) / (lanes * tileSide) }

func (p *tabledPairs) placesOf(slot int) (a, b, c, d int) {
	at := (*[lanes]int32)(p.places[slot*lanes:])
	if slot < p.common*tileSide {
		return int(at[0]), int(at[0]), int(at[0]), int(at[0])
	}
	return int(at[0]), int(at[1]), int(at[2]), int(at[3])
}

// copyColumn fills a column of tiles, in the blocks from first to before end.
func (p *tabledPairs) copyColumn(matrix []tile, column, first, end int) {
	for j := range tileSide {
		a, b, c, d := p.placesOf(column*tileSide + j)
		inA, inB, inC, inD := p.values[a*p.stride:], p.values[b*p.stride:], p.values[c*p.stride:], p.values[d*p.stride:]
		for block := first; block < end; block++ {
			to := &matrix[firstTile(block)+column][j]
			for i := range to {
				a, b, c, d := p.placesOf(block*tileSide + i)
				to[i].set(four{inA[a], inB[b], inC[c], inD[d]})
			}
		}
	}
}

// copyLeftPairsGo fills the tiles under the diagonal in the common blocks' columns.
func copyLeftPairsGo(matrix []tile, pairs *tabledPairs) {
	for column := range pairs.common {
		pairs.copyColumn(matrix, column, column+1, pairs.blocks())
	}
}

// copyOtherPairsGo fills the tiles that copyLeftPairs does not. Only their entries
// under the matrix's diagonal count, and the assembly writes no others.
func copyOtherPairsGo(matrix []tile, pairs *tabledPairs) {
	for column := range pairs.common {
		pairs.copyColumn(matrix, column, column, column+1)
	}
	for column := pairs.common; column < pairs.blocks(); column++ {
		pairs.copyColumn(matrix, column, column, pairs.blocks())
	}
}

// nuggetTaper is what a member's nugget depends on besides its weight and D².
type nuggetTaper struct {
	// nugget is max(τ², floor), and unexplained is 1 − ρ(h).
	nugget, unexplained vec
	// nearest is D_min², and inverseRange is 1/(h² − D_min²).
	nearest, inverseRange vec
}

// setDiagonalGo sets a matrix's diagonal, for members whose own nugget is n, to
//
//	1 + n + (n + 1 − ρ(h))·(u/(1 − u))²,  u = ((D² − D_min²)/(h² − D_min²))³
//
// and to infinity for a negligible weight, which drops that slot.
func setDiagonalGo(matrix []tile, squares, weights []vec, t *nuggetTaper) {
	for i := range squares {
		diagonal := entry(matrix, i, i)
		for lane, weight := range weights[i] {
			diagonal[lane] = math.Inf(1)
			if weight > solver.NegligibleWeight {
				share := (squares[i][lane] - t.nearest[lane]) * t.inverseRange[lane]
				u := share * share * share
				odds := u / (1 - u)
				nugget := max(t.nugget[lane]/weight, solver.NuggetFloor)
				diagonal[lane] = 1 + nugget + (nugget+t.unexplained[lane])*odds*odds
			}
		}
	}
}
