package main

import (
	"fmt"
	"math/bits"
)

// This file translates the instructions that move values, or that cross lanes.

// halves returns the registers that hold an X or Y register.
func (t *translator) halves(o operand) pair {
	number, ok := o.vector()
	if !ok {
		t.refuse()
		return pair{}
	}
	return pair{register(2 * number), register(2*number + 1)}
}

func (t *translator) zero() register { return t.produce("VMOVI $0, V{d0}.B16") }

func (t *translator) constant(value quadword) register {
	t.usesPool = true
	return t.produce(fmt.Sprintf("FMOVQ %d(%s), F{d0}", t.data.offsetOf(value), poolBase))
}

// read returns the registers that hold an operand, loading it if need be.
func (t *translator) read(o operand) pair {
	m, inMemory := o.memory()
	if !inMemory {
		return t.halves(o)
	}
	if words := t.data.globals[globalName(m)]; m.base == "SB" && len(words) == 4 {
		low := t.constant(quadword(words[:2]))
		if quadword(words[:2]) == quadword(words[2:]) {
			return pair{low, low}
		}
		return pair{low, t.constant(quadword(words[2:]))}
	}
	if !t.wide() {
		t.refuse()
	}
	loaded := pair{t.temporary(), t.temporary()}
	prepare, place := t.place(o, 32)
	t.add(op{text: prepare + "FLDPQ " + place + ", (F{d0}, F{d1})", defs: loaded[:]})
	return loaded
}

// wide reports whether the current instruction has a 256-bit operand.
func (t *translator) wide() bool {
	for _, o := range t.neighbor(0).operands {
		if _, ok := o.vector(); ok && o[0] == 'Y' {
			return true
		}
	}
	return false
}

// write sets a register or memory. Writing an X register clears its high half.
func (t *translator) write(to operand, value pair) {
	if to.isMemory() {
		if !t.wide() {
			t.refuse()
		}
		prepare, place := t.place(to, 32)
		t.consume(prepare+"FSTPQ (F{u0}, F{u1}), "+place, value[:]...)
		return
	}
	if to[0] == 'X' {
		value[1] = t.zero()
	}
	for h, r := range t.halves(to) {
		t.copy(r, value[h])
	}
}

func (t *translator) rearrange(opcode string, o []operand) {
	switch opcode {
	case "VZEROUPPER":
	case "VMOVUPD", "VMOVUPS", "VMOVAPD", "VMOVAPS", "VMOVDQU", "VMOVDQA":
		t.write(o[1], t.read(o[0]))
	case "VBROADCASTSD", "VPBROADCASTQ":
		t.broadcast(o[0], o[1], 8)
	case "VBROADCASTSS", "VPBROADCASTD":
		t.broadcast(o[0], o[1], 4)
	case "VMOVD", "MOVSS":
		t.moveFirst(o[0], o[1], 4)
	case "VMOVQ", "MOVSD":
		t.moveFirst(o[0], o[1], 8)
	case "VBLENDPD":
		t.blend(uint(t.immediate(o[0])), o[1], o[2], o[3])
	case "VEXTRACTF128", "VEXTRACTI128":
		half := t.halves(o[1])[t.immediate(o[0])&1]
		t.halves(o[2]) // it must be a register
		t.write(o[2], pair{half, half})
	case "VPSHUFD":
		t.shuffle(t.immediate(o[0]), o[1], o[2])
	case "VPMOVZXBD":
		prepare, place := t.place(o[0], 8)
		words := t.produce("VUXTL V{u0}.B8, V{d0}.H8", t.produce(prepare+"FMOVD "+place+", F{d0}"))
		t.write(o[1], pair{t.produce("VUXTL V{u0}.H4, V{d0}.S4", words), t.produce("VUXTL2 V{u0}.H8, V{d0}.S4", words)})
	case "VPERMPS", "VPERMD":
		t.permute(o[0], o[1], o[2])
	case "VMOVMSKPD":
		t.signs(o[0], t.register(o[1]), 8)
	case "VMOVMSKPS":
		t.signs(o[0], t.register(o[1]), 4)
	case "VTESTPD":
		if o[0] != o[1] {
			t.refuse()
		}
		t.signs(o[0], valueScratch, 8)
		t.emit("TST %s, %[1]s", valueScratch)
	default:
		t.refuse()
	}
}

// laneNames has, for a lane's bytes, Go's names for a scalar move, a lane and a vector.
var laneNames = map[int]struct{ move, lane, vector string }{
	2: {"", "H", "H8"}, 4: {"FMOVS", "S", "S4"}, 8: {"FMOVD", "D", "D2"},
}

func (t *translator) broadcast(from, to operand, bytes int) {
	names := laneNames[bytes]
	duplicate := fmt.Sprintf("VDUP V{u0}.%s[0], V{d0}.%s", names.lane, names.vector)
	var value register
	switch m, inMemory := from.memory(); {
	case !inMemory:
		value = t.produce(duplicate, t.halves(from)[0])
	case m.base == "FP":
		value = t.produce(duplicate, t.produce(fmt.Sprintf("%s %s, F{d0}", names.move, from)))
	default:
		prepare, holder := t.pointer(from, addressScratch)
		value = t.produce(fmt.Sprintf("%sVLD1R (%s), [V{d0}.%s]", prepare, holder, names.vector))
	}
	t.write(to, pair{value, value})
}

// moveFirst moves a vector's first lane from an integer register, or to one or to memory.
func (t *translator) moveFirst(from, to operand, bytes int) {
	move := laneNames[bytes].move
	_, fromVector := from.vector()
	switch {
	case !fromVector:
		value := t.produce(fmt.Sprintf("%s %s, F{d0}", move, t.register(from)))
		t.write(to, pair{value, value})
	case to.isMemory():
		prepare, place := t.place(to, bytes)
		t.consume(fmt.Sprintf("%s%s F{u0}, %s", prepare, move, place), t.halves(from)[0])
	default:
		t.consume(fmt.Sprintf("%s F{u0}, %s", move, t.register(to)), t.halves(from)[0])
	}
}

// blend takes the lanes with a bit from one vector, and the rest from another. A
// lane that was just broadcast from memory is loaded in place.
func (t *translator) blend(chosen uint, from, rest, to operand) {
	last := t.neighbor(-1)
	direct := last.opcode == "VBROADCASTSD" && last.operands[0].isMemory() && last.operands[1] == from
	sources := t.read(from)
	var result pair
	for h, r := range t.read(rest) {
		result[h] = t.temporary()
		t.copy(result[h], r)
	}
	for ; chosen != 0; chosen &= chosen - 1 {
		lane := bits.TrailingZeros(chosen)
		insert := op{defs: []register{result[lane/2]}, updates: true}
		if direct {
			prepare, holder := t.pointer(last.operands[0], addressScratch)
			insert.text = fmt.Sprintf("%sVLD1 (%s), V{d0}.D[%d]", prepare, holder, lane%2)
		} else {
			insert.text = fmt.Sprintf("VMOV V{u0}.D[%d], V{d0}.D[%[1]d]", lane%2)
			insert.uses = []register{sources[lane/2]}
		}
		t.add(insert)
	}
	t.write(to, result)
}

// The bytes of 32-bit lane i are at i × laneStep + firstLane.
const (
	laneStep  = 0x04040404
	firstLane = 0x03020100
)

func (t *translator) shuffle(order int64, from, to operand) {
	var places quadword
	for lane := range 4 {
		places[lane/2] |= uint64(order>>(2*lane)&3*laneStep+firstLane) << (32 * (lane % 2))
	}
	table := t.constant(places)
	t.lanewise(to, func(r ...register) register { return t.produce("VTBL V{u1}.B16, [V{u0}.B16], V{d0}.B16", r[0], table) }, from)
}

// permute needs the values in adjacent registers, and lane numbers from 0 to 7.
func (t *translator) permute(values, lanes, to operand) {
	repeated := func(word uint64) register { return t.constant(quadword{word<<32 | word, word<<32 | word}) }
	var result pair
	step := repeated(laneStep)
	for h, numbers := range t.halves(lanes) {
		result[h] = t.applyTo(mla, repeated(firstLane), numbers, step)
	}
	if values.isMemory() {
		t.write(to, t.read(values))
		values = to
	}
	table := t.halves(values)
	for h, places := range result {
		result[h] = t.produce("VTBL V{u2}.B16, [V{u0}.B16, V{u1}.B16], V{d0}.B16", table[0], table[1], places)
		t.ops[len(t.ops)-1].pinned = true
	}
	t.write(to, result)
}

// signs gathers each lane's sign into a bit of an integer register.
func (t *translator) signs(from operand, to string, bytes int) {
	if !t.wide() {
		t.refuse()
	}
	narrow := bytes / 2
	vector := laneNames[narrow].vector
	var weights quadword
	for lane := range 16 / narrow {
		weights[lane*narrow/8] |= 1 << lane << (8 * (lane * narrow % 8))
	}
	source := t.halves(from)
	tops := t.produce(fmt.Sprintf("VUZP2 V{u1}.%s, V{u0}.%[1]s, V{d0}.%[1]s", vector), source[:]...)
	weighted := t.apply(and, t.apply(negative[narrow], tops), t.constant(weights))
	t.consume("FMOVS F{u0}, "+to, t.produce(fmt.Sprintf("VADDV V{u0}.%s, V{d0}", vector), weighted))
}
