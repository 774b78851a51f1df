package deflate

import (
	"encoding/binary"
	"math/bits"
)

// bitField is up to 56 bits, of which the lowest is written first.
type bitField struct{ value, length uint64 }

func (f bitField) then(next bitField) bitField {
	return bitField{f.value | next.value<<(f.length&63), f.length + next.length}
}

// bitWriter fills a buffer that has room for all its output and eight more bytes.
type bitWriter struct {
	out     []byte
	at      int
	pending bitField // less than a byte
}

func (w *bitWriter) write(f bitField) { w.at, w.pending = store(w.out, w.at, w.pending.then(f)) }

// store writes a field, and returns the place and the bits of its unfinished byte.
func store(out []byte, at int, f bitField) (int, bitField) {
	binary.LittleEndian.PutUint64(out[at:at+8], f.value)
	return at + int(f.length/8), bitField{f.value >> (f.length & 56), f.length % 8}
}

// bytes returns the output, padded to a whole byte.
func (w *bitWriter) bytes() []byte { return w.out[:w.at+int(w.pending.length+7)/8] }

// writeBlockHeader begins the only block. Every code length takes four bits.
// The distance code has two symbols, to be complete: 0, and the one in use.
func (w *bitWriter) writeBlockHeader(code *huffmanCode, distance int) {
	const (
		finalDynamicBlock = 0b101
		repeatSymbols     = 3
		codeLengths       = 16
	)
	w.write(bitField{finalDynamicBlock, 3})
	w.write(bitField{symbols - (endOfBlock + 1), 5})
	w.write(bitField{uint64(distance), 5})
	w.write(bitField{repeatSymbols + codeLengths - 4, 4})
	w.write(bitField{0, 3 * repeatSymbols})
	for range codeLengths {
		w.write(bitField{4, 3})
	}
	writeLength := func(length uint64) { w.write(bitField{bits.Reverse64(length) >> 60, 4}) }
	for _, f := range code {
		writeLength(f.length)
	}
	writeLength(1)
	for range distance - 1 {
		writeLength(0)
	}
	writeLength(1)
}

// writeRows is the hot loop, so it keeps the writer's state in registers.
func (w *bitWriter) writeRows(words []uint64, stride int, code *huffmanCode, matches *[longestMatch + 1]bitField) {
	out, at, pending := w.out, w.at, w.pending
	for i := 0; i < len(words); {
		word := words[i]
		if i >= stride && word == words[i-stride] {
			n := matchLength(words, i, stride)
			at, pending = store(out, at, pending.then(matches[n]))
			i += n
			continue
		}
		low := code[byte(word)].then(code[byte(word>>8)]).then(code[byte(word>>16)]).then(code[byte(word>>24)])
		at, pending = store(out, at, pending.then(low))
		high := code[byte(word>>32)].then(code[byte(word>>40)]).then(code[byte(word>>48)]).then(code[byte(word>>56)])
		at, pending = store(out, at, pending.then(high))
		i++
	}
	w.at, w.pending = at, pending
}
