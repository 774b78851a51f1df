package cpu

import (
	"math"
	"sync"

	"github.com/gclpr/gclpr/solver"
)

// groupRange is the lowest and the highest group among some rows.
type groupRange struct{ low, high int32 }

// within reports whether a span holds every group in the range.
func (r groupRange) within(span solver.Span) bool { return span.First <= r.low && r.high < span.End }

func (r groupRange) join(other groupRange) groupRange {
	return groupRange{min(r.low, other.low), max(r.high, other.high)}
}

// nodeGroups has, for each level and node of a tree, the groups under each child.
// A search passes over the children whose rows are all left out.
type nodeGroups [][][fanOut]groupRange

// setGroups takes each stored row's lowest and highest group. They differ only
// where a row stands for a site.
func (x *index) setGroups(lowest, highest []int32) {
	x.groups, x.highestGroups = lowest, highest
	x.spatialGroups = sync.OnceValue(func() nodeGroups { return x.groupsUnder(x.spatial()) })
	x.byCodeGroups = sync.OnceValue(func() nodeGroups { return x.groupsUnder(x.byCode) })
}

func (x *index) groupsAt(row int32) groupRange {
	return groupRange{x.groups[row], x.highestGroups[row]}
}

func (x *index) groupsUnder(t *tree) nodeGroups {
	levels := make(nodeGroups, len(t.boxes))
	for level, boxes := range t.boxes {
		levels[level] = make([][fanOut]groupRange, len(boxes)/(t.dims*2*fanOut))
		for node := range levels[level] {
			for child := range fanOut {
				levels[level][node][child] = groupRange{math.MaxInt32, math.MinInt32}
			}
		}
	}
	for place := range x.plan.Rows {
		row := int32(place) + t.shift
		if t.rows != nil {
			row = t.rows[place]
		}
		leaf := &levels[0][place/nodeRows][place/leafRows%fanOut]
		*leaf = leaf.join(x.groupsAt(row))
	}
	for level := 1; level < len(levels); level++ {
		for below, children := range levels[level-1] {
			parent := &levels[level][below/fanOut][below%fanOut]
			for _, child := range children {
				*parent = parent.join(child)
			}
		}
	}
	return levels
}

// leftOut returns a bit for each of a node's children that lies within a span.
func (g nodeGroups) leftOut(level, node int, span solver.Span) (children uint) {
	for child, r := range &g[level][node] {
		children |= uint(count(span.First <= r.low)&count(r.high < span.End)) << child
	}
	return children
}
