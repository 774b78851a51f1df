package main

import (
	"regexp"
	"strconv"
	"strings"
)

// routine is a function of amd64 assembly, as avo prints it.
type routine struct {
	name, argumentBytes string
	body                []instruction
}

// instruction is a label, or an opcode with its destination last.
type instruction struct {
	label, opcode string
	operands      []operand
}

type operand string

// global is read-only data, in 64-bit words.
type global []uint64

var (
	textLine = regexp.MustCompile(`^TEXT ·(\w+)\(SB\).*\$\d+-(\d+)`)
	dataLine = regexp.MustCompile(`^DATA (\w+)<>\+\d+\(SB\)/8, \$(\w+)`)
	address  = regexp.MustCompile(`^(.*?)\((\w+)\)(?:\((\w+)\*(\d)\))?$`)
)

func parse(source string) (routines []routine, globals map[string]global) {
	globals = map[string]global{}
	add := func(i instruction) { routines[len(routines)-1].body = append(routines[len(routines)-1].body, i) }
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, "//")
		fields := strings.Fields(strings.ReplaceAll(line, ",", " "))
		text := textLine.FindStringSubmatch(line)
		datum := dataLine.FindStringSubmatch(line)
		switch {
		case text != nil:
			routines = append(routines, routine{name: text[1], argumentBytes: text[2]})
		case datum != nil:
			word, _ := strconv.ParseUint(datum[2], 0, 64)
			globals[datum[1]] = append(globals[datum[1]], word)
		case len(fields) == 1 && strings.HasSuffix(fields[0], ":"):
			add(instruction{label: strings.TrimSuffix(fields[0], ":")})
		case len(fields) > 0 && line[0] == '\t':
			i := instruction{opcode: fields[0]}
			for _, field := range fields[1:] {
				i.operands = append(i.operands, operand(field))
			}
			add(i)
		}
	}
	return routines, globals
}

// memory is the address offset + base + index × scale. The offset may name a
// parameter, a global, or a field in go_asm.h.
type memory struct {
	offset, base, index string
	scale               int
}

func (o operand) memory() (memory, bool) {
	parts := address.FindStringSubmatch(string(o))
	if parts == nil {
		return memory{}, false
	}
	scale, _ := strconv.Atoi(parts[4])
	return memory{offset: parts[1], base: parts[2], index: parts[3], scale: scale}, true
}

func (o operand) isMemory() bool { return strings.HasSuffix(string(o), ")") }

func (o operand) immediate() (int64, bool) {
	digits, found := strings.CutPrefix(string(o), "$")
	value, err := strconv.ParseInt(digits, 0, 64)
	return value, found && err == nil
}

// vector returns the number of an X or Y register.
func (o operand) vector() (int, bool) {
	number, err := strconv.Atoi(string(o[1:]))
	return number, err == nil && (o[0] == 'X' || o[0] == 'Y')
}
