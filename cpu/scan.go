package cpu

import (
	"math"
	"math/bits"
)

// This file has the plain twins of the float32 loops of the search. A slice
// that is only read holds a whole number of vectors, and one that is written
// has room for a vector more.

// vectorRows is the number of float32 values in a vector.
const vectorRows = 8

// probe is a point, and a bound on squared distances from it.
type probe struct {
	point     []float32
	manhattan int
	within    float32
}

// nearBoxesGo finds the squared distance to each of a node's boxes, and
// returns a bit for each that is within the bound.
func nearBoxesGo(p *probe, boxes []float32, gaps *[fanOut]float32) (near uint) {
	*gaps = [fanOut]float32{}
	for axis, coordinate := range p.point {
		edges := (*[2 * fanOut]float32)(boxes[axis*2*fanOut:])
		for i := range gaps {
			gap := positive(edges[i]-coordinate) + positive(coordinate-edges[fanOut+i])
			if axis >= p.manhattan {
				gap *= gap
			}
			gaps[i] += gap
			if axis == p.manhattan-1 {
				gaps[i] *= gaps[i]
			}
		}
	}
	for i, gap := range gaps {
		near |= uint(count(gap <= p.within)) << i
	}
	return near
}

// scanLeavesGo lists the places within the bound in those of a node's leaves
// that have a bit, and returns their number.
func scanLeavesGo(p *probe, points []float32, leaves uint, first int, squares []float32, places []int32) (found int) {
	for ; leaves != 0; leaves &= leaves - 1 {
		leaf := bits.TrailingZeros(leaves)
		var sums [leafRows]float32
		for axis, coordinate := range p.point {
			values := (*[leafRows]float32)(points[(leaf*len(p.point)+axis)*leafRows:])
			if axis >= p.manhattan {
				for i, value := range values {
					sums[i] += (value - coordinate) * (value - coordinate)
				}
				continue
			}
			for i, value := range values {
				sums[i] += abs32(value - coordinate)
				if axis == p.manhattan-1 {
					sums[i] *= sums[i]
				}
			}
		}
		for i, sum := range &sums {
			squares[found] = sum
			places[found] = int32(first + leaf*leafRows + i)
			found += count(sum <= p.within)
		}
	}
	return found
}

// laneScan is four points with their bounds, and how far a node's rows are from them.
type laneScan struct {
	points []float32 // for each axis, a coordinate a lane
	bounds [lanes]float32
	// For each leaf, squares has leafRows for one lane after another, and near
	// has a bit for each of those that is within its bound.
	squares [fanOut][lanes * leafRows]float32
	near    [fanOut]uint64
}

// scanForLanesGo measures the first leaves of a node, with no Manhattan axes. It
// returns 0 if no row is within a bound.
func scanForLanesGo(s *laneScan, points []float32, leaves int) (found uint64) {
	dims := len(s.points) / lanes
	for leaf := range leaves {
		s.squares[leaf] = [lanes * leafRows]float32{}
		s.near[leaf] = 0
		for lane, bound := range s.bounds {
			sums := (*[leafRows]float32)(s.squares[leaf][lane*leafRows:])
			for axis := range dims {
				coordinate := s.points[axis*lanes+lane]
				for i, value := range (*[leafRows]float32)(points[(leaf*dims+axis)*leafRows:]) {
					sums[i] += (value - coordinate) * (value - coordinate)
				}
			}
			for i, sum := range sums {
				s.near[leaf] |= uint64(count(sum <= bound)) << (lane*leafRows + i)
			}
		}
		found |= s.near[leaf]
	}
	return found
}

// extentGo returns the smallest and the largest value, ignoring NaN.
func extentGo(values []float32) (low, high float32) {
	low, high = infinity32, -infinity32
	for _, value := range values {
		if value < low {
			low = value
		}
		if value > high {
			high = value
		}
	}
	return low, high
}

// partitionGo counts the values at or below a pivot, and returns the nearest
// value on each side. No value is negative, and NaN counts as the largest.
func partitionGo(values []float32, pivot float32) (within int, below, above float32) {
	limit := math.Float32bits(pivot)
	largest := uint32(0)
	smallest := ^uint32(0)
	for _, value := range values {
		raw := math.Float32bits(value)
		inside := count(raw <= limit)
		within += inside
		largest, smallest = max(largest, raw&-uint32(inside)), min(smallest, raw|-uint32(inside))
	}
	return within, math.Float32frombits(largest), math.Float32frombits(smallest)
}

// keepWithinGo moves the squares within a bound to the front, with their rows,
// and returns their number.
func keepWithinGo(squares []float32, rows []int32, bound float32) (kept int) {
	for i, square := range squares {
		squares[kept], rows[kept] = square, rows[i]
		kept += count(square <= bound)
	}
	return kept
}

// bracketGo finds each candidate's lower and upper measure from a region; see
// region. Columns has, stride apart, the rows, their costs and each axis.
func bracketGo(sides []side, columns []float32, stride int, lower, upper []float32) {
	upper = upper[:len(lower)]
	copy(lower, columns[costColumn*stride:])
	copy(upper, lower)
	for axis, s := range sides {
		for i, value := range columns[(firstAxisColumn+axis)*stride:][:len(lower)] {
			square, margin := (value-s.centre)*(value-s.centre), s.width*abs32(value-s.anchor)
			lower[i] += square - margin
			upper[i] += square + margin
		}
	}
}

// filterGo copies the entries whose key is within a bound, in each of some
// columns that lie stride apart, and returns their number.
func filterGo(to, from []float32, columns, stride int, keys []float32, bound float32) (kept int) {
	for column := range columns {
		kept = 0
		target, source := to[column*stride:], from[column*stride:][:len(keys)]
		for i, key := range keys {
			target[kept] = source[i]
			kept += count(key <= bound)
		}
	}
	return kept
}

// prefetchGo would start to load some memory, which plain Go cannot do.
func prefetchGo(first *byte, size int) {}

func positive(value float32) float32 {
	raw := math.Float32bits(value)
	return math.Float32frombits(raw &^ uint32(int32(raw)>>31))
}
