//go:build cuda

package cuda

import (
	"math"
	"slices"
)

// key has a row in its lower half, and in its upper half the leading bits of the
// value to split on. Rounding can only blur a split: boxes come from the values.
type key uint64

func (k key) row() int32 { return int32(k) }

// with returns the row's key for an offset from some other row of the node.
func (k key) with(offset float64) key {
	const upperHalf, sign = 0xffffffff << 32, 1 << 63
	bits := math.Float64bits(offset)
	rising := bits ^ (uint64(int64(bits)>>63) | sign)
	return key(rising&upperHalf) | k&^upperHalf
}

// spread is how far some rows lie apart along a dimension.
type spread struct {
	*dimension
	distance, low, high float64
}

// widest returns the widest spread among the axes or among the codes, judging by
// every step-th row. It has no dimension if the rows do not spread.
func widest(keys []key, dimensions []dimension, codes bool, step int) (best spread) {
	for i := range dimensions {
		d := &dimensions[i]
		if d.codes != codes {
			continue
		}
		low, high := d.bounds(keys, step)
		distance := d.scale
		if !codes {
			distance *= high - low
		}
		if high > low && distance > best.distance {
			best = spread{d, distance, low, high}
		}
	}
	return best
}

// setKeys chooses how to split the rows, and reports whether anything can.
func setKeys(keys []key, dimensions []dimension) bool {
	const smallestSample, largestSample = 8, 64
	sample := min(smallestSample+len(keys)/8, largestSample)
	middle := keys[len(keys)/2].row()
	for _, step := range [...]int{len(keys)/sample | 1, 1} {
		axis, codes := widest(keys, dimensions, false, step), widest(keys, dimensions, true, step)
		switch {
		case codes.distance > axis.distance:
			for i, k := range keys {
				offset := codes.values[k.row()] - codes.values[middle]
				if axis.dimension != nil { // a code that straddles the median is split in space
					offset += min(max((axis.values[k.row()]-axis.low)/(axis.high-axis.low), 0), 1) / 2
				}
				keys[i] = k.with(offset)
			}
			return true
		case axis.dimension != nil:
			values := axis.values
			origin := values[middle]
			for i, k := range keys {
				keys[i] = k.with(values[k.row()] - origin)
			}
			return true
		}
	}
	return false
}

// partition moves the `count` least keys to the front. Pivots come from a fixed
// pseudo-random sequence, so no order of rows is slow and the tree is repeatable.
func partition(keys []key, count int) {
	random := generator(len(keys))
	for count > 0 && count < len(keys) {
		pivot := random.pivot(keys, count)
		below := moveBelow(keys, pivot)
		if below == 0 { // keys all differ, so this takes the pivot alone
			below = moveBelow(keys, pivot+1)
		}
		if below < count {
			keys = keys[below:]
			count -= below
		} else {
			keys = keys[:below]
		}
	}
}

// moveBelow moves the keys below the pivot to the front, with no branch to mispredict.
func moveBelow(keys []key, pivot key) (below int) {
	for i, k := range keys {
		keys[i] = keys[below]
		keys[below] = k
		below += int(flag(k < pivot))
	}
	return below
}

type generator uint64

func (g *generator) pick(keys []key) key {
	*g = *g*6364136223846793005 + 1442695040888963407
	return keys[uint64(*g>>32)*uint64(len(keys))>>32]
}

// pivot returns a key of about the given rank.
func (g *generator) pivot(keys []key, rank int) key {
	const worthSorting = 2048
	if len(keys) < worthSorting {
		a, b, c := g.pick(keys), g.pick(keys), g.pick(keys)
		switch 3 * rank / len(keys) {
		case 0:
			return min(a, b, c)
		case 1:
			return max(min(a, b), min(max(a, b), c))
		}
		return max(a, b, c)
	}
	var sample [31]key
	for i := range sample {
		sample[i] = g.pick(keys)
	}
	slices.Sort(sample[:])
	return sample[len(sample)*rank/len(keys)]
}
