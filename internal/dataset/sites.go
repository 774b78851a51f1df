package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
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

// Sites groups the rows by place. It has no groups if rows have no place.
type Sites struct {
	Groups  []int32
	Count   int
	Columns []string
	// Spatial is false for the mere replicates of a design.
	Spatial bool
}

// Sites finds the rows' sites, the first time that it is called.
func (t *Training) Sites() Sites { return t.sites() }

// findSites takes places from a spatial context, or else from two inputs that
// look like coordinates, or else from all inputs if they are plain numbers.
func findSites(data Table, spec config.Spec) Sites {
	var numbers []string
	for _, input := range spec.Inputs() {
		if input.Number {
			numbers = append(numbers, input.Name)
		}
	}
	s := Sites{Spatial: true}
	if place, ok := PlaceOf(spec); ok {
		s.Columns = place.Columns
	} else if s.Columns = coordinatesAmong(data, numbers); s.Columns == nil {
		if slices.ContainsFunc(spec.Contexts, func(c config.Context) bool { return !c.Numeric() && !c.Learned() }) {
			return Sites{}
		}
		s.Columns, s.Spatial = numbers, false
	}
	places := solver.NewPlaces()
	s.Groups = places.Add(data.Numbers(s.Columns))
	s.Count = places.Count()
	return s
}

// Repeat reports whether sites have enough readings each to be held out whole.
func (s Sites) Repeat() bool {
	return s.Count >= fewestSites && len(s.Groups) >= readingsPerSite*s.Count
}

// KeptWholeBy reports whether no site has rows in two of the groups.
func (s Sites) KeptWholeBy(groups []int32) bool {
	groupOf := make([]int32, s.Count)
	for row, group := range groups {
		groupOf[s.Groups[row]] = group
	}
	return slices.Equal(array.Gather(groupOf, s.Groups), groups)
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
