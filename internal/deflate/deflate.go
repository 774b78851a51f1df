// Package deflate writes zlib streams (RFC 1950 and 1951) of predicted raster
// rows, several times faster than a general compressor.
//
// A general compressor spends its time looking for repeats. In a smooth
// surface's bytes there is only one kind, a stretch that equals the row above;
// the rest is noise that only Huffman coding shrinks. So this encoder compares
// eight bytes at a time with the row above, and searches for nothing else.
package deflate

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	wordBytes  = 8
	endOfBlock = 256
	// symbols counts the literals, the end of a block and the lengths to 256 bytes.
	symbols = 285
	// longestMatch is in words.
	longestMatch = 256 / wordBytes
	// sampledRows is how many rows decide the Huffman code.
	sampledRows = 32
	// overhead bounds the bytes of the headers, the checksum and the last store.
	overhead = 256
)

// Append compresses rows of stride words, each word being eight bytes in
// little-endian order. A row may have up to 32,768 bytes.
func Append(out []byte, words []uint64, stride int) []byte {
	code := newHuffmanCode(countSymbols(words, stride))
	distance, distanceExtra := distanceSymbol(stride * wordBytes)

	out = slices.Grow(out, len(words)*maxCodeLength+overhead)
	w := bitWriter{out: out[:cap(out)], at: len(out)}
	w.write(bitField{0x0178, 16}) // deflate, with a window of 32 KB
	w.writeBlockHeader(code, distance)

	var matches [longestMatch + 1]bitField
	for n := 1; n <= longestMatch; n++ {
		length, lengthExtra := lengthSymbol(n * wordBytes)
		matches[n] = code[length].then(lengthExtra).then(bitField{1, 1}).then(distanceExtra)
	}
	w.writeRows(words, stride, code, &matches)
	w.write(code[endOfBlock])
	return binary.BigEndian.AppendUint32(w.bytes(), adler32(words))
}

// matchLength counts the words from i on that equal those in the row above.
func matchLength(words []uint64, i, stride int) int {
	n := 0
	for i >= stride && n < longestMatch && i+n < len(words) && words[i+n] == words[i+n-stride] {
		n++
	}
	return n
}

func countSymbols(words []uint64, stride int) *[symbols]int {
	var counts [symbols]int
	step := max(1, len(words)/stride/sampledRows)
	for first := step / 2 * stride; first < len(words); first += step * stride {
		for i := first; i < first+stride; {
			if n := matchLength(words, i, stride); n > 0 {
				length, _ := lengthSymbol(n * wordBytes)
				counts[length]++
				i += n
				continue
			}
			for shift := 0; shift < 64; shift += 8 {
				counts[byte(words[i]>>shift)]++
			}
			i++
		}
	}
	return &counts
}

// lengthSymbol codes a match of 7 to 257 bytes: each doubling has four symbols.
func lengthSymbol(length int) (symbol int, extra bitField) {
	v := uint64(length - 3)
	n := uint64(bits.Len64(v) - 3)
	return endOfBlock + 1 + int(4*n+v>>n), bitField{v & (1<<n - 1), n}
}

// distanceSymbol codes a distance of 3 bytes or more: each doubling has two symbols.
func distanceSymbol(distance int) (symbol int, extra bitField) {
	v := uint64(distance - 1)
	n := uint64(bits.Len64(v) - 2)
	return int(2*n + v>>n), bitField{v & (1<<n - 1), n}
}

// adler32 is zlib's checksum: a = 1 + Σ bytes, and b = Σ a after each byte.
// A product's top 16 bits sum a word's alternate bytes, each with its weight.
func adler32(words []uint64) uint32 {
	const modulus, alternate, wordsPerReduction = 65521, 0x00ff00ff00ff00ff, 1 << 20
	a, b := uint64(1), uint64(0)
	for first := 0; first < len(words); first += wordsPerReduction {
		for _, word := range words[first:min(first+wordsPerReduction, len(words))] {
			even, odd := word&alternate, word>>8&alternate
			b += wordBytes*a + (even*0x0008000600040002+odd*0x0007000500030001)>>48
			a += (even + odd) * 0x0001000100010001 >> 48
		}
		a %= modulus
		b %= modulus
	}
	return uint32(b<<16 | a)
}
