package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// avx512Functions generates the two loops that have an AVX-512 version. A
// register holds two vecs, and each lane does just what it does in AVX2.
func avx512Functions() {
	constantBytes = 2 * vectorBytes

	TEXT("choleskyAVX512", NOSPLIT, "func(matrix []byte, blocks int)")
	choleskyBy(2)
	VZEROUPPER()
	RET()

	TEXT("correlateAVX512", NOSPLIT, "func(values, squares []byte, correlation int, rate float64)")
	newVector = ZMM
	correlateBy(2)
	VZEROUPPER()
	RET()
}

// stack is the same place in one block of the matrix, or in two. A register
// then holds a vec of each.
type stack []integer

// loadShared loads a vec that multiplies every block's.
func (s stack) loadShared(m Mem) vector {
	if len(s) == 1 {
		return load(m)
	}
	v := ZMM()
	VBROADCASTF64X4(m, v)
	return v
}

func (s stack) loadColumn(column int) (values []vector) {
	for row := range tileSide {
		v := s.loadShared(at(s[0], tileOffset(row, column)))
		if len(s) == 2 {
			VINSERTF64X4(U8(1), at(s[1], tileOffset(row, column)), v, v)
		}
		values = append(values, v)
	}
	return values
}

func (s stack) storeColumn(values []vector, column int) {
	for row, value := range values {
		VMOVUPD(value.AsY(), at(s[0], tileOffset(row, column)))
		if len(s) == 2 {
			VEXTRACTF64X4(U8(1), value, at(s[1], tileOffset(row, column)))
		}
	}
}
