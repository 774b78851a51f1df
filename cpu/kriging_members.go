package cpu

import "math"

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
	candidates, edge := k.candidates.rows, k.edge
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
	var ends [lanes]int
	for lane := range uint(lanes) {
		n, limit, all := common, edge[lane], k.squares
		for p, i := range partial {
			square, at := all[i][lane], n*lanes+int(lane)
			squares[n][lane] = square
			rows[at] = used[common+p]
			sources[at] = int32(common + p)
			n += count(square <= limit)
		}
		ends[lane] = n
	}
	k.common, k.used = common, used[:common+others]
	k.padMembers(ends)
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
