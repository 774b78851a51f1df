//go:build amd64 && !noasm

package cpu

import "golang.org/x/sys/cpu"

// useAssembly is read by every assembly function, which jumps to its plain twin if
// it is false. GODEBUG=cpu.avx2=off clears it.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasPOPCNT
