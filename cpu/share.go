package cpu

import (
	"math"
	"slices"

	"github.com/gclpr/gclpr/solver"
)

// hierarchyLevels is the number of sizes of group in a run: 4 queries, 16, 64...
const hierarchyLevels = longestRunBits / 2

// hierarchy is a run's queries in nested groups, each of four smaller ones. A
// group's candidates are filtered from those of the group around it.
type hierarchy struct {
	boxes [hierarchyLevels][]float32 // for each group, its lower then its upper corner
	// spacings has, for each group, the mean diagonal of its quads.
	spacings [hierarchyLevels][]float32
	lists    [hierarchyLevels + 1]candidates
	region   region
	reach    reach
	limit    float64 // on joined costs

	centre, lower, upper []float32
}

// canShare reports whether near queries are sure to have near windows.
func (w *worker) canShare() bool {
	return len(w.queries) > lanes && w.manhattan == 0 && !w.job.searchExcludes && !w.reachVaries() &&
		w.job.reach.k <= w.plan.Rows/2
}

func (w *worker) share() {
	w.hierarchy.reach = w.inFrame(w.job.reach)
	w.descend(w.hierarchy.enclose(w.points, w.dims), 0, nil)
}

// enclose finds the groups' boxes, and returns the level that has only one.
func (n *hierarchy) enclose(points []float32, dims int) (level int) {
	quads := len(points) / (lanes * dims)
	boxes, spacings := resized(n.boxes[0], quads*2*dims), resized(n.spacings[0], quads)
	for quad := range quads {
		var square float32
		for axis := range dims {
			p := points[quad*lanes*dims+axis:]
			a, b, c, d := p[0], p[dims], p[2*dims], p[3*dims]
			low := min(a, b, c, d)
			high := -min(-a, -b, -c, -d)
			boxes[quad*2*dims+axis], boxes[(quad*2+1)*dims+axis] = low, high
			square += (high - low) * (high - low)
		}
		spacings[quad] = float32(math.Sqrt(float64(square)))
	}
	for n.boxes[0], n.spacings[0] = boxes, spacings; len(spacings) > 1; level++ {
		outer, coarser := n.boxes[level+1][:0], n.spacings[level+1][:0]
		for first := 0; first < len(spacings); first += 4 {
			outer = append(outer, boxes[first*2*dims:][:2*dims]...)
			box := outer[len(outer)-2*dims:]
			sum := spacings[first]
			end := min(first+4, len(spacings))
			for group := first + 1; group < end; group++ {
				for axis := range dims {
					box[axis] = min(box[axis], boxes[group*2*dims+axis])
					box[dims+axis] = max(box[dims+axis], boxes[(group*2+1)*dims+axis])
				}
				sum += spacings[group]
			}
			coarser = append(coarser, sum/float32(end-first))
		}
		boxes, spacings = outer, coarser
		n.boxes[level+1], n.spacings[level+1] = boxes, spacings
	}
	return level
}

// descend fits a group's queries. list, unless nil, holds all their windows.
func (w *worker) descend(level, group int, list *candidates) {
	n := &w.hierarchy
	if list == nil && level > 0 {
		list = w.collect(level, group)
	}
	if list != nil {
		list = w.narrow(level, group, list)
	}
	switch {
	case level > 0:
		for inner := 4 * group; inner < min(4*group+4, len(n.spacings[level-1])) && !w.job.stopped(); inner++ {
			w.descend(level-1, inner, list)
		}
	case list == nil || list.count > 5*max(w.lastCount, leafRows):
		w.fitApart(group)
	default:
		w.fitTogether(group, list.rows(), n.limit)
	}
}

// collect searches the trees for a whole group, or returns nil if its queries
// are too far apart for that to pay.
func (w *worker) collect(level, group int) *candidates {
	const candidatesPerQuery = 32
	n, f := &w.hierarchy, &w.finder
	queries := w.queries[group*lanes<<(2*level):]
	queries = queries[:min(len(queries), lanes<<(2*level))]
	r := &n.region
	r.cover(n.boxes[level][group*2*w.dims:], &w.frame)
	n.centre = n.centre[:0]
	for _, s := range r.sides {
		n.centre = append(n.centre, s.centre)
	}
	if !w.overlapping(level, group) || !w.sameCodes(queries) || !f.setPoint(n.centre) || !(r.radius < farthest) {
		return nil
	}
	startAll(f.walks, w.job.Queries, queries[0])
	f.exclude = solver.Span{}
	f.find(n.reach)
	w.lastCount = f.count
	w.lastRadius = f.radius()
	if !w.overlapping(level, group) {
		return nil
	}
	list, kth := &n.lists[level+1], 0.0
	if k := n.reach.k; k > 0 {
		kth = math.Inf(1)
		if f.count >= k {
			list.fill(f)
			kth = n.bracket(list)
		}
	}
	limit := (r.limit(n.reach, kth) + r.shift()) * (1 + 4*w.relative)
	if !f.findIn(r, limit, candidatesPerQuery*len(queries)+16*w.lastCount) {
		return nil
	}
	list.fill(f)
	n.limit = f.limit()
	return list
}

// overlapping reports whether a group's windows, if like the last one found,
// have enough in common. The region must cover the group.
func (w *worker) overlapping(level, group int) bool {
	radius := w.lastRadius
	dims := float64(w.dims)
	if w.lastCount < leafRows { // short lists are cheap, even if mostly unused
		radius *= math.Pow(leafRows/float64(w.lastCount+1), 1/dims)
	}
	return w.lastCount <= w.plan.Rows/2 && float64(w.hierarchy.spacings[level][group])*dims <= 2*radius && w.hierarchy.region.radius*dims <= 10*radius
}

func (w *worker) sameCodes(queries []int32) bool {
	for _, l := range w.joined {
		codes := w.job.Codes[l.number]
		if slices.ContainsFunc(queries, func(query int32) bool { return codes[query] != codes[queries[0]] }) {
			return false
		}
	}
	return true
}

// narrow returns the candidates that can be in a window of the group.
func (w *worker) narrow(level, group int, from *candidates) *candidates {
	n := &w.hierarchy
	// Filtering pays once it can drop this many. Nearest only measures a candidate,
	// so it can afford more.
	spare := n.reach.k/4 + vectorRows
	if w.job.neighbors != nil {
		spare += 4 * vectorRows
	}
	if from.count <= n.reach.k+spare {
		return from
	}
	n.region.cover(n.boxes[level][group*2*w.dims:], &w.frame)
	bound := asBound(n.region.limit(n.reach, n.bracket(from)))
	to := &n.lists[level]
	to.filter(from, n.lower, bound, level == 0)
	return to
}

// bracket measures candidates from the region, and returns the k-th upper
// measure, or 0 if k is 0.
func (n *hierarchy) bracket(list *candidates) (kth float64) {
	if n.reach.k > 0 {
		n.region.anchorIn(list.box())
	}
	length := len(list.column(costColumn))
	n.lower, n.upper = resized(n.lower, length), resized(n.upper, length+vectorRows)
	bracket(n.region.sides, list.columns, list.stride, n.lower, n.upper)
	if n.reach.k == 0 {
		return 0
	}
	return float64(cutoff(n.upper[:list.count], n.reach.k))
}
