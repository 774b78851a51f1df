package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const poolName = "constants"

// quadword is the contents of a NEON register.
type quadword [2]uint64

// data is the read-only data of the translation: a pool of constants, which one
// register reaches, and the tables whose address is taken.
type data struct {
	globals map[string]global
	pool    []quadword
	tables  map[string]bool
}

func newData(globals map[string]global) *data {
	return &data{globals: globals, tables: map[string]bool{}}
}

// globalName returns the name of the global that an address starts at.
func globalName(m memory) string { return strings.TrimSuffix(strings.TrimSuffix(m.offset, "+0"), "<>") }

// offsetOf adds a constant to the pool if it is new.
func (d *data) offsetOf(value quadword) int {
	if !slices.Contains(d.pool, value) {
		d.pool = append(d.pool, value)
	}
	return 16 * slices.Index(d.pool, value)
}

func (d *data) write(out io.Writer) {
	var pool global
	for _, value := range d.pool {
		pool = append(pool, value[:]...)
	}
	writeGlobal(out, poolName, pool)
	for _, name := range slices.Sorted(maps.Keys(d.tables)) {
		writeGlobal(out, name, d.globals[name])
	}
}

func writeGlobal(out io.Writer, name string, words global) {
	fmt.Fprintln(out)
	for i, word := range words {
		fmt.Fprintf(out, "DATA %s<>+%d(SB)/8, $0x%016x\n", name, 8*i, word)
	}
	fmt.Fprintf(out, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, 8*len(words))
}
