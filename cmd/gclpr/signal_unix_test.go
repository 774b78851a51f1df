//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSignalsLeaveNoTemporaryFileForLong(t *testing.T) {
	// Children inherit an ignored signal, as when the tests run under nohup, but not a handled one.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)

	g := newLongGrid(t)
	temporaries := func() []string {
		names, err := filepath.Glob(g.path(".gclpr-*"))
		require.NoError(t, err)
		return names
	}
	// start begins a prediction of queries that end only when finish is called.
	start := func(prefix string) (cmd *exec.Cmd, finish func()) {
		cmd = g.shell(prefix + "exec gclpr predict model.gclpr - -o out.csv")
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		go func() {
			rows := bytes.Repeat([]byte("0.5,0.5\n"), 64) // a pipe takes this much whole
			for _, err := io.WriteString(stdin, "x,y\n"); err == nil; {
				_, err = stdin.Write(rows)
			}
		}()
		require.Eventually(t, func() bool { return len(temporaries()) == 1 }, time.Minute, time.Millisecond)
		return cmd, func() { stdin.Close() }
	}

	hungUp, _ := start("")
	require.NoError(t, hungUp.Process.Signal(syscall.SIGHUP))
	require.ErrorContains(t, hungUp.Wait(), "exit status 1")
	require.Empty(t, temporaries())

	killed, _ := start("")
	require.NoError(t, killed.Process.Kill())
	require.ErrorContains(t, killed.Wait(), "killed")
	require.Len(t, temporaries(), 1)
	require.NoError(t, g.shell("gclpr predict model.gclpr points.csv -o other.csv").Run())
	require.Empty(t, temporaries())

	underNohup, finish := start("trap '' HUP; ")
	require.NoError(t, underNohup.Process.Signal(syscall.SIGHUP))
	finish()
	require.NoError(t, underNohup.Wait())
	require.FileExists(t, g.path("out.csv"))
}
