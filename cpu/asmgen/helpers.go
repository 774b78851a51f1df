package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	integer = reg.GPVirtual
	vector  = reg.VecVirtual
)

const (
	vectorBytes = 32
	vectorShift = 5
)

// Predicates of VCMPPD and VCMPPS. All are false for NaN.
const (
	equal       = U8(0x00)
	less        = U8(0x11)
	lessOrEqual = U8(0x12)
	atLeast     = U8(0x1d)
	greater     = U8(0x1e)
)

var labels int

func newLabel() LabelRef {
	labels++
	return LabelRef(fmt.Sprintf("l%d", labels))
}

// while repeats body as long as a < b.
func while(a, b Op, body func()) {
	top, end := newLabel(), newLabel()
	CMPQ(a, b)
	JGE(end)
	Label(string(top))
	body()
	CMPQ(a, b)
	JLT(top)
	Label(string(end))
}

// choose runs the branch whose number is value + first, or else the last.
func choose(value integer, first, branches int, branch func(number int)) {
	end := newLabel()
	for number := first; number < first+branches; number++ {
		next := newLabel()
		if number < first+branches-1 {
			CMPQ(value, U8(number))
			JNE(next)
		}
		branch(number)
		JMP(end)
		Label(string(next))
	}
	Label(string(end))
}

// onFlag generates both cases of a boolean parameter.
func onFlag(name string, branch func(set bool)) {
	value := GP64()
	Load(Param(name), value)
	choose(value, 0, 2, func(number int) { branch(number == 1) })
}

// unrolled does count items, several at a time while enough are left. The body
// advances its own pointers.
func unrolled(count Op, several int, body func(items int)) {
	inSteps(count, []int{several, 1}[:min(several, 2)], body)
}

// inSteps is like unrolled, with falling numbers of items of which the last is 1.
func inSteps(count Op, steps []int, body func(items int)) {
	left := clone(count)
	for _, items := range steps {
		top, end := newLabel(), newLabel()
		CMPQ(left, U8(items))
		JLT(end)
		Label(string(top))
		body(items)
		SUBQ(U8(items), left)
		CMPQ(left, U8(items))
		JGE(top)
		Label(string(end))
	}
}

// eachVec steps pointers through count vecs. The body gets the byte offset of
// a vec, and which of several independent sums to use.
func eachVec(count Op, several int, pointers []integer, body func(offset, turn int)) {
	unrolled(count, several, func(items int) {
		for turn := range items {
			body(turn*vectorBytes, turn)
		}
		advance(items*vectorBytes, pointers...)
	})
}

func advance(bytes int, pointers ...integer) {
	for _, pointer := range pointers {
		ADDQ(I32(bytes), pointer)
	}
}

func clone(value Op) integer {
	r := GP64()
	MOVQ(value, r)
	return r
}

func cleared() integer {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

// bytesOf turns a number of vecs into bytes.
func bytesOf(vecs integer) integer {
	SHLQ(U8(vectorShift), vecs)
	return vecs
}

func number(name string) integer { return Load(Param(name), GP64()).(integer) }
func base(name string) integer   { return Load(Param(name).Base(), GP64()).(integer) }
func length(name string) integer { return Load(Param(name).Len(), GP64()).(integer) }

func at(pointer integer, offset int) Mem { return Mem{Base: pointer, Disp: offset} }

func indexed(pointer, index integer, scale uint8) Mem {
	return Mem{Base: pointer, Index: index, Scale: scale}
}

// field addresses a struct's field by its name in go_asm.h.
func field(pointer integer, name string) Mem { return Mem{Symbol: Symbol{Name: name}, Base: pointer} }

// sliceLength is the offset of a slice's length in its header.
const sliceLength = 8

func address(m Mem) integer {
	r := GP64()
	LEAQ(m, r)
	return r
}

// newVector and constantBytes give the width of the code being generated.
var (
	newVector     = YMM
	constantBytes = vectorBytes
)

func load(m Op) vector {
	v := newVector()
	VMOVUPD(m, v)
	return v
}

// pointee loads the vec that a parameter points to.
func pointee(name string) vector { return load(at(number(name), 0)) }

func output(v vector, name string) { VMOVUPD(v, at(number(name), 0)) }

// spread fills a vector with a scalar parameter.
func spread(broadcast func(...Op), name string) vector {
	parameter, err := Param(name).Resolve()
	check(err)
	v := newVector()
	broadcast(parameter.Addr, v)
	return v
}

func zero() vector {
	v := newVector()
	VXORPD(v, v, v)
	return v
}

func several[T any](count int, make func() T) (all []T) {
	for range count {
		all = append(all, make())
	}
	return all
}

// fold combines vectors into the first.
func fold(operation func(...Op), vectors []vector) vector {
	for _, v := range vectors[1:] {
		operation(v, vectors[0], vectors[0])
	}
	return vectors[0]
}

// apply returns a op b in a new vector.
func apply(operation func(...Op), a vector, b Op) vector {
	result := newVector()
	operation(b, a, result)
	return result
}

func compare(a vector, predicate U8, b Op) vector {
	mask := YMM()
	VCMPPD(predicate, b, a, mask)
	return mask
}

var constants = map[uint64]Mem{}

// bitsConstant returns a vector in memory with these bits in every lane.
func bitsConstant(bits uint64) Mem {
	if _, ok := constants[bits]; !ok {
		constants[bits] = GLOBL(fmt.Sprintf("x%016x", bits), RODATA|NOPTR)
		for offset := 0; offset < constantBytes; offset += 8 {
			DATA(offset, U64(bits))
		}
	}
	return constants[bits]
}

func constant(value float64) Mem { return bitsConstant(math.Float64bits(value)) }

func constant32(bits uint32) Mem { return bitsConstant(uint64(bits)<<32 | uint64(bits)) }

// rowReader reads the rows of slots, which are shared or have one a lane.
type rowReader struct {
	pointer integer
	shared  bool
}

// eachRowMode generates a body for both values of the parameter "shared".
func eachRowMode(body func(r rowReader)) {
	onFlag("shared", func(shared bool) { body(rowReader{base("rows"), shared}) })
}

// several is how many slots have four rows between them.
func (r rowReader) several() int {
	if r.shared {
		return 4
	}
	return 1
}

// next returns the rows of the next slots.
func (r rowReader) next(slots int) [][]integer {
	rows := make([][]integer, slots)
	offset := 0
	for slot := range rows {
		for range 4 / r.several() {
			row := GP64()
			MOVL(at(r.pointer, offset), row.As32())
			rows[slot] = append(rows[slot], row)
			offset = offset + 4
		}
	}
	advance(offset, r.pointer)
	return rows
}

// fetch loads a column's values in one slot. Blends beat the gather instruction.
func fetch(column integer, rows []integer) vector {
	values := YMM()
	VBROADCASTSD(indexed(column, rows[0], 8), values)
	for lane := 1; lane < len(rows); lane++ {
		value := YMM()
		VBROADCASTSD(indexed(column, rows[lane], 8), value)
		VBLENDPD(U8(1<<lane), value, values, values)
	}
	return values
}
