package blend

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/ensemble"
	"github.com/gclpr/gclpr/internal/gap"
	"github.com/gclpr/gclpr/internal/tune"
	"github.com/gclpr/gclpr/kernels"
)

// A window of rows sees only the rim of a large gap, one or two of many clustered
// stations, or too few noisy points. A window of cell means sees further at the same cost.
const (
	// The first cells hold this many rows on average, and each further size so many times more.
	firstMerge, furtherMerge = 3, 8
	// There are at most so many sizes, the largest ones, with at least so many cells.
	mostSizes, fewestCells = 3, 40
	// widestCell is a share of the extent.
	widestCell = 1.0 / 8
)

// addCells adds kriging of cell means, at several sizes.
func (b *builder) addCells(ctx context.Context) error {
	search, _ := b.search(tune.LikelihoodTerms / 2)
	start := b.Members[ensemble.Main]
	for _, cells := range b.cellSizes() {
		member := start
		member.Cells = cells
		if err := b.FitCovariance(ctx, &member, search, true); err != nil {
			return err
		}
		misses, err := b.ChooseNeighbors(ctx, &member, tune.KrigingNeighbors[:2]...)
		if err != nil {
			return err
		}
		b.Members, b.misses = append(b.Members, member), append(b.misses, misses)
	}
	return nil
}

// cellSizes returns some, the smallest first.
func (b *builder) cellSizes() (sizes []*ensemble.Cells) {
	if !b.Space.Mapped() {
		return nil
	}
	plan, rows := b.Largest(), b.Rows()
	widest := slices.IndexFunc(plan.Order.Sides[:], func(side float64) bool { return side <= math.Sqrt2*widestCell*b.Space.Extent })
	counts := map[int]int{}
	count := func(depth int) int {
		if counts[depth] == 0 {
			counts[depth] = b.cells(depth).Count(rows, plan)
		}
		return counts[depth]
	}
	most := len(plan.Rows)
	if twins := b.Members[ensemble.Main].Cells; twins != nil {
		most = twins.Count(rows, plan)
	}
	deepest := gap.Depth - 1
	for most /= firstMerge; widest >= 0 && most >= fewestCells && count(widest) <= most; most = count(deepest) / furtherMerge {
		deepest = widest + sort.Search(deepest-widest, func(i int) bool { return count(widest+i+1) > most })
		if count(deepest) >= fewestCells {
			sizes = append(sizes, b.cells(deepest))
		}
	}
	return sizes[max(len(sizes)-mostSizes, 0):]
}

// cells returns the blocks at some depth, cut along every other input as finely, in the main member's distance.
func (b *builder) cells(depth int) *ensemble.Cells {
	spec, rows := b.Geometry.Spec(b.spec, b.Space), b.Largest().Base
	scales := b.Members[ensemble.Main].Covariance().Scales
	c := &ensemble.Cells{Depth: depth, Side: b.Largest().Order.Sides[depth], Bins: make([]config.Figure, len(scales))}
	// reach is the gap that makes a scaled distance of 1.
	reach := math.Inf(1)
	for input, scale := range scales {
		if unit, onAxes := b.axisUnit(spec, input); onAxes {
			reach = min(reach, scale*unit)
		}
	}
	for input, scale := range scales {
		_, onAxes := b.axisUnit(spec, input)
		switch context := input - len(spec.Features); {
		case onAxes || math.IsInf(scale, 1):
			c.Bins[input] = config.Figure(math.Inf(1))
		case context < 0 || binnable(rows.Contexts[context].Space):
			if width := scale * c.Side / reach; width > 0 {
				c.Bins[input] = config.Figure(width)
			}
		}
	}
	return c
}

// axisUnit reports whether an input lies along the space's axes, and the gap that one of its units makes.
func (b *builder) axisUnit(spec config.Spec, input int) (unit float64, onAxes bool) {
	if input >= b.spec.ScaleCount() {
		return 1, true
	}
	var columns []string
	if input < len(spec.Features) {
		columns = spec.Features[input : input+1]
	} else if c := input - len(spec.Features); !ensemble.Unjoinable(b.training.Contexts[c]) {
		columns = spec.Contexts[c].Columns
	}
	if slices.Equal(columns, b.Space.Axes) && b.Space.Place {
		return 1, true
	}
	if len(columns) == 1 && slices.Contains(b.Space.Axes, columns[0]) {
		return b.Space.Units[slices.Index(b.Space.Axes, columns[0])], true
	}
	return 0, false
}

// binnable reports whether a context's values are in the units of its distance.
func binnable(space kernels.Space) bool {
	block, ok := space.(kernels.Block)
	return ok && block.SphereRadius() == 0
}
