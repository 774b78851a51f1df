package gclpr

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// DefaultFolds is how many folds CrossValidate makes, unless told otherwise.
const DefaultFolds = 5

// Validation says which rows are held out together. If it is empty, that is one
// row at a time, or one site at a time when sites repeat.
type Validation struct {
	// Folds alone deals the rows at random into this many folds. With Column
	// or BlockSize it deals whole groups, and with Rolling it counts the runs.
	Folds int `json:"folds,omitempty"`
	// Column holds out the rows that share a label in this column.
	Column string `json:"column,omitempty"`
	// BlockSize holds out squares of this side: in km on a geographic context,
	// or else in the units of a numeric context of two columns.
	BlockSize float64 `json:"block_size,omitempty"`
	// Rolling names a column of times. Each of the last runs of its distinct
	// values is predicted from all that came before it.
	Rolling string `json:"rolling,omitempty"`
	// ByRow holds out one row at a time even when sites repeat.
	ByRow bool `json:"by_row,omitempty"`
}

func (v Validation) check() error {
	schemes := 0
	for _, given := range []bool{v.Column != "", v.BlockSize != 0, v.Rolling != "", v.ByRow} {
		if given {
			schemes++
		}
	}
	switch {
	case schemes > 1:
		return settingErrorf("give just one of a fold column, blocks, a rolling column and leave-one-out")
	case v.Folds < 0 || v.Folds == 1 && v.Rolling == "":
		return settingErrorf("folds is %d: give 2 or more", v.Folds)
	case v.BlockSize < 0 || !finite(v.BlockSize):
		return settingErrorf("the block size is %g: give a positive distance", v.BlockSize)
	}
	return nil
}

// partition sorts the training rows into groups that are held out together.
type partition struct {
	name   string
	groups []int32 // nil stands for a group a row
	count  int
	// rolling holds out all later groups too, and never scores group 0.
	rolling bool
}

// partition applies the spec's validation to the rows.
func (t *training) partition(spec Spec) (partition, error) {
	v := spec.Validation
	p := partition{name: "leave-one-out", count: t.rows}
	switch {
	case v.Rolling != "":
		return rollingPartition(v, t.data[v.Rolling].Numbers)
	case v.Column != "":
		p = numbered("groups of "+v.Column, t.data[v.Column].Labels)
	case v.BlockSize > 0:
		blocks, err := t.blocks(spec)
		if err != nil {
			return p, err
		}
		p = numbered(fmt.Sprintf("blocks of %g", v.BlockSize), blocks)
	case v.Folds == 0 && !v.ByRow:
		if sites := t.sites(); sites.repeat() {
			p = sites.partition
		}
	}
	if v != (Validation{}) && p.count < max(2, v.Folds) {
		groups := p.name
		if p.groups == nil {
			groups = "rows"
		}
		return p, settingErrorf("%d folds need as many %s, and the data has only %d", max(2, v.Folds), groups, p.count)
	}
	if v.Folds > 0 {
		p = p.dealt(v.Folds, spec.Seed)
	}
	return p, nil
}

// numbered groups rows by key, in order of first appearance.
func numbered[Key comparable](name string, keys []Key) partition {
	p := partition{name: name, groups: make([]int32, len(keys))}
	groupOf := map[Key]int32{}
	for row, key := range keys {
		if _, known := groupOf[key]; !known {
			groupOf[key] = int32(len(groupOf))
		}
		p.groups[row] = groupOf[key]
	}
	p.count = len(groupOf)
	return p
}

// dealt shuffles the groups into folds.
func (p partition) dealt(folds int, seed uint64) partition {
	foldOf := make([]int32, p.count)
	for i, group := range sample(everyRow(p.count), p.count, seed) {
		foldOf[group] = int32(i % folds)
	}
	if p.groups == nil {
		return partition{name: fmt.Sprintf("%d random folds", folds), groups: foldOf, count: folds}
	}
	return partition{name: fmt.Sprintf("%d folds of %s", folds, p.name), groups: array.Gather(foldOf, p.groups), count: folds}
}

func rollingPartition(v Validation, times []float64) (partition, error) {
	runs := cmp.Or(v.Folds, DefaultFolds)
	distinct := slices.Compact(array.Sorted(times))
	length := len(distinct) / (runs + 1)
	if length == 0 {
		return partition{}, settingErrorf("%q has %d distinct values, too few for %d rolling runs", v.Rolling, len(distinct), runs)
	}
	p := partition{name: fmt.Sprintf("%d rolling runs of %s", runs, v.Rolling), count: runs + 1, rolling: true}
	for _, time := range times {
		rank, _ := slices.BinarySearch(distinct, time)
		p.groups = append(p.groups, int32(max(0, runs-(len(distinct)-1-rank)/length)))
	}
	return p, nil
}

func (t *training) blocks(spec Spec) ([][2]float64, error) {
	c, ok := spec.spatialContext()
	if !ok {
		return nil, settingErrorf("blocks need a geo context, or a numeric context of two columns")
	}
	size, places := spec.Validation.BlockSize, t.data.numbers(c.Columns)
	const kmPerDegree = kernels.EarthRadius * math.Pi / 180
	blocks := make([][2]float64, t.rows)
	for row := range blocks {
		x, y := places[0][row], places[1][row]
		if c.geographic() {
			y *= kmPerDegree
			middle := (math.Floor(y/size) + 0.5) * size / kernels.EarthRadius
			x *= kmPerDegree * math.Abs(math.Cos(middle))
		}
		blocks[row] = [2]float64{math.Floor(x / size), math.Floor(y / size)}
	}
	return blocks, nil
}

// restrict returns the partition of some of the rows.
func (p partition) restrict(rows []int32) partition {
	p.groups = array.Gather(p.groups, rows)
	return p
}

// scorable lists the places in rows whose rows have something to be predicted
// from, and are marked in among unless that is nil. p is restricted to rows.
func (p partition) scorable(rows []int32, among []bool) []int32 {
	return rowsWhere(len(rows), func(i int) bool {
		return (!p.rolling || p.groups[i] > 0) && (among == nil || among[rows[i]])
	})
}

// holdOut returns the problem with these groups, and queries at the given rows
// that cannot see their own group.
func (p partition) holdOut(problem solver.Problem, rows []int32) (*solver.Problem, *solver.Batch) {
	problem.Groups = p.groups
	batch := problem.LeavingOut(rows)
	if p.rolling {
		for i := range batch.Exclude {
			batch.Exclude[i].End = math.MaxInt32
		}
	}
	return &problem, batch
}
