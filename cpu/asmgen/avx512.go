package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// avx512Functions generates the loops that have an AVX-512 version. A
// register holds twice as much, and each lane does just what it does in AVX2.
func avx512Functions() {
	constantBytes = 2 * vectorBytes

	TEXT("choleskyAVX512", NOSPLIT, "func(matrix []byte, blocks int)")
	choleskyBy(4, 2, 1)
	VZEROUPPER()
	RET()

	TEXT("correlateAVX512", NOSPLIT, "func(values, squares []byte, correlation int, rate float64)")
	newVector = ZMM
	correlateBy(2)
	VZEROUPPER()
	RET()

	TEXT("scanForLanesAVX512", NOSPLIT, "func(s *byte, points []byte, leaves int) (found uint64)")
	scanForLanesBy(1, func(values, bound vector) integer {
		mask, bits := K(), GP64()
		VCMPPS(lessOrEqual, bound, values, mask)
		KMOVW(mask, bits.As32())
		return bits
	})
	VZEROUPPER()
	RET()
}

// stack is the same place in one block of the matrix, or in an even number. Of
// each pair of blocks, two registers then hold the first two rows of each, and
// a third holds the last row of both.
type stack []integer

// loadShared loads a vec that multiplies every row.
func (s stack) loadShared(m Mem) vector {
	if len(s) == 1 {
		return load(m)
	}
	v := ZMM()
	VBROADCASTF64X4(m, v)
	return v
}

func (s stack) loadColumn(column int) (values []vector) {
	if len(s) == 1 {
		return loadColumn(s[0], column)
	}
	for pair := range slices.Chunk(s, 2) {
		for _, block := range pair {
			v := ZMM()
			VMOVUPD(at(block, tileOffset(0, column)), v)
			values = append(values, v)
		}
		last := s.loadShared(at(pair[0], tileOffset(2, column)))
		VINSERTF64X4(U8(1), at(pair[1], tileOffset(2, column)), last, last)
		values = append(values, last)
	}
	return values
}

func (s stack) storeColumn(values []vector, column int) {
	if len(s) == 1 {
		storeColumn(values, s[0], column)
		return
	}
	for pair := range slices.Chunk(s, 2) {
		VMOVUPD(values[0], at(pair[0], tileOffset(0, column)))
		VMOVUPD(values[1], at(pair[1], tileOffset(0, column)))
		VMOVUPD(values[2].AsY(), at(pair[0], tileOffset(2, column)))
		VEXTRACTF64X4(U8(1), values[2], at(pair[1], tileOffset(2, column)))
		values = values[tileSide:]
	}
}
