package deflate

import (
	"math/bits"
	"slices"
)

// maxCodeLength lets four codes and an unfinished byte share a word.
const maxCodeLength = 14

type huffmanCode [symbols]bitField

// newHuffmanCode gives every symbol a code, since the counts are a sample's.
// Raising the lowest counts shortens the longest codes until they fit.
func newHuffmanCode(counts *[symbols]int) *huffmanCode {
	lengths := codeLengths(counts, 1)
	for floor := 2; slices.Max(lengths[:]) > maxCodeLength; floor *= 2 {
		lengths = codeLengths(counts, floor)
	}
	// A canonical code numbers the symbols by length, and then in their order.
	var perLength, next [maxCodeLength + 1]uint64
	for _, length := range lengths {
		perLength[length]++
	}
	for length := 1; length <= maxCodeLength; length++ {
		next[length] = (next[length-1] + perLength[length-1]) * 2
	}
	var code huffmanCode
	for symbol, length := range lengths {
		code[symbol] = bitField{bits.Reverse64(next[length]) >> (64 - length), uint64(length)}
		next[length]++
	}
	return &code
}

// codeLengths is Huffman's algorithm with two queues: the leaves are sorted, and
// the inner nodes arise in order of weight.
func codeLengths(counts *[symbols]int, floor int) (lengths [symbols]int) {
	const nodes = 2*symbols - 1
	var leaves [symbols]int
	for symbol, count := range counts {
		leaves[symbol] = max(count, floor)*symbols + symbol
	}
	slices.Sort(leaves[:])

	var weight, parent, depth [nodes]int
	for i, leaf := range leaves {
		weight[i] = leaf / symbols
	}
	leaf, inner := 0, symbols
	for node := symbols; node < nodes; node++ {
		for range 2 {
			lightest := &inner
			if leaf < symbols && (inner == node || weight[leaf] <= weight[inner]) {
				lightest = &leaf
			}
			weight[node] += weight[*lightest]
			parent[*lightest] = node
			*lightest++
		}
	}
	for node := nodes - 2; node >= 0; node-- {
		depth[node] = depth[parent[node]] + 1
	}
	for i, leaf := range leaves {
		lengths[leaf%symbols] = depth[i]
	}
	return lengths
}
