package cpu

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gclpr/gclpr/solver"
)

// finder searches the trees for one point at a time. It finds every row that
// is within reach, and may find a few more.
type finder struct {
	*index
	probe
	walks   []walk      // of the joined look-ups, started by the caller
	exclude solver.Span // set by the caller
	region  *region     // if not nil, it measures in place of the point

	// The first count of squares and rows are the candidates. From resolved
	// on they are as scanned: places in a tree, with no costs added.
	squares         []float32
	rows            []int32
	count, resolved int
	shrinkAt, most  int

	reach reach
	slack slack
	kth   float64 // at least the k-th smallest of squares
	bound float32 // on squares
	base  float64 // a cost that squares leave out, to keep their precision
	pass  pass
	// guessed says that the bound was tight from the start.
	guessed bool

	// A search starts from the last one's result, times a margin: the squared
	// distance on the axes within which the spatial tree had k rows.
	last, margin float64
	lastLimit    float64

	scanned int // counts leaves
	costs   []float64
	direct  []costedPlace
}

// pass is a search of one range of one tree.
type pass struct {
	*tree
	from, to int
	floor    float64    // no row in it costs less than base plus this
	visited  int        // rows whose codes come before this entry of the first walk are left out
	oneCode  bool       // the first walk's cost is floor for all rows
	groups   nodeGroups // nil if no row is left out
}

// forget drops what earlier searches left, which sways the candidates' order.
func (f *finder) forget() {
	f.last = math.Inf(1)
	f.lastLimit = math.Inf(1)
	f.margin = 1.3
	for i := range f.walks {
		f.walks[i].origin = noOrigin
	}
}

// setPoint sets the point to search from, and reports whether it can be done.
func (f *finder) setPoint(point []float32) bool {
	size := 0.0
	for _, coordinate := range point {
		size += float64(abs32(coordinate))
	}
	f.point, f.slack = point, f.slackAt(size)
	return size < farthest
}

// find collects the candidates within a reach, given in the frame's units.
func (f *finder) find(r reach) {
	const growth, decay, widestMargin = 1.1, 0.995, 3
	f.reach, f.most = r, math.MaxInt
	defer func() { f.lastLimit = f.limit() }()
	if r.k > 0 && r.plus == 0 && r.plusSquare == 0 && f.last < saturated {
		if f.search(math.Inf(1), f.last*f.margin) {
			f.margin = max(1, f.margin*decay)
			return
		}
		f.margin = min(f.margin*growth, widestMargin)
	}
	limit := math.Inf(1)
	if r.k == 0 {
		limit = f.slack.widen(r, 0, 0)
	}
	f.search(limit, math.Inf(1))
}

// findIn collects the rows whose measure from a region is within a limit. It
// gives up, and returns false, if there are more than most.
func (f *finder) findIn(r *region, limit float64, most int) bool {
	f.reach, f.region, f.most = reach{}, r, most
	f.search(limit, math.Inf(1))
	f.region = nil
	return f.count <= most
}

// reset drops the candidates, and starts from a limit on their squares.
func (f *finder) reset(limit float64) {
	f.count = 0
	f.resolved = 0
	f.base = 0
	f.kth = math.Inf(1)
	f.bound = asBound(limit)
	f.shrinkAt = f.reach.k
	if f.reach.k == 0 {
		f.shrinkAt = min(f.most, math.MaxInt-1) + 1
	}
}

// search reports whether the guess, in the form of last, was large enough for
// the result to stand.
func (f *finder) search(limit, guess float64) bool {
	f.reset(limit)
	f.guessed = guess < saturated || f.reach.k == 0
	rest, share := pass{to: f.plan.Rows}, 1.0
	if f.byCode != nil {
		if w := &f.walks[0]; w.Single {
			f.expect(w.Rest*f.frameScale*f.frameScale + guess)
		}
		rest.visited, rest.floor = f.searchCodes()
		if rest.floor > f.limit() || math.IsInf(rest.floor, 1) {
			f.shrink()
			return true
		}
		rest.floor = f.rebase(rest.floor * f.frameScale * f.frameScale)
		if f.base > 0 {
			share = math.Pow(1-float64(f.count)/float64(f.reach.k), 2/float64(f.dims))
		}
	}
	guess = f.expect(rest.floor + share*guess)
	rest.tree = f.spatial()
	f.run(rest)
	f.shrink()
	if f.reach.k > 0 {
		f.last = max(0, f.kth-rest.floor) / share
	}
	return f.kth <= guess
}

// expect lowers the bound to suit a guess at kth. It returns the guess, or
// infinity if the guess is of no use.
func (f *finder) expect(kth float64) float64 {
	if !(kth < min(f.kth, saturated/4)) {
		return math.Inf(1)
	}
	f.bound = asBound(f.slack.widen(f.reach, kth, f.base))
	f.shrinkAt = 2*f.reach.k + leafRows
	return kth
}

// limit returns the bound as a true squared distance.
func (f *finder) limit() float64 {
	if f.bound == math.MaxFloat32 {
		return math.Inf(1)
	}
	return (float64(f.bound) + f.base) / (f.frameScale * f.frameScale)
}

// radius returns the bound as a distance in the frame, apart from base.
func (f *finder) radius() float64 { return math.Sqrt(float64(f.bound)) }

func (f *finder) run(p pass) {
	f.pass = p
	switch {
	case f.exclude.First >= f.exclude.End:
	case p.tree == f.byCode:
		f.pass.groups = f.byCodeGroups()
	default:
		f.pass.groups = f.spatialGroups()
	}
	f.tighten()
	level := max(0, bits.Len(uint(p.from^(p.to-1)))-leafBits-1) / fanOutBits
	f.visit(level, p.from>>(leafBits+fanOutBits*(level+1)))
	f.resolve()
}

// tighten gives the probe what the pass's floor leaves of the bound.
func (f *finder) tighten() {
	f.within = f.bound
	if f.bound < math.MaxFloat32 && f.count <= f.most {
		f.within = float32(float64(f.bound) - f.pass.floor)
	} else if f.count > f.most {
		f.within = -1
	}
}

// visit searches a node's children that are within the bound.
func (f *finder) visit(level, node int) {
	var gaps [fanOut]float32
	var near uint
	boxes := f.pass.boxes[level][node*f.dims*2*fanOut:]
	if f.region == nil {
		near = nearBoxes(&f.probe, boxes, &gaps)
	} else {
		near = f.region.nearBoxes(f.within, boxes, &gaps)
	}
	if f.pass.groups != nil && near != 0 {
		near &^= f.pass.groups.leftOut(level, node, f.exclude)
	}
	first, shift := node*fanOut, leafBits+fanOutBits*level
	if f.pass.oneCode {
		near &= ^uint(0) << max(0, f.pass.from>>shift-first)
		near &= 1<<min(fanOut, (f.pass.to-1)>>shift-first+1) - 1
	}
	if level == 0 {
		if near != 0 {
			f.scan(node, near)
		}
		return
	}
	// After the nearest, the order matters little if the bound is already tight.
	for ordered := true; near != 0; ordered = !f.guessed {
		child := bits.TrailingZeros(near) % fanOut
		if ordered {
			child = nearestChild(&gaps, near)
		}
		near &^= 1 << child
		if gaps[child] <= f.within {
			f.visit(level-1, first+child)
		}
	}
}

func nearestChild(gaps *[fanOut]float32, among uint) int {
	nearest := uint32(math.MaxUint32)
	for child, gap := range gaps {
		absent := uint32(among>>child&1) - 1
		nearest = min(nearest, math.Float32bits(gap)&^(fanOut-1)|uint32(child)|absent)
	}
	return int(nearest % fanOut)
}

func (f *finder) scan(node int, leaves uint) {
	f.reserve(nodeRows)
	f.scanned += bits.OnesCount(leaves)
	before, first, squares, places := f.count, node*nodeRows, f.squares[f.count:], f.rows[f.count:]
	if f.region == nil {
		f.count += scanLeaves(&f.probe, f.pass.points[first*f.dims:], leaves, first, squares, places)
	} else {
		f.count += f.region.scanLeaves(leaves, first, f.pass.to, squares, places)
	}
	if f.pass.oneCode {
		f.confine(before)
	}
	if f.count >= f.shrinkAt {
		f.shrink()
	}
}

// confine drops the places of a scan that lie outside the pass, at either end.
func (f *finder) confine(first int) {
	for f.count > first && int(f.rows[f.count-1]) >= f.pass.to {
		f.count--
	}
	inside := first
	for inside < f.count && int(f.rows[inside]) < f.pass.from {
		inside++
	}
	if inside > first {
		copy(f.rows[first:], f.rows[inside:f.count])
		f.count = first + copy(f.squares[first:], f.squares[inside:f.count])
	}
}

func (f *finder) reserve(more int) {
	if need := f.count + more + vectorRows; need > len(f.rows) {
		f.rows, f.squares = slices.Grow(f.rows, need)[:len(f.rows)+need], slices.Grow(f.squares, need)[:len(f.rows)+need]
	}
}

// shrink lowers the bound to what the candidates so far allow.
func (f *finder) shrink() {
	f.resolve()
	if k := f.reach.k; k > 0 && f.count >= k {
		f.kth = float64(cutoff(f.squares[:f.count], k))
		f.bound = min(f.bound, asBound(f.slack.widen(f.reach, f.kth, f.base)))
		f.count = keepWithin(padded(f.squares[:f.count]), f.rows, f.bound)
		f.resolved, f.shrinkAt = f.count, f.count+f.count/2+leafRows/2
	}
	f.tighten()
}
