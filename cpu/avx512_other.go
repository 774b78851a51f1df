//go:build !amd64 || noasm

package cpu

func widestCholesky(matrix []tile, blocks int) { cholesky(matrix, blocks) }

func widestCorrelate(values, squares []vec, correlation int, rate float64) {
	correlate(values, squares, correlation, rate)
}
