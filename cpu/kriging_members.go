package cpu

import (
	"math"
	"math/bits"
	"slices"
)

// This file lists each lane's members for kriging. The cost grows as the cube of
// the slots, so no lane keeps a slot for another lane's row.

// takeSeparate lists the members among candidates that each lane has for itself.
func (k *kriger) takeSeparate() {
	rows, squares := k.reserveMembers()
	var ends [lanes]int
	for lane := range uint(lanes) {
		n, candidates, edge := 0, k.candidates.rows, k.edge[lane]
		for i := range k.squares {
			square := k.squares[i][lane]
			squares[n][lane] = square
			rows[n*lanes+int(lane)] = candidates[i*lanes+int(lane)]
			n += count(square <= edge)
		}
		ends[lane] = n
	}
	k.padMembers(ends)
}

// takeShared lists the members among shared candidates: first those that are in
// every lane, and then each lane's others.
func (k *kriger) takeShared() {
	rows, squares := k.reserveMembers()
	candidates := k.candidates.rows
	k.used = resized(k.used, len(candidates)+1)
	k.partial = resized(k.partial, len(candidates)+1)
	used, partial, sources := k.used, k.partial, k.sources
	common, others := splitCommon(squares, rows, used, partial, k.squares, candidates, &k.edge)
	for n := common - common%tileSide; n < common; n++ {
		fillLanes(sources[n*lanes:], int32(n))
	}
	partial = partial[:others]
	for p, i := range partial {
		used[common+p] = candidates[i]
	}
	ends := [lanes]int{common, common, common, common}
	for first := 0; first < others; first += maskBits {
		some := partial[first:min(first+maskBits, others)]
		for lane, inside := range lanesWithin(k.squares, some, &k.edge) {
			n, all := ends[lane], k.squares
			for ; inside != 0; inside &= inside - 1 {
				p := bits.TrailingZeros64(inside)
				source := common + first + p
				squares[n][lane] = all[some[p]][lane]
				rows[n*lanes+lane] = used[source]
				sources[n*lanes+lane] = int32(source)
				n++
			}
			ends[lane] = n
		}
	}
	k.common, k.used = common, used[:common+others]
	k.padMembers(ends)
}

// maskBits is how many slots one mask marks. Marking slots and then visiting the
// marks beats one loop that keeps a count, where each load waits for the last store's address.
const maskBits = 64

// lanesWithin marks, for each lane, which of some slots are within its edge.
func lanesWithin(squares []vec, some []int32, edge *vec) [lanes]uint64 {
	var a, b, c, d uint64
	for _, slot := range slices.Backward(some) {
		s := &squares[slot]
		a = 2*a + uint64(count(s[0] <= edge[0]))
		b = 2*b + uint64(count(s[1] <= edge[1]))
		c = 2*c + uint64(count(s[2] <= edge[2]))
		d = 2*d + uint64(count(s[3] <= edge[3]))
	}
	return [lanes]uint64{a, b, c, d}
}

func fillLanes(slot []int32, value int32) {
	slot[3], slot[2], slot[1], slot[0] = value, value, value, value
}

// reserveMembers makes room for a full window, and for what is written past it.
func (k *kriger) reserveMembers() (rows []int32, squares []vec) {
	size := k.task.Neighbors + tileSide
	k.memberRows = resized(k.memberRows, size*lanes)
	k.sources = resized(k.sources, size*lanes)
	k.memberSquare = resized(k.memberSquare, size)
	return k.memberRows, k.memberSquare
}

// padMembers extends every lane to the same whole number of blocks, with rows
// that are infinitely far away.
func (k *kriger) padMembers(ends [lanes]int) {
	size := (max(ends[0], ends[1], ends[2], ends[3]) + tileSide - 1) / tileSide * tileSide
	for lane, end := range ends {
		for n := end; n < size; n++ {
			k.memberSquare[n][lane] = math.Inf(1)
			k.memberRows[n*lanes+lane] = 0
			k.sources[n*lanes+lane] = 0
		}
	}
	k.members = slots{rows: k.memberRows[:size*lanes]}
	k.distances = k.memberSquare[:size]
	k.sources = k.sources[:size*lanes]
}
