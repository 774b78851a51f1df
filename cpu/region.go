package cpu

import (
	"math"
	"math/bits"
)

// region is a box of queries, from which candidates are measured all at once.
//
// For any anchor r, the squared distance from a query q in the box to a row p
// is |p − c|² − 2(q − c)·(p − r) plus a part that is the same for all rows,
// where c is the centre. So rows rank as something between the lower and upper
// measures |p − c|² ∓ Σ width·|p − r|, and a row whose lower measure exceeds
// the k-th upper one is in no window. An anchor among the rows keeps the two
// close even where the box is far from them.
type region struct {
	sides []side
	slack slack
	// radius is half the diagonal; anchorDistance is the anchor's distance from the centre.
	radius, anchorDistance float64
}

type side struct{ centre, width, anchor float32 }

// cover sets the region to a box, given as its lower then its upper corner.
func (r *region) cover(box []float32, f *frame) {
	r.sides = resized(r.sides, f.dims)
	var size, square float64
	for axis := range r.sides {
		low, high := box[axis], box[f.dims+axis]
		centre := (low + high) / 2
		width := 2 * larger(high-centre, centre-low)
		r.sides[axis] = side{centre, width, centre}
		size += float64(abs32(centre) + width)
		square += float64(width) * float64(width)
	}
	r.slack = f.slackAt(size)
	r.radius = math.Sqrt(square) / 2
	r.anchorDistance = 0
}

// anchorIn moves the anchor to the point of a box that is nearest the centre.
func (r *region) anchorIn(box []float32) {
	var square float64
	for axis := range r.sides {
		s := &r.sides[axis]
		s.anchor = smaller(larger(s.centre, box[axis]), box[len(r.sides)+axis])
		square += float64(s.anchor-s.centre) * float64(s.anchor-s.centre)
	}
	r.anchorDistance = math.Sqrt(square)
}

// limit returns the largest lower measure that a row within reach of any query
// can have, given the k-th upper one. If k is 0 the anchor must be the centre.
func (r *region) limit(reach reach, kth float64) float64 {
	farthestKth := 0.0
	if reach.k > 0 {
		farthestKth = kth + r.radius*(r.radius+2*r.anchorDistance)
	}
	widened := r.slack.widen(reach, farthestKth, 0)
	size := math.Sqrt(widened) + 2*r.radius + r.anchorDistance
	if limit := kth + (widened - farthestKth) + 4*r.slack.relative*size*size; limit < saturated {
		return limit
	}
	return math.Inf(1)
}

// shift is what makes every lower measure positive, as a finder needs.
func (r *region) shift() (total float64) {
	for _, s := range r.sides {
		total += float64(s.width) * float64(s.width/4+abs32(s.anchor-s.centre))
	}
	return total
}

// least returns one axis's least share of the shifted lower measure between two
// coordinates. It is the lower of two parabolas, one at each edge of the box.
func (s side) least(low, high float32) float32 {
	low, high = low-s.centre, high-s.centre
	half, tilt := s.width/2, 2*s.width*(s.anchor-s.centre)
	left, right := positive(low+half)+positive(-half-high), positive(low-half)+positive(half-high)
	return smaller(left*left+positive(-tilt), right*right+positive(tilt))
}

// nearBoxes is like the function of that name, for the shifted lower measure.
func (r *region) nearBoxes(within float32, boxes []float32, gaps *[fanOut]float32) (near uint) {
	for i := range gaps {
		gaps[i] = 0
		for axis, s := range r.sides {
			gaps[i] += s.least(boxes[axis*2*fanOut+i], boxes[(axis*2+1)*fanOut+i])
		}
		near |= uint(count(gaps[i] <= within)) << i
	}
	return near
}

// scanLeaves lists every place in the given leaves, with a measure of 0: it is
// quicker to filter them afterwards.
func (r *region) scanLeaves(leaves uint, first, end int, squares []float32, places []int32) (found int) {
	for ; leaves != 0; leaves &= leaves - 1 {
		start := first + bits.TrailingZeros(leaves)*leafRows
		for place := start; place < min(start+leafRows, end); place++ {
			squares[found] = 0
			places[found] = int32(place)
			found++
		}
	}
	return found
}

// smaller and larger skip the care that min and max take over NaN and −0.
func smaller(a, b float32) float32 { return [2]float32{a, b}[count(b < a)] }
func larger(a, b float32) float32  { return [2]float32{a, b}[count(b > a)] }
