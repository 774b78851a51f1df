package cpu

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gclpr/gclpr/solver"
)

// mostCachedCodes is the size of the largest look-up whose walks are all kept.
// Tests lower it.
var mostCachedCodes = 1500

// noOrigin is no query's code.
const noOrigin = math.MinInt32

type lookup struct {
	*solver.Lookup
	number int                          // in the plan
	codes  []int32                      // of the stored rows
	cache  []atomic.Pointer[visitOrder] // by start, after one for kernels.NoCode
}

// large reports whether walks go only as far as they must.
func (l *lookup) large() bool { return !l.Single && l.cache == nil }

// newLookups puts the joined look-up that seems to narrow a search most first.
func newLookups(plan *solver.Plan) (joined, factors []*lookup) {
	for i := range plan.Lookups {
		l := &lookup{Lookup: &plan.Lookups[i], number: i}
		if !l.Single && l.Count <= mostCachedCodes {
			l.cache = make([]atomic.Pointer[visitOrder], l.Count+1)
		}
		if l.Joined {
			joined = append(joined, l)
		} else {
			factors = append(factors, l)
		}
	}
	strength := func(l *lookup) float64 {
		if l.Single && math.IsInf(l.Rest, 1) { // as a mere filter, it would make searches run far
			return float64(l.Count) * float64(l.Count)
		}
		return min(l.Rest, 1) * float64(l.Count)
	}
	slices.SortStableFunc(joined, func(a, b *lookup) int {
		return cmp.Or(cmp.Compare(count(b.large()), count(a.large())), cmp.Compare(strength(b), strength(a)))
	})
	return joined, factors
}

// visitOrder is the part of a walk that is known. Its first entry is not a code's:
// it holds the cost of those not reached yet.
type visitOrder struct {
	visited []int32
	costs   []float64
	shells  []shell // the first ends after that first entry
	place   []int32 // each code's in visited, or 0
	whole   bool
}

type shell struct {
	end    int
	beyond float64 // no later entry costs less
}

// walk gives the costs from one query's code, going only as far as is asked.
type walk struct {
	*lookup
	*visitOrder
	origin    int32
	reachable solver.Span
	certain   bool // the walk will reach all of those
	walker    *solver.ShellWalker
}

func newWalks(lookups []*lookup) []walk {
	walks := make([]walk, len(lookups))
	for i, l := range lookups {
		walks[i] = walk{lookup: l, origin: noOrigin}
	}
	return walks
}

func (w *walk) start(code int32) {
	if code == w.origin {
		return
	}
	w.origin = code
	switch {
	case w.Single:
		if w.visitOrder == nil {
			w.visitOrder = &visitOrder{visited: make([]int32, 2), costs: make([]float64, 2), whole: true}
			w.shells = []shell{{end: 1}, {2, math.Inf(1)}}
		}
		w.visited[1], w.shells = code, w.shells[:1+count(code >= 0)]
	case w.large():
		w.reachable, w.certain = w.Reach(code)
		w.restart()
	default:
		w.visitOrder = w.cache[code+1].Load()
		if w.visitOrder == nil {
			for w.restart(); w.advance(math.Inf(1)); {
			}
			w.cache[code+1].Store(w.visitOrder)
		}
	}
}

func (w *walk) restart() {
	if w.walker == nil {
		w.walker = w.NewShellWalker()
	}
	if w.visitOrder == nil {
		size := 1 + min(w.Count, mostCachedCodes)
		w.visitOrder = &visitOrder{visited: make([]int32, 1, size), costs: make([]float64, 1, size), place: make([]int32, w.Count)}
	}
	r := w.visitOrder
	for _, code := range r.visited[1:] {
		r.place[code] = 0
	}
	r.visited = r.visited[:1]
	r.costs = r.costs[:1]
	r.shells = append(r.shells[:0], shell{end: 1})
	r.whole = false
	r.costs[0] = math.Inf(1)
	w.walker.Start(w.origin)
}

// advance adds a shell, if there is one. Costs over enough are likely not needed.
func (w *walk) advance(enough float64) bool {
	r := w.visitOrder
	if r.whole {
		return false
	}
	first := len(r.visited)
	var beyond float64
	r.visited, r.costs, beyond = w.walker.AppendShell(r.visited, r.costs, enough)
	if len(r.visited) == first {
		r.whole, r.costs[0] = true, w.Rest
		return false
	}
	for i, code := range r.visited[first:] {
		r.place[code] = int32(first + i)
	}
	r.shells = append(r.shells, shell{len(r.visited), beyond})
	return true
}

// addCosts adds each row's cost. One over the limit may be given as infinite.
func (w *walk) addCosts(costs []float64, rows []int32, limit float64) {
	codes, costs := w.codes, costs[:len(rows)]
	switch {
	case w.Single:
		choices, origin := [2]float64{w.Rest, 0}, w.origin
		for i, row := range rows {
			costs[i] += choices[count(codes[row] == origin)]
		}
	case w.whole || w.passed(limit) && w.Rest > limit:
		known, place := w.costs, w.place
		for i, row := range rows {
			costs[i] += known[place[codes[row]]]
		}
	default:
		for i, row := range rows {
			costs[i] += w.walkTo(codes[row], limit)
		}
	}
}

// known returns a code's cost on a walk that is whole.
func (w *walk) known(code int32) float64 {
	if w.Single {
		return [2]float64{w.Rest, 0}[count(code == w.origin)]
	}
	return w.costs[w.place[code]]
}

func (w *walk) passed(limit float64) bool { return w.shells[len(w.shells)-1].beyond > limit }

func (w *walk) walkTo(code int32, limit float64) float64 {
	if !w.reachable.Holds(code) {
		return w.Rest
	}
	mayStop := w.certain || w.Rest > limit
	for w.place[code] == 0 && (!mayStop || !w.passed(limit)) && w.advance(math.Inf(1)) {
	}
	return w.costs[w.place[code]]
}

// dropVisited makes the cost infinite for rows whose codes come before an entry.
func (w *walk) dropVisited(costs []float64, rows []int32, entry int) {
	codes, choices := w.codes, [2]float64{0, math.Inf(1)}
	for i, row := range rows {
		if w.Single {
			costs[i] += choices[count(codes[row] == w.origin)]
		} else {
			costs[i] += choices[count(uint(w.place[codes[row]]-1) < uint(entry-1))]
		}
	}
}

func startAll(walks []walk, q *solver.Queries, query int32) {
	for i := range walks {
		walks[i].start(q.Codes[walks[i].number][query])
	}
}

// totalCosts returns the rows' costs, in the memory of an earlier result.
func totalCosts(costs []float64, walks []walk, rows []int32, limit float64) []float64 {
	costs = resized(costs, len(rows))
	clear(costs)
	for i := range walks {
		walks[i].addCosts(costs, rows, limit)
	}
	return costs
}
