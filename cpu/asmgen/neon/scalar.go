package main

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Integer registers that stand for none of amd64's.
const (
	addressScratch = "R19"
	valueScratch   = "R20"
	poolBase       = "R21"
)

var (
	integerRegisters = strings.Fields("AX CX DX BX BP SI DI R8 R9 R10 R11 R12 R13 R14 R15")
	// The comparisons are signed: the carry flag means the opposite on arm64.
	branches = map[string]string{
		"JEQ": "BEQ", "JE": "BEQ", "JZ": "BEQ", "JNE": "BNE", "JNZ": "BNE",
		"JLT": "BLT", "JL": "BLT", "JLE": "BLE", "JGT": "BGT", "JG": "BGT", "JGE": "BGE",
	}
	// arithmetic has the opcodes for x = x op y, and for that with flags.
	arithmetic = map[string][2]string{
		"ADDQ": {"ADD", "ADDS"}, "SUBQ": {"SUB", "SUBS"}, "ANDQ": {"AND", "ANDS"},
		"ORQ": {"ORR"}, "XORQ": {"EOR"}, "XORL": {"EORW"}, "IMULQ": {"MUL"},
		"SHLQ": {"LSL"}, "SHRQ": {"LSR"}, "SARQ": {"ASR"},
	}
	moves = map[string]struct {
		opcode string
		bytes  int
	}{"MOVQ": {"MOVD", 8}, "MOVL": {"MOVWU", 4}, "MOVLQSX": {"MOVW", 4}, "MOVBQZX": {"MOVBU", 1}}
	setsFlags = strings.Fields("CMPQ CMPB TESTQ VTESTPD ADDQ SUBQ ANDQ INCQ DECQ")
)

func (t *translator) integer(name string) string {
	number := slices.Index(integerRegisters, name)
	if number < 0 {
		t.refuse()
	}
	return fmt.Sprint("R", number)
}

func (t *translator) register(o operand) string { return t.integer(string(o)) }

// scaled returns an address's index as an operand.
func (t *translator) scaled(m memory) string {
	if m.scale == 1 {
		return t.integer(m.index)
	}
	return fmt.Sprintf("%s<<%d", t.integer(m.index), bits.TrailingZeros(uint(m.scale)))
}

// place returns code that prepares an access, and then its operand. Only
// accesses of up to 8 bytes have an indexed form.
func (t *translator) place(o operand, bytes int) (prepare, place string) {
	m, ok := o.memory()
	switch {
	case !ok:
		t.refuse()
		return "", ""
	case m.base == "FP" || m.base == "SB" && !strings.Contains(m.offset, "<>"):
		return "", string(o)
	case m.index == "":
		return "", fmt.Sprintf("%s(%s)", m.offset, t.integer(m.base))
	case m.offset == "" && bytes <= 8 && (m.scale == 1 || m.scale == bytes):
		return "", fmt.Sprintf("(%s)(%s)", t.integer(m.base), t.scaled(m))
	}
	return fmt.Sprintf("ADD %s, %s, %s\n", t.scaled(m), t.integer(m.base), addressScratch), fmt.Sprintf("%s(%s)", m.offset, addressScratch)
}

// pointer returns code that computes an address, using the given register if it
// needs one, and the register that then holds it.
func (t *translator) pointer(o operand, into string) (prepare, holder string) {
	m, _ := o.memory()
	holder = t.integer(m.base)
	if m.index != "" {
		prepare = fmt.Sprintf("ADD %s, %s, %s\n", t.scaled(m), holder, into)
		holder = into
	}
	if m.offset != "" {
		prepare += fmt.Sprintf("ADD $(%s), %s, %s\n", m.offset, holder, into)
		holder = into
	}
	return prepare, holder
}

// value returns a 64-bit operand as an immediate or a register.
func (t *translator) value(o operand) string {
	if number, ok := o.immediate(); ok {
		return fmt.Sprint("$", number)
	}
	if !o.isMemory() {
		return t.register(o)
	}
	prepare, place := t.place(o, 8)
	t.emit("%sMOVD %s, %s", prepare, place, valueScratch)
	return valueScratch
}

func (t *translator) scalar(opcode string, o []operand) {
	if _, ok := moves[opcode]; ok {
		t.move(opcode, o[0], o[1])
		return
	}
	if _, ok := arithmetic[opcode]; ok && len(o) == 2 {
		t.update(opcode, t.value(o[0]), o[1])
		return
	}
	if branch, ok := branches[opcode]; ok && slices.Contains(setsFlags, t.neighbor(-1).opcode) {
		t.add(op{text: branch + " " + string(o[0]), target: string(o[0])})
		return
	}
	switch opcode {
	case "JMP":
		t.add(op{text: "B " + string(o[0]), target: string(o[0]), ends: true})
	case "RET":
		text := "RET"
		if len(o) > 0 {
			text = "JMP " + string(o[0])
		}
		t.add(op{text: text, ends: true})
	case "CMPQ":
		left := t.value(o[0])
		t.emit("CMP %s, %s", t.value(o[1]), left)
	case "CMPB":
		t.emit("MOVBU %s, %s\nCMP %s, %[2]s", t.symbol(o[0]), valueScratch, t.value(o[1]))
	case "TESTQ":
		t.emit("TST %s, %s", t.value(o[0]), t.register(o[1]))
	case "INCQ":
		t.update("ADDQ", "$1", o[0])
	case "DECQ":
		t.update("SUBQ", "$1", o[0])
	case "IMUL3Q":
		t.emit("MOVD %s, %s\nMUL %[2]s, %s, %s", t.value(o[0]), valueScratch, t.register(o[1]), t.register(o[2]))
	case "LEAQ":
		t.loadAddress(o[0], t.register(o[1]))
	case "NEGL":
		t.emit("NEGSW %s, %[1]s", t.register(o[0]))
	case "ADCQ": // after NEGL, the carry says that its operand was not 0
		if number, ok := o[0].immediate(); !ok || number != 0 || t.neighbor(-1).opcode != "NEGL" {
			t.refuse()
		}
		t.emit("CINC NE, %s, %[1]s", t.register(o[1]))
	case "BSFQ":
		t.emit("RBIT %s, %s\nCLZ %[2]s, %[2]s", t.value(o[0]), t.register(o[1]))
	case "POPCNTL":
		value := t.produce(fmt.Sprintf("FMOVS %s, F{d0}", t.register(o[0])))
		total := t.produce("VUADDLV V{u0}.B8, V{d0}", t.produce("VCNT V{u0}.B8, V{d0}.B8", value))
		t.consume("FMOVS F{u0}, "+t.register(o[1]), total)
	case "PREFETCHT0", "PREFETCHT1":
		prepare, holder := t.pointer(o[0], addressScratch)
		t.emit("%sPRFM (%s), PLDL%cKEEP", prepare, holder, opcode[len(opcode)-1]+1)
	default:
		t.refuse()
	}
}

// symbol returns an operand that must be one of the package's variables.
func (t *translator) symbol(o operand) string {
	if m, _ := o.memory(); m.base != "SB" {
		t.refuse()
	}
	return string(o)
}

func (t *translator) move(opcode string, from, to operand) {
	m := moves[opcode]
	switch {
	case to.isMemory():
		prepare, place := t.place(to, m.bytes)
		t.emit("%s%s %s, %s", prepare, m.opcode, t.register(from), place)
	case from.isMemory():
		prepare, place := t.place(from, m.bytes)
		t.emit("%s%s %s, %s", prepare, m.opcode, place, t.register(to))
	default:
		t.emit("%s %s, %s", m.opcode, t.value(from), t.register(to))
	}
}

// update sets the flags only if a branch follows.
func (t *translator) update(opcode, value string, target operand) {
	name := arithmetic[opcode][0]
	if _, branch := branches[t.neighbor(1).opcode]; branch {
		name = arithmetic[opcode][1]
	}
	t.emit("%s %s, %s", name, value, t.register(target))
}

func (t *translator) loadAddress(o operand, into string) {
	if m, _ := o.memory(); m.base == "SB" && t.data.globals[globalName(m)] != nil {
		t.data.tables[globalName(m)] = true
		t.emit("MOVD $%s, %s", o, into)
		return
	}
	prepare, holder := t.pointer(o, into)
	if holder != into {
		prepare = fmt.Sprintf("MOVD %s, %s", holder, into)
	}
	t.emit("%s", strings.TrimSpace(prepare))
}
