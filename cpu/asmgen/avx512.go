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
	choleskyAVX512()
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

// choleskyAVX512 updates up to four blocks at once. The first four include the
// diagonal, and wait to be finished until the others have hidden its factoring.
func choleskyAVX512() {
	const most = 4
	eachPanel(func(p panel, done LabelRef) {
		next := p.blocks()
		choose(p.below, 0, most, func(below int) {
			rows := pairedBlocks(next(1 + below))
			storeTiles(rows, p.subtractProducts(rows))
		})
		TESTQ(p.below, p.below)
		JEQ(done)
		p.factor(loadLowerHalf(p.pivots))
		inSteps(address(at(p.below, 1-most)), []int{most, 3, 2, 1}, func(blocks int) {
			rows := pairedBlocks(next(blocks))
			p.finish(rows, p.subtractProducts(rows))
		})
		next = p.blocks()
		next(1)
		choose(p.below, 1, most-1, func(below int) {
			rows := pairedBlocks(next(below))
			p.finish(rows, p.loadTiles(rows))
		})
	})
}

// pairedBlocks is a stack with one register for the first two rows of each block,
// and one for the last rows of each pair of blocks.
type pairedBlocks []integer

func (s pairedBlocks) pointers() []integer { return s }

func (pairedBlocks) loadShared(m Mem) vector {
	v := ZMM()
	VBROADCASTF64X4(m, v)
	return v
}

func (s pairedBlocks) loadColumn(column int) (values []vector) {
	for pair := range slices.Chunk(s, 2) {
		for _, block := range pair {
			v := ZMM()
			VMOVUPD(at(block, tileOffset(0, column)), v)
			values = append(values, v)
		}
		last := s.loadShared(at(pair[0], tileOffset(2, column)))
		if len(pair) == 2 {
			VINSERTF64X4(U8(1), at(pair[1], tileOffset(2, column)), last, last)
		}
		values = append(values, last)
	}
	return values
}

func (s pairedBlocks) storeColumn(values []vector, column int) {
	for pair := range slices.Chunk(s, 2) {
		for i, block := range pair {
			VMOVUPD(values[i], at(block, tileOffset(0, column)))
		}
		last := values[len(pair)]
		VMOVUPD(last.AsY(), at(pair[0], tileOffset(2, column)))
		if len(pair) == 2 {
			VEXTRACTF64X4(U8(1), last, at(pair[1], tileOffset(2, column)))
		}
		values = values[len(pair)+1:]
	}
}
