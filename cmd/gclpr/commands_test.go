package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fileIn(t *testing.T, dir, name string) string {
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(content)
}

func saveIn(t *testing.T, dir, name, content string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func TestPrintedFlagsGiveTheSameModel(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs a POSIX shell")
	}
	dir := t.TempDir()
	rows := strings.SplitAfter(fileIn(t, oraclesDir, "train.csv"), "\n")[:80]
	rows[0] = strings.Replace(rows[0], "a,b,", `it's $(a),"b, in m²",`, 1)
	saveIn(t, dir, "train.csv", strings.Join(rows, ""))
	saveIn(t, dir, "my edges.csv", fileIn(t, oraclesDir, "edges.csv"))
	for _, flags := range [][]string{
		{"--features", `it's $(a),"b, in m²"`, "--geo", "lon,lat", "--category", "kind,kernel=exponential", "--weights", "w", "--min", "-50"},
		{"--cyclic", "hour,period=24", "--graph", "node,edges=my edges.csv,length=km,unreachable=20", "--folds", "3", "--seed", "7", "--missing", ""},
		{"--features", "east,north", "--category", "kind", "--estimator", "kriging"},
		{"--features", "c", "--geo", "lon,lat", "--estimator", "local"},
		{"--features", "c,grade", "--no-tune", "--guard", "off", "--robust", "density", "--metric", "mahalanobis"},
	} {
		printed := outputOf(t, dir, append([]string{"fit", "train.csv", "--target", "y", "-o", "first"}, flags...)...)
		settings := regexp.MustCompile(`(?m)^Settings: (.*)$`).FindStringSubmatch(printed)
		require.NotNil(t, settings, printed)
		again := exec.Command("sh", "-c", "gclpr fit train.csv -o second "+settings[1])
		again.Dir = dir
		out, err := again.CombinedOutput()
		require.NoError(t, err, string(out))
		assert.True(t, fileIn(t, dir, "first") == fileIn(t, dir, "second"), settings[1])
	}
}

func TestTenThousandTargetsEndToEnd(t *testing.T) {
	const targets, points = 10_000, 40
	dir := t.TempDir()
	var data strings.Builder
	names := make([]string, targets)
	for i := range names {
		names[i] = "y" + strconv.Itoa(i)
	}
	data.WriteString("x," + strings.Join(names, ","))
	for x := range points {
		fmt.Fprint(&data, "\n", x)
		for i := range targets {
			data.WriteString("," + strconv.Itoa(i+x+2*(x%2)-1)) // the noise cancels midway between two points
		}
	}
	saveIn(t, dir, "spectra.csv", data.String())
	saveIn(t, dir, "queries.csv", "x\n20.5\n")
	printed := outputOf(t, dir, "fit", "spectra.csv", "--features", "x", "--neighbors", "9", "--no-tune", "-o", "model",
		"--target", strings.Join(names[:targets/2], ","), "--target", strings.Join(names[targets/2:], ","))
	assert.Contains(t, printed, "9980 more in --json")
	got := columnsOfCSV(t, outputOf(t, dir, "predict", "model", "queries.csv"))
	require.Len(t, got, 1+2*targets)
	assertCell(t, "10019.5", got["prediction_y9999"][0], 1e-9, "the last target")
}

func TestInterruptLeavesOutputUntouched(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix signals")
	}
	dir := t.TempDir()
	saveIn(t, dir, "model", "precious")
	var stderr strings.Builder
	cmd := exec.Command("gclpr", "fit", "-", "--target", "y", "--features", "x", "-o", "model")
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// This is more than a pipe holds, so it returns only once the program is reading.
	_, err = stdin.Write([]byte("x,y\n" + strings.Repeat("1,2\n", 1<<18)))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))

	require.EqualError(t, cmd.Wait(), "exit status 1")
	assert.Equal(t, "gclpr: interrupted\n", stderr.String())
	assert.Equal(t, "precious", fileIn(t, dir, "model"))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "a temporary file is left")
}

func TestExplanationsAddUpToPredictions(t *testing.T) {
	dir := t.TempDir()
	model, queries := filepath.Join(dir, "model"), filepath.Join(dir, "queries.csv")
	saveIn(t, dir, "queries.csv", "a\n"+strings.Repeat("1\n5\n9\n", 1000)) // more than one batch
	outputOf(t, oraclesDir, "fit", "train.csv", "--target", "y", "--features", "a", "--neighbors", "6", "--no-tune", "-o", model)
	predictions := columnsOfCSV(t, outputOf(t, dir, "predict", model, queries))["prediction"]
	explained := columnsOfCSV(t, outputOf(t, dir, "explain", model, queries))
	sums := make([]float64, len(predictions))
	for row, text := range explained["query"] {
		var query int
		var weight, observed float64
		_, err := fmt.Sscan(text+" "+explained["equivalent_weight"][row]+" "+explained["observed"][row], &query, &weight, &observed)
		require.NoError(t, err)
		sums[query-1] += weight * observed
	}
	for query, sum := range sums {
		assertCell(t, predictions[query], fmt.Sprint(sum), 1e-9, fmt.Sprint("query ", query+1))
	}
}
