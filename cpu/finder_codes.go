package cpu

import (
	"math"
	"unsafe"
)

// fewRows is the most rows of one code that are measured without its tree.
const fewRows = 4

// searchCodes searches the rows of the first walk's codes, cheapest first,
// until the others are out of reach or better found in the spatial tree. It
// returns the first entry that it did not do, and the least that is left can cost.
func (f *finder) searchCodes() (entry int, floor float64) {
	w := &f.walks[0]
	spatial := f.spatialIsQuicker()
	for shell := 1; ; shell++ {
		done := w.shells[shell-1]
		if math.IsInf(done.beyond, 1) && math.IsInf(w.Rest, 1) || done.beyond > f.limit() || spatial || f.count > f.most {
			return done.end, min(done.beyond, w.Rest)
		}
		if shell == len(w.shells) && !w.advance(f.limit()) {
			return done.end, w.Rest
		}
		f.searchShell(w.visited[done.end:w.shells[shell].end], w.costs[done.end:])
	}
}

// manyCodes is the number of codes in a window from which on it is quicker to
// try all rows that are near in space than to visit each code.
func (l *lookup) manyCodes(k int) int {
	return int(math.Sqrt(float64(max(k, leafRows) * l.Count / 16)))
}

func (f *finder) spatialIsQuicker() bool {
	w := &f.walks[0]
	if w.cache == nil {
		return false
	}
	if math.IsInf(f.lastLimit, 1) {
		return f.primary != f.byCode
	}
	many := w.manyCodes(f.reach.k)
	return many < len(w.costs) && w.costs[many] < f.lastLimit
}

func (f *finder) searchShell(codes []int32, costs []float64) {
	frameScale, starts := f.frameScale*f.frameScale, f.codeStart
	few := int32(fewRows * count(f.region == nil && f.manhattan == 0))
	f.direct = resized(f.direct, (len(codes)+1)*fewRows)
	direct, listed := f.direct, 0
	for i, code := range codes {
		from, to, cost := starts[code], starts[code+1], costs[i]*frameScale
		if to-from <= few {
			// All are written, and only as many counted, since a loop would mispredict.
			square := asSquare(cost)
			places := (*[fewRows]costedPlace)(direct[listed:])
			places[0], places[1] = costedPlace{from, square}, costedPlace{from + 1, square}
			places[2], places[3] = costedPlace{from + 2, square}, costedPlace{from + 3, square}
			listed += int(to - from)
		} else if asSquare(cost) <= f.bound {
			f.run(pass{tree: f.byCode, from: int(from), to: int(to), floor: cost, oneCode: true})
		}
	}
	if listed > 0 {
		f.measureDirectly(direct[:listed])
	}
}

// costedPlace is a place in the tree by code, with its code's cost.
type costedPlace struct {
	place int32
	cost  float32
}

func (f *finder) measureDirectly(places []costedPlace) {
	f.pass = pass{tree: f.byCode, to: f.plan.Rows, oneCode: true}
	f.reserve(len(places))
	rows, squares, found, points, point, bound := f.rows, f.squares, f.count, f.byCode.points, f.point, f.bound
	for _, p := range places {
		square, at := p.cost, int(p.place>>leafBits)*len(point)<<leafBits+int(p.place%leafRows)
		for axis, coordinate := range point {
			offset := points[at+axis<<leafBits] - coordinate
			square += offset * offset
		}
		rows[found], squares[found] = p.place, square
		found += count(square <= bound)
	}
	// Each shell costs a walk, so the bound is kept fresh.
	f.count = found
	if found > f.reach.k+f.reach.k/8 && f.reach.k > 0 {
		f.shrink()
	}
	f.resolve()
}

// prefetchCode starts to load a code's rows from their second copy. Queries in spatial
// order come to them at random, and would wait for each array in turn.
func (x *index) prefetchCode(code int32) {
	const mostRows = 2 * nodeRows
	if x.byCode == nil || x.byCode.shift == 0 || code < 0 {
		return
	}
	t := x.byCode
	from := int(x.codeStart[code])
	to := int(x.codeStart[code+1])
	if from == to || to-from > mostRows {
		return
	}
	prefetchSlice(t.boxes[0][from/nodeRows*x.dims*2*fanOut : ((to-1)/nodeRows+1)*x.dims*2*fanOut])
	prefetchSlice(t.points[from/leafRows*leafRows*x.dims : ((to-1)/leafRows+1)*leafRows*x.dims])
	from, to = from+int(t.shift), to+int(t.shift)
	prefetchSlice(x.joined[0].codes[from:to])
	for _, column := range x.columns {
		prefetchSlice(column[from:to])
	}
	if len(x.targets) > 0 {
		prefetchSlice(x.targets[0][from:to])
	}
}

func prefetchSlice[T any](values []T) {
	prefetch((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

// rebase makes the floor the base, if every candidate so far is surely nearer
// and more are needed. Otherwise a large cost would swamp the distances on the
// axes. It returns what is left of the floor.
func (f *finder) rebase(floor float64) float64 {
	if f.count >= f.reach.k || floor == 0 || floor > saturated {
		return floor
	}
	if f.count > 0 {
		_, largest := extent(padded(f.squares[:f.count]))
		if d := f.slack.above(math.Sqrt(float64(largest))); d*d >= floor {
			return floor
		}
	}
	clear(f.squares[:f.count])
	f.base = floor
	return 0
}

// resolve turns scanned places into rows, adds their costs, and drops those
// that are left out.
func (f *finder) resolve() {
	p, excludes := &f.pass, f.exclude.First < f.exclude.End
	if f.resolved == f.count || f.byCode == nil && !excludes {
		f.resolved = f.count
		return
	}
	rows, squares := f.rows[f.resolved:f.count], f.squares[f.resolved:f.count]
	if p.rows != nil {
		for i, place := range rows {
			rows[i] = p.rows[place]
		}
	} else if shift := p.shift; shift > 0 {
		for i := range rows {
			rows[i] += shift
		}
	}
	walks, known := f.walks, -f.base
	if p.oneCode {
		walks, known = walks[1:], p.floor
	}
	if len(walks) == 0 && !excludes { // the scan has kept just what is within the bound
		for i, cost := 0, asSquare(known); cost > 0 && i < len(squares); i++ {
			squares[i] += cost
		}
		f.resolved = f.count
		return
	}
	f.costs = totalCosts(f.costs, walks, rows, f.limit())
	costs, frameScale := f.costs, f.frameScale*f.frameScale
	if p.visited > 1 {
		f.walks[0].dropVisited(costs, rows, p.visited)
	}
	if excludes {
		for i, row := range rows {
			if f.groupsAt(row).within(f.exclude) {
				costs[i] = math.Inf(1)
			}
		}
	}
	f.count = f.resolved + addAndKeep(squares, rows, costs, frameScale, known, f.bound)
	f.resolved = f.count
}

// addAndKeep adds cost·frameScale + known to each square, and moves those that stay
// within the bound to the front, with their rows. It returns their number.
func addAndKeep(squares []float32, rows []int32, costs []float64, frameScale, known float64, bound float32) (kept int) {
	const infinite = 0x7ff << 52
	ceiling := math.Float64bits(saturated)
	for i, row := range rows {
		cost := math.Float64bits(costs[i]*frameScale + known)
		square := squares[i] + float32(math.Float64frombits(min(cost, ceiling)))
		rows[kept], squares[kept] = row, square
		kept += count(square <= bound) & count(cost != infinite)
	}
	return kept
}
