//go:build arm64 && !noasm

package cpu

// useAssembly is read by every assembly function, which jumps to its plain twin
// if it is false. Every arm64 processor that Go runs on has NEON.
var useAssembly = true
