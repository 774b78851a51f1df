package gclpr

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

const (
	// Sites repeat when there are this many readings a site on average, and
	// enough sites for one to be predicted from the others.
	readingsPerSite = 2
	fewestSites     = 8
	// toldApart is the share of scattered sites that either coordinate alone
	// must tell apart. Rounding merges a few.
	toldApart = 0.75
)

func (c Context) geographic() bool {
	switch c.Kind.(type) {
	case kernels.Geo, *kernels.Geo, *kernels.Snapped:
		return true
	}
	return false
}

func (c Context) numeric() bool { return c.Kind.Name() == kernels.Numeric{}.Name() }

// spatialContext returns the context that says where a row is, if any does.
func (s Spec) spatialContext() (Context, bool) {
	i := slices.IndexFunc(s.Contexts, Context.geographic)
	if i < 0 {
		i = slices.IndexFunc(s.Contexts, func(c Context) bool { return c.numeric() && len(c.Columns) >= 2 })
	}
	if i < 0 {
		return Context{}, false
	}
	return s.Contexts[i], true
}

// sites groups the rows by place. It has no groups if rows have no place.
type sites struct {
	partition
	columns []string
	// spatial is false for the mere replicates of a design.
	spatial bool
}

// findSites takes places from a spatial context, or else from two inputs that
// look like coordinates, or else from all inputs if they are plain numbers.
func findSites(data Table, spec Spec) sites {
	var numbers []string
	for _, input := range spec.Inputs() {
		if input.Number {
			numbers = append(numbers, input.Name)
		}
	}
	s := sites{spatial: true}
	if c, ok := spec.spatialContext(); ok {
		s.columns = c.Columns
	} else if s.columns = coordinatesAmong(data, numbers); s.columns == nil {
		if slices.ContainsFunc(spec.Contexts, func(c Context) bool { return !c.numeric() && !c.learned() }) {
			return sites{}
		}
		s.columns, s.spatial = numbers, false
	}
	places := solver.NewPlaces()
	s.partition = partition{name: "whole sites", groups: places.Add(data.numbers(s.columns))}
	s.count = places.Count()
	return s
}

func (s sites) repeat() bool {
	return s.count >= fewestSites && len(s.groups) >= readingsPerSite*s.count
}

// keptWholeBy reports whether no site has rows in two of the partition's groups.
func (s sites) keptWholeBy(p partition) bool {
	groupOf := make([]int32, s.count)
	for row, group := range p.groups {
		groupOf[s.groups[row]] = group
	}
	return slices.Equal(array.Gather(groupOf, s.groups), p.groups)
}

// coordinatesAmong finds two columns that repeat together, as those of stations
// do. The factors of a design cross each other instead.
func coordinatesAmong(data Table, names []string) []string {
	if len(names) < 2 {
		return nil
	}
	levels := make([]int, len(names))
	for i, name := range names {
		values := data[name].Numbers
		if levels[i] = len(distinctPoints(values, values, len(values)/readingsPerSite)); levels[i] < fewestSites {
			continue
		}
		for j, other := range names[:i] {
			most := min(int(float64(min(levels[i], levels[j]))/toldApart), len(values)/readingsPerSite)
			if points := distinctPoints(data[other].Numbers, values, most); points != nil && scattered(points) {
				return []string{other, name}
			}
		}
	}
	return nil
}

// distinctPoints returns nil as soon as it has found more than the most.
func distinctPoints(xs, ys []float64, most int) [][2]float64 {
	seen := map[[2]float64]bool{}
	for row, x := range xs {
		if seen[[2]float64{x, ys[row]}] = true; len(seen) > most {
			return nil
		}
	}
	return slices.Collect(maps.Keys(seen))
}

// scattered is false for two forms of one variable: an age and a year of birth,
// or the sine and cosine of an hour.
func scattered(points [][2]float64) bool {
	monotone := func(sign float64) bool {
		byY := func(a, b [2]float64) int { return cmp.Compare(sign*a[1], sign*b[1]) }
		slices.SortFunc(points, func(a, b [2]float64) int { return cmp.Or(cmp.Compare(a[0], b[0]), byY(a, b)) })
		return slices.IsSortedFunc(points, byY)
	}
	offCircle := func(p [2]float64) bool { return math.Abs(math.Hypot(p[0], p[1])-1) > 0.01 }
	return !monotone(1) && !monotone(-1) && slices.ContainsFunc(points, offCircle)
}
