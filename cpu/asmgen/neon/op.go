package main

import (
	"fmt"
	"strconv"
	"strings"
)

// register is a 128-bit vector register. Those below vectorRegisters are the
// processor's, with Yn in 2n and 2n + 1. The others are temporaries.
type register int

const vectorRegisters = 32

// op is a step of NEON code whose vector registers are not yet final.
type op struct {
	// text is lines of assembly, with {d0}, {d1} for the numbers of the
	// registers in defs, and {u0}, {u1} for those in uses.
	text string
	// word, if not 0, encodes an instruction that Go's assembler may lack,
	// less its registers. The text is then a comment.
	word       uint32
	defs, uses []register
	updates    bool // defs[0] is read too
	pinned     bool // the uses must stay the registers that they are
	isCopy     bool

	label  string
	target string // of a jump
	ends   bool   // the next op does not follow this one
}

// reads lists every register whose value the op needs.
func (o op) reads() []register {
	if o.updates {
		return append([]register{o.defs[0]}, o.uses...)
	}
	return o.uses
}

func (o op) lines(colours []register) []string {
	if o.label != "" {
		return []string{o.label + ":"}
	}
	if o.isCopy && colours[o.defs[0]] == colours[o.uses[0]] {
		return nil
	}
	text := o.text
	for letter, registers := range map[string][]register{"d": o.defs, "u": o.uses} {
		for i, r := range registers {
			text = strings.ReplaceAll(text, fmt.Sprintf("{%s%d}", letter, i), strconv.Itoa(int(colours[r])))
		}
	}
	if o.word != 0 {
		word := o.word | uint32(colours[o.defs[0]])
		for i, r := range o.uses {
			word |= uint32(colours[r]) << [...]int{5, 16}[i]
		}
		text = fmt.Sprintf("WORD $0x%08x // %s", word, text)
	}
	return []string{"\t" + strings.ReplaceAll(text, "\n", "\n\t")}
}

// translator turns a routine's instructions into ops, one at a time.
type translator struct {
	data *data
	routine
	at        int // in the body
	ops       []op
	registers int // the processor's and the temporaries so far
	usesPool  bool
	err       error
}

// neighbor returns the instruction this far from the current one, if there is one.
func (t *translator) neighbor(distance int) instruction {
	if at := t.at + distance; 0 <= at && at < len(t.body) {
		return t.body[at]
	}
	return instruction{}
}

func (t *translator) instruction() {
	i := t.neighbor(0)
	switch {
	case i.label != "":
		t.add(op{label: i.label})
	case strings.HasPrefix(i.opcode, "V") || i.opcode == "MOVSS" || i.opcode == "MOVSD":
		t.vector(i.opcode, i.operands)
	default:
		t.scalar(i.opcode, i.operands)
	}
}

// refuse gives up on the routine.
func (t *translator) refuse() {
	if t.err == nil {
		t.err = fmt.Errorf("no translation for %s %v", t.neighbor(0).opcode, t.neighbor(0).operands)
	}
}

func (t *translator) add(o op) { t.ops = append(t.ops, o) }

// emit adds code that uses no vector register.
func (t *translator) emit(format string, values ...any) {
	t.add(op{text: fmt.Sprintf(format, values...)})
}

// consume adds code that reads vector registers and writes none.
func (t *translator) consume(text string, uses ...register) { t.add(op{text: text, uses: uses}) }

// produce adds code whose only effect is to write a temporary.
func (t *translator) produce(text string, uses ...register) register {
	result := t.temporary()
	t.add(op{text: text, defs: []register{result}, uses: uses})
	return result
}

func (t *translator) temporary() register {
	t.registers++
	return register(t.registers - 1)
}

func (t *translator) copy(to, from register) {
	t.add(op{text: "VMOV V{u0}.B16, V{d0}.B16", defs: []register{to}, uses: []register{from}, isCopy: true})
}
