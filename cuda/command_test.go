//go:build cuda

package cuda_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/solver/conformance"
)

// TestCommand runs testdata/*.txtar on the kit's build of gclpr. $KIT is the
// kit, and points.csv and few.csv have the columns x, y, kind, z, present and count.
func TestCommand(t *testing.T) {
	needTestDriver(t)
	kit, err := filepath.Abs("../bin/gpu-kit")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"near": near},
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{driverVariable, "LD_LIBRARY_PATH", "LD_PRELOAD", "ASAN_OPTIONS", "PYTHON", "GCLPR_PEERS"} {
				env.Setenv(name, os.Getenv(name))
			}
			env.Setenv("KIT", kit)
			env.Setenv("PATH", kit+":"+os.Getenv("PATH"))
			return errors.Join(writePoints(env.WorkDir, "points.csv", 300), writePoints(env.WorkDir, "few.csv", 60))
		},
	})
}

func writePoints(folder, name string, rows int) error {
	s, table := newScene(rows, 2), "x,y,kind,z,present,count\n"
	for row, z := range s.Targets[0] {
		count := math.Floor(math.Exp(z))
		table += fmt.Sprintf("%v,%v,%c,%v,%v,%v\n", s.Features[0][row], s.Features[1][row], 'a'+row%3, z, min(count, 1), count)
	}
	return os.WriteFile(filepath.Join(folder, name), []byte(table), 0o600)
}

// near FILE FILE checks that two tables differ only by rounding.
func near(ts *testscript.TestScript, _ bool, files []string) {
	cells := func(file string) []string {
		return regexp.MustCompile(`[,\n]`).Split(strings.TrimSpace(ts.ReadFile(file)), -1)
	}
	got, want := cells(files[0]), cells(files[1])
	if len(got) != len(want) {
		ts.Fatalf("%d cells, not %d", len(got), len(want))
	}
	for i := range want {
		g, gotErr := strconv.ParseFloat(got[i], 64)
		w, wantErr := strconv.ParseFloat(want[i], 64)
		rounding := gotErr == nil && wantErr == nil && math.Abs(g-w) <= conformance.WellConditionedTolerance*(1+math.Abs(w))
		if got[i] != want[i] && !rounding {
			ts.Fatalf("cell %d is %s, not %s", i, got[i], want[i])
		}
	}
}
