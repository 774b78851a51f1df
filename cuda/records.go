//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/solver"
)

const (
	lanes    = C.LANES
	leafRows = C.LEAF_ROWS
)

// records is a plan arranged as the kernels read it; see Rows in job.h.
type records struct {
	*solver.Plan
	// sources has, for each column before the tail, the plan's column that it
	// holds. The entries for look-up codes mean nothing.
	sources []int
	lookups []*lookup // the joined ones first
	factors []C.Factor
	tree    *tree
	// firstFeature is where the features start in a record.
	firstFeature int
}

func newRecords(plan *solver.Plan) *records {
	r := &records{Plan: plan}
	var dimensions []dimension
	for _, axis := range plan.Axes {
		r.sources = append(r.sources, axis.Column)
		dimensions = append(dimensions, dimension{values: plan.Columns[axis.Column], scale: axis.InverseScale})
	}
	for _, l := range r.addLookups(true) {
		codes := make([]float64, plan.Rows)
		convert(codes, l.Codes)
		dimensions = append(dimensions, dimension{values: codes, scale: l.typicalDistance(), codes: true})
	}
	r.addLookups(false)
	r.firstFeature = r.addColumns(0, plan.Features)
	for _, f := range plan.Factors {
		r.factors = append(r.factors, C.Factor{
			inverse_scale: C.double(f.InverseScale), sphere_radius: C.double(f.SphereRadius),
			first: C.int32_t(r.addColumns(f.First, f.Dims)), dims: C.int32_t(f.Dims), kernel: C.int32_t(f.Kernel),
		})
	}
	r.tree = newTree(dimensions, plan.Rows)
	return r
}

// with returns the records of other observations, on the same tree.
func (r *records) with(o solver.Observations) (*records, error) {
	plan, err := r.With(o)
	changed := *r
	changed.Plan = plan
	return &changed, err
}

// header lacks only the addresses, which differ between devices.
func (r *records) header() C.Rows {
	header := C.Rows{
		count: C.int32_t(r.Rows), depth: C.int32_t(r.tree.depth), stride: C.int32_t(r.stride()), tail: C.int32_t(len(r.sources)),
		axes: C.int32_t(len(r.Axes)), manhattan: C.int32_t(r.Manhattan),
		lookups: C.int32_t(len(r.lookups)), joined_lookups: C.int32_t(len(r.tree.dimensions) - len(r.Axes)),
		features: C.int32_t(r.Features), first_feature: C.int32_t(r.firstFeature),
		factor_count: C.int32_t(len(r.factors)), target_count: C.int32_t(len(r.Targets)),
		kernel_only: flag(r.Weights == nil && len(r.factors) == 0 &&
			!slices.ContainsFunc(r.lookups, func(l *lookup) bool { return !l.Joined || !l.Single })),
	}
	if r.Weights != nil {
		header.log_largest_weight = C.double(math.Log(floats.Max(r.Weights)))
	}
	for a := range min(len(r.Axes), C.LEADING_AXES) {
		header.leading_scales[a] = C.double(r.Axes[a].InverseScale)
	}
	for f := range min(r.Features, C.LEADING_AXES) {
		header.leading_units[f] = C.double(r.Units[f])
	}
	return header
}

// onPlane reports whether the rows have the shape that shape.cuh specialises.
func (r *records) onPlane() bool {
	return r.Features == 2 && len(r.Axes) == 2 && slices.Equal(r.sources, []int{0, 1}) && r.Manhattan == 0 && len(r.factors) == 0
}

func (r *records) stride() int { return len(r.sources) + C.TAIL }

// addLookups adds the joined look-ups or the others, and returns all so far.
func (r *records) addLookups(joined bool) []*lookup {
	for i := range r.Lookups {
		if r.Lookups[i].Joined == joined {
			r.lookups = append(r.lookups, &lookup{Lookup: &r.Lookups[i], index: i})
			r.sources = append(r.sources, -1)
		}
	}
	return r.lookups
}

// addColumns returns where a run of the plan's columns starts in a record.
// Features that are the first axes, as they usually are, are not repeated.
func (r *records) addColumns(first, count int) int {
	wanted := make([]int, count)
	for i := range wanted {
		wanted[i] = first + i
	}
	if count <= len(r.sources) && slices.Equal(r.sources[:count], wanted) {
		return 0
	}
	r.sources = append(r.sources, wanted...)
	return len(r.sources) - count
}

// fillRecords writes the records from a position on. It takes a column at a
// time, so that the waits for scattered rows overlap.
func (r *records) fillRecords(records []float64, first int) {
	stride, tail := r.stride(), len(r.sources)
	rows := r.tree.order[first:][:len(records)/stride]
	for i, row := range rows {
		record := records[i*stride+tail:]
		record[C.ROW_WEIGHT] = 1
		record[C.ROW_POSITION] = float64(first + i)
		record[C.ROW_GROUP] = float64(row)
	}
	for c, source := range r.sources {
		if source >= 0 {
			gather(records[c:], stride, r.Columns[source], rows)
		} else {
			gather(records[c:], stride, r.lookups[c-len(r.Axes)].Codes, rows)
		}
	}
	gather(records[tail+C.ROW_TARGET:], stride, r.Targets[0], rows)
	if r.Weights != nil {
		gather(records[tail+C.ROW_WEIGHT:], stride, r.Weights, rows)
	}
	if r.Groups != nil {
		gather(records[tail+C.ROW_GROUP:], stride, r.Groups, rows)
	}
}

// across returns a function that writes every column's value at each position from one on.
func (r *records) across(columns [][]float64) func([]float64, int) {
	return func(values []float64, first int) {
		rows := r.tree.order[first:][:len(values)/len(columns)]
		for c, column := range columns {
			gather(values[c:], len(columns), column, rows)
		}
	}
}

func gather[T int32 | float64](to []float64, stride int, column []T, rows []int32) {
	for i, row := range rows {
		to[i*stride] = float64(column[row])
	}
}

func convert(to []float64, from []int32) {
	for i, value := range from {
		to[i] = float64(value)
	}
}

func flag(set bool) C.int32_t {
	if set {
		return 1
	}
	return 0
}
