package cpu

import (
	"math"
	"math/bits"
	"slices"
)

// On many axes a tree prunes little, and each query reads much of the data. It is
// then quicker to read all of it once for a whole quad.

// exhaustiveLeaves is how many leaves a quad's scan does, for one query, in the
// time that a tree search takes for one. Tests raise it.
var exhaustiveLeaves = 6

// canBeExhaustive reports whether a job is one for which it is worth asking.
func (x *index) canBeExhaustive(j *job) bool {
	const fewestAxes, fewestQueries = 4, 64
	return x.dims >= fewestAxes && j.Len >= fewestQueries && x.manhattan == 0 && j.widest.Neighbors > 0 &&
		!slices.ContainsFunc(x.joined, (*lookup).large)
}

// exhaustivePays searches the trees for a few of a job's queries, and counts the
// leaves that they scan.
func (w *worker) exhaustivePays(j *job, o order) bool {
	const samples = 2 * lanes
	var picked []int32
	for i := range samples {
		run := o.appendRun(w.queries[:0], i*o.runs()/samples)
		if len(run) == 0 {
			return false
		}
		picked = append(picked, run[len(run)/2])
	}
	w.queries = append(w.queries[:0], picked...)
	w.job = j
	defer func() { w.job = nil }()
	w.load()
	f := &w.finder
	f.scanned = 0
	for i := range w.queries {
		f.forget()
		if !w.setQuery(f, i) {
			return false
		}
		f.find(w.inFrame(j.reach))
	}
	// With no tree to order the rows, keeping k of them costs as much as measuring
	// so many times k.
	const keepingCost = 64
	return f.scanned*leafRows*exhaustiveLeaves > samples*(w.plan.Rows+keepingCost*j.reach.k)
}

// searchExhaustively finds the candidates of all lanes, as search does of one.
func (w *worker) searchExhaustively(quad int) bool {
	if w.laneFinders == nil {
		for range lanes {
			w.laneFinders = append(w.laneFinders, finder{index: w.index, walks: newWalks(w.joined)})
		}
	}
	s := &w.laneScan
	s.points = resized(s.points, w.dims*lanes)
	for lane := range lanes {
		f := &w.laneFinders[lane]
		if !w.setQuery(f, quad*lanes+lane) {
			return false
		}
		f.reach, f.most = w.inFrame(w.job.reach), math.MaxInt
		f.reset(math.Inf(1))
		f.pass = pass{tree: w.primary, to: w.plan.Rows}
		s.bounds[lane] = f.bound
		for axis, coordinate := range f.point {
			s.points[axis*lanes+lane] = coordinate
		}
	}
	// Starting among the queries' own rows makes the bounds tight early.
	own := []span{w.searchedSpan(w.job.Queries, w.queries[quad*lanes])}
	w.primary.locate(w.laneFinders[0].point, own)
	nodes := (w.plan.Rows + nodeRows - 1) / nodeRows
	for i := range nodes {
		w.scanNode((own[0].from/nodeRows + i) % nodes)
	}
	for lane := range lanes {
		f := &w.laneFinders[lane]
		f.shrink()
		w.keepFound(f, lane)
	}
	return true
}

// scanNode gives each lane's finder the rows of a node that are within its bound.
func (w *worker) scanNode(node int) {
	s, points := &w.laneScan, w.primary.points[node*nodeRows*w.dims:]
	leaves := min(fanOut, len(points)/(leafRows*w.dims))
	if widestScanForLanes(s, points, leaves) == 0 {
		return
	}
	finders := (*[lanes]finder)(w.laneFinders)
	for lane := range finders {
		finders[lane].reserve(nodeRows)
	}
	for leaf, near := range s.near[:leaves] {
		for ; near != 0; near &= near - 1 {
			bit := bits.TrailingZeros64(near)
			f := &finders[bit/leafRows%lanes]
			f.squares[f.count] = s.squares[leaf][bit%(lanes*leafRows)]
			f.rows[f.count] = int32(node*nodeRows + leaf*leafRows + bit%leafRows)
			f.count++
		}
	}
	for lane := range finders {
		if f := &finders[lane]; f.count >= f.shrinkAt {
			f.shrink()
			s.bounds[lane] = f.bound
		}
	}
}
