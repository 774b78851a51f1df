package main

import (
	"errors"
	"maps"
	"slices"
)

type registerSet map[register]bool

// liveAfter returns, for each op, the registers whose values may yet be read.
func liveAfter(ops []op) []registerSet {
	labels := map[string]int{}
	before := make([]registerSet, len(ops)+1)
	after := make([]registerSet, len(ops))
	for i, o := range ops {
		labels[o.label] = i
	}
	for changed := true; changed; {
		changed = false
		for i, o := range slices.Backward(ops) {
			after[i] = registerSet{}
			if !o.ends {
				maps.Copy(after[i], before[i+1])
			}
			if o.target != "" {
				maps.Copy(after[i], before[labels[o.target]])
			}
			live := maps.Clone(after[i])
			if !isDead(o, after[i]) {
				for _, r := range o.defs {
					delete(live, r)
				}
				for _, r := range o.reads() {
					live[r] = true
				}
			}
			changed = changed || len(live) != len(before[i])
			before[i] = live
		}
	}
	return after
}

// isDead reports whether an op only writes vector registers that nothing reads.
func isDead(o op, live registerSet) bool {
	return len(o.defs) > 0 && !slices.ContainsFunc(o.defs, func(r register) bool { return live[r] })
}

func removeDead(ops []op) (kept []op) {
	for i, live := range liveAfter(ops) {
		if !isDead(ops[i], live) {
			kept = append(kept, ops[i])
		}
	}
	return kept
}

// propagateCopies reads originals in place of their copies, up to the next label
// or jump. A value that is the same in both halves then takes one register.
func propagateCopies(ops []op) []op {
	originals := map[register]register{}
	for i := range ops {
		o := &ops[i]
		if o.label != "" || o.target != "" {
			clear(originals)
		}
		o.uses = slices.Clone(o.uses)
		for u, r := range o.uses {
			if original, copied := originals[r]; copied && !o.pinned {
				o.uses[u] = original
			}
		}
		maps.DeleteFunc(originals, func(copied, original register) bool {
			return slices.Contains(o.defs, copied) || slices.Contains(o.defs, original)
		})
		if o.isCopy && o.defs[0] != o.uses[0] {
			originals[o.defs[0]] = o.uses[0]
		}
	}
	return ops
}

// allocate gives each temporary a register of the processor's that is free for
// as long as it lives, and if it can, one that makes a copy needless.
func allocate(ops []op, registers int) ([]register, error) {
	conflicts := make([][]register, registers)
	partners := make([][]register, registers)
	link := func(lists [][]register, a, b register) {
		lists[a] = append(lists[a], b)
		lists[b] = append(lists[b], a)
	}
	for i, live := range liveAfter(ops) {
		o := ops[i]
		if o.isCopy {
			link(partners, o.defs[0], o.uses[0])
		}
		for _, def := range o.defs {
			for _, other := range slices.Concat(slices.Collect(maps.Keys(live)), o.defs) {
				if other != def && (!o.isCopy || other != o.uses[0]) {
					link(conflicts, def, other)
				}
			}
		}
	}

	const none = -1
	colours := slices.Repeat([]register{none}, registers)
	for r := range register(vectorRegisters) {
		colours[r] = r
	}
	anyRegister := slices.Clone(colours[:vectorRegisters])
	slices.Reverse(anyRegister) // avo takes the lowest first
	tryColours := func(r register, candidates []register) {
		for _, candidate := range candidates {
			colour := colours[candidate]
			taken := slices.ContainsFunc(conflicts[r], func(other register) bool { return colours[other] == colour })
			if colours[r] == none && colour != none && !taken {
				colours[r] = colour
			}
		}
	}
	for r := register(vectorRegisters); int(r) < registers; r++ {
		tryColours(r, partners[r])
	}
	for r := register(vectorRegisters); int(r) < registers; r++ {
		tryColours(r, slices.Concat(partners[r], anyRegister))
		if colours[r] == none {
			return nil, errors.New("no vector register is free")
		}
	}
	return colours, nil
}
