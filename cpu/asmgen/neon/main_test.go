package main

import (
	"strings"
	"testing"
)

func TestEachRoutineFallsBackOnItsOwn(t *testing.T) {
	const source = `
TEXT ·unknown(SB), NOSPLIT, $0-8
	VRCPPS Y0, Y1
	RET
TEXT ·unsigned(SB), NOSPLIT, $0-8
l1:
	CMPQ AX, CX
	JCS l1
	RET
TEXT ·known(SB), NOSPLIT, $0-8
	MOVQ v+0(FP), AX
	VMOVUPD (AX), Y0
	VADDPD Y0, Y0, Y0
	VMOVUPD Y0, (AX)
	RET
`
	warnings := 0
	text := translateFile(source, func(string, ...any) { warnings++ })
	for _, want := range []string{"JMP ·unknownGo(SB)", "JMP ·unsignedGo(SB)", "WORD $0x4e7fd7ff // fadd v31.2d, v31.2d, v31.2d"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
	if warnings != 2 {
		t.Errorf("%d warnings, not 2", warnings)
	}
}
