package gclpr

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/gclpr/gclpr/internal/array"
)

// MaxRows is the most rows that a fit takes.
const MaxRows = math.MaxInt32 / 2

// rounding is the share of a value by which an exact fit may miss it.
const rounding = 1e-12

// training is the rows that a model is fitted on. Each has every input, a
// positive weight and at least one target.
type training struct {
	data Table
	rows int
	// targets are on the scale of the fit, with NaN where one is missing.
	targets [][]float64
	// lowest is each target's smallest observed value, less its rounding.
	lowest []float64
	// leftOut lists the rows of the caller's table that are not here.
	leftOut []int32
	sites   func() sites
}

// LeftOut counts the rows that were left out of a fit for one reason.
type LeftOut struct {
	Reason string `json:"reason"`
	Rows   int    `json:"rows"`
}

// newTraining copies the usable rows out of the caller's table.
func newTraining(data Table, spec Spec) (*training, []LeftOut, error) {
	data, rows, err := data.take(spec.TrainingInputs())
	if err != nil {
		return nil, nil, err
	}
	if rows > MaxRows {
		return nil, nil, fmt.Errorf("the data has %d rows, and the limit is %d", rows, MaxRows)
	}
	if err := checkValues(data, spec); err != nil {
		return nil, nil, err
	}
	dropped, reasons := unusableRows(data, rows, spec)
	kept := rowsWhere(rows, func(row int) bool { return !dropped[row] })
	if len(kept) == 0 {
		return nil, nil, noRowsError(reasons)
	}
	t, err := trainingOn(data.gather(kept), len(kept), spec)
	if err != nil {
		return nil, nil, err
	}
	t.leftOut = slices.Clone(rowsWhere(rows, func(row int) bool { return dropped[row] }))
	return t, reasons, nil
}

// trainingOn takes over a table whose rows are all usable.
func trainingOn(data Table, rows int, spec Spec) (*training, error) {
	t := &training{data: data, rows: rows, targets: data.numbers(spec.Targets)}
	t.sites = sync.OnceValue(func() sites { return findSites(data, spec) })
	for i, values := range t.targets {
		lowest := math.Inf(1)
		for _, value := range values {
			if value < lowest {
				lowest = value
			}
		}
		if math.IsInf(lowest, 1) {
			return nil, fmt.Errorf("target %q has no value in any usable row", spec.Targets[i])
		}
		t.lowest = append(t.lowest, lowest-rounding*math.Abs(lowest))
		if spec.Transform != "" {
			t.targets[i] = make([]float64, rows)
			for row, value := range values {
				t.targets[i][row] = spec.Transform.Apply(value)
			}
		}
	}
	return t, nil
}

// unusableRows counts each row under the first reason that applies.
func unusableRows(data Table, rows int, spec Spec) (dropped []bool, reasons []LeftOut) {
	dropped = make([]bool, rows)
	drop := func(reason string, applies func(row int) bool) {
		count := 0
		for row := range dropped {
			if !dropped[row] && applies(row) {
				dropped[row] = true
				count++
			}
		}
		if count > 0 {
			reasons = append(reasons, LeftOut{reason, count})
		}
	}
	withoutTargets := spec
	withoutTargets.Targets = nil
	for _, input := range withoutTargets.TrainingInputs() {
		column := data[input.Name]
		drop("missing "+input.Name, func(row int) bool {
			return input.Number && math.IsNaN(column.Numbers[row]) || input.Label && column.Labels[row] == ""
		})
	}
	targets, reason := data.numbers(spec.Targets), "missing every target"
	if len(targets) == 1 {
		reason = "missing " + spec.Targets[0]
	}
	drop(reason, func(row int) bool {
		return !slices.ContainsFunc(targets, func(values []float64) bool { return !math.IsNaN(values[row]) })
	})
	if weights := data[spec.Weights].Numbers; weights != nil {
		drop("weight 0", func(row int) bool { return weights[row] == 0 })
	}
	return dropped, reasons
}

func noRowsError(reasons []LeftOut) error {
	if len(reasons) == 0 {
		return errors.New("the data has no rows")
	}
	counts := make([]string, len(reasons))
	for i, r := range reasons {
		counts[i] = fmt.Sprintf("%s in %d", r.Reason, r.Rows)
	}
	return fmt.Errorf("no row is usable: %s", strings.Join(counts, ", "))
}

// noticeOutOfBounds speaks up when the data contradicts the spec's bounds.
func (t *training) noticeOutOfBounds(spec Spec, o Options) {
	if spec.Min == nil && spec.Max == nil {
		return
	}
	low, high := spec.bounds()
	for _, name := range spec.Targets {
		if slices.ContainsFunc(t.data[name].Numbers, func(value float64) bool { return value < low || value > high }) {
			o.noticef("%q has values outside min and max: they are fitted as they are, and only predictions are bounded", name)
			return
		}
	}
}

// sourceRows returns each row's place in the caller's table.
func (t *training) sourceRows() []int32 {
	return rowsWhere(t.rows+len(t.leftOut), func(row int) bool {
		_, gone := slices.BinarySearch(t.leftOut, int32(row))
		return !gone
	})
}

// rowsWith lists the rows in which a target has a value.
func (t *training) rowsWith(target int) []int32 {
	return rowsWhere(t.rows, func(row int) bool { return !math.IsNaN(t.targets[target][row]) })
}

// sharingGaps sorts targets into groups that lack values in the same rows.
func (t *training) sharingGaps(targets []int) (groups [][]int) {
	groupOf := map[string]int{}
	gaps := make([]byte, t.rows)
	for _, target := range targets {
		for row, value := range t.targets[target] {
			if gaps[row] = 0; math.IsNaN(value) {
				gaps[row] = 1
			}
		}
		group, known := groupOf[string(gaps)]
		if !known {
			group = len(groups)
			groupOf[string(gaps)], groups = group, append(groups, nil)
		}
		groups[group] = append(groups[group], target)
	}
	return groups
}

// sample returns at most size of the items, in a seeded random order.
func sample[T any](items []T, size int, seed uint64) []T {
	items = slices.Clone(items)
	random := rand.New(rand.NewPCG(seed, uint64(len(items))))
	size = min(size, len(items))
	for i := range size {
		j := i + random.IntN(len(items)-i)
		items[i], items[j] = items[j], items[i]
	}
	return items[:size]
}

func indices(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func everyRow(count int) []int32 { return array.Sequence(0, count) }
