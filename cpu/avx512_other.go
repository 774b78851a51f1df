//go:build !amd64 || noasm

package cpu

func widestCholesky(matrix []tile, blocks int, pairs *tabledPairs) { cholesky(matrix, blocks, pairs) }

func widestCorrelate(values, squares []vec, correlation int, rate float64) {
	correlate(values, squares, correlation, rate)
}

func widestScanForLanes(s *laneScan, points []float32, leaves int) (found uint64) {
	return scanForLanes(s, points, leaves)
}
