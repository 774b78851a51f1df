//go:build amd64 && !noasm

package cpu

import "golang.org/x/sys/cpu"

// useAVX512 widens the three longest loops, and changes no bit of a result.
// GODEBUG=cpu.avx512f=off clears it.
var useAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ

// widestCholesky is cholesky, in the widest registers that there are.
func widestCholesky(matrix []tile, blocks int, pairs *tabledPairs) {
	if useAssembly && useAVX512 {
		copyLeftPairs(matrix, pairs)
		clearSpareSide(matrix, blocks)
		choleskyAVX512(matrix, blocks)
	} else {
		cholesky(matrix, blocks, pairs)
	}
}

// widestCorrelate is correlate, in the widest registers that there are.
func widestCorrelate(values, squares []vec, correlation int, rate float64) {
	done := 0
	if useAssembly && useAVX512 {
		done = len(squares) &^ 1
		correlateAVX512(values, squares[:done], correlation, rate)
	}
	if done < len(squares) {
		correlate(values[done:], squares[done:], correlation, rate)
	}
}

// widestScanForLanes is scanForLanes, in the widest registers that there are.
func widestScanForLanes(s *laneScan, points []float32, leaves int) (found uint64) {
	if useAssembly && useAVX512 {
		return scanForLanesAVX512(s, points, leaves)
	}
	return scanForLanes(s, points, leaves)
}

//go:noescape
func scanForLanesAVX512(s *laneScan, points []float32, leaves int) (found uint64)

//go:noescape
func choleskyAVX512(matrix []tile, blocks int)

// correlateAVX512 takes an even number of squares.
//
//go:noescape
func correlateAVX512(values, squares []vec, correlation int, rate float64)
