package cpu

import (
	"math"

	"github.com/gclpr/gclpr/solver"
)

// worker is one thread's scratch memory. It takes a run of queries, finds
// their candidates, and fits them a quad at a time: four queries, one a lane.
type worker struct {
	*index
	job       *job
	finder    finder
	quad      quad
	hierarchy hierarchy

	queries []int32   // the run, padded to whole quads by repeating the last
	values  []vec     // for each quad, a vec a column, as stored
	points  []float32 // for each query
	lanes   [lanes]struct {
		rows  []int32
		costs []float64
	}
	rows  []int32
	costs []float64
	spans []span

	laneFinders []finder // for an exhaustive search
	laneScan    laneScan

	// What the last search for a single query found, which predicts the next.
	lastCount  int
	lastRadius float64
	unsearched int // quads since then
}

func (w *worker) bind(x *index) {
	if w.index == nil {
		w.index = x
		w.finder = finder{index: x, walks: newWalks(x.joined)}
		w.finder.manhattan = x.manhattan
		w.quad.bind(x)
	}
}

func (w *worker) solve(j *job, o order, run int) {
	w.queries = o.appendRun(w.queries[:0], run)
	if len(w.queries) == 0 {
		return
	}
	for len(w.queries)%lanes != 0 {
		w.queries = append(w.queries, w.queries[len(w.queries)-1])
	}
	w.job, w.quad.job = j, j
	// Nothing carries over from the last run, so results do not depend on scheduling.
	w.lastCount = 0
	w.lastRadius = math.Inf(1)
	w.unsearched = 0
	w.finder.forget()
	w.load()
	if w.canShare() {
		w.share()
	} else {
		for quad := 0; quad < len(w.queries)/lanes && !j.stopped(); quad++ {
			w.fitApart(quad)
		}
	}
	w.job, w.quad.job = nil, nil
}

// load reads the run's values, and places its queries in the frame.
func (w *worker) load() {
	columns := len(w.columns)
	w.values, w.points = resized(w.values, len(w.queries)/lanes*columns), resized(w.points, len(w.queries)*w.dims)
	for c := range w.job.Columns {
		column := &w.job.Columns[c]
		unit := w.unit(c)
		width := uint32(len(column.Across))
		for i, query := range w.queries {
			if column.Separable() {
				w.values[i/lanes*columns+c][i%lanes] = column.Across[uint32(query)%width] * column.Down[uint32(query)/width] * unit
			} else {
				w.values[i/lanes*columns+c][i%lanes] = column.Values[query] * unit
			}
		}
	}
	for a, axis := range w.plan.Axes {
		scale := 1 / w.unit(axis.Column)
		for i := range w.queries {
			w.points[i*w.dims+a] = w.place(a, w.values[i/lanes*columns+axis.Column][i%lanes]*scale)
		}
	}
}

func (w *worker) begin(quad int) {
	w.quad.begin([lanes]int32(w.queries[quad*lanes:]), w.values[quad*len(w.columns):][:len(w.columns)])
}

// fitTogether fits a quad whose queries have the same candidates. Joined costs
// over the limit are out of reach.
func (w *worker) fitTogether(quad int, rows []int32, limit float64) {
	w.begin(quad)
	squares := w.quad.measure(slots{rows, true})
	if walks := w.finder.walks; len(walks) > 0 && !w.quad.addSharedCosts(squares, w.quad.candidates, walks) {
		for lane, query := range w.quad.queries {
			if lane == 0 || !w.sameCodes(w.quad.queries[lane-1:lane+1]) {
				startAll(walks, w.job.Queries, query)
				w.costs = totalCosts(w.costs, walks, rows, limit)
			}
			for i, cost := range w.costs {
				squares[i][lane] += cost
			}
		}
	}
	w.quad.fit()
}

// wide reports whether windows hold so many of the rows that a search is no gain.
func (w *worker) wide() bool { return max(w.lastCount, w.job.reach.k) > w.plan.Rows/5 }

// fitApart fits a quad with a search for each query.
func (w *worker) fitApart(quad int) {
	const searchEvery = 64
	w.unsearched++
	if w.unsearched >= searchEvery {
		w.lastCount = 0
	}
	if !w.wide() {
		w.unsearched = 0
		if w.measureApart(quad, false) {
			w.quad.fit()
			return
		}
	}
	if w.wide() && w.canStream(w.job) && w.measureApart(quad, true) {
		w.quad.stream()
	} else {
		w.fitTogether(quad, w.everyRow(), math.Inf(1))
	}
}

// measureApart gives the quad each query's own candidates: for its window, or
// only for its nearest row. It fails if every row must be looked at.
func (w *worker) measureApart(quad int, onlyNearest bool) bool {
	w.begin(quad)
	if !w.searchAll(quad, onlyNearest) {
		return false
	}
	longest := 0
	for lane := range lanes {
		longest = max(longest, len(w.lanes[lane].rows))
	}
	w.rows = resized(w.rows, longest*lanes)
	for lane := range lanes {
		found, rows := w.lanes[lane].rows, w.rows
		for i, row := range found {
			rows[i*lanes+lane] = row
		}
		for i := len(found); i < longest; i++ {
			rows[i*lanes+lane] = 0
		}
	}
	squares := w.quad.measure(slots{w.rows, false})
	for lane := range lanes {
		for i, cost := range w.lanes[lane].costs {
			squares[i][lane] += cost
		}
		for i := len(w.lanes[lane].rows); i < longest; i++ {
			squares[i][lane] = math.Inf(1)
		}
	}
	return true
}

func (w *worker) searchAll(quad int, onlyNearest bool) bool {
	if w.job.exhaustive {
		return w.searchExhaustively(quad)
	}
	for lane := range lanes {
		if !w.search(quad, lane, onlyNearest) {
			return false
		}
	}
	return true
}

// setQuery sets a finder on one of the run's queries, if the frame can hold it.
func (w *worker) setQuery(f *finder, i int) bool {
	startAll(f.walks, w.job.Queries, w.queries[i])
	f.exclude = solver.Span{}
	if w.job.searchExcludes {
		f.exclude = w.job.Exclude[w.queries[i]]
	}
	return f.setPoint(w.points[i*w.dims:][:w.dims])
}

// search finds one lane's candidates, and their joined costs. It fails if they
// are too many to be worth it, or if the query is too far away for the frame.
func (w *worker) search(quad, lane int, onlyNearest bool) bool {
	f, j, i := &w.finder, w.job, quad*lanes+lane
	if len(w.joined) > 0 && i+1 < len(w.queries) {
		w.prefetchCode(j.Codes[w.joined[0].number][w.queries[i+1]])
	}
	if lane == 0 || w.queries[i] != w.queries[i-1] {
		if !w.setQuery(f, i) {
			return false
		}
		if onlyNearest {
			f.find(reach{k: 1})
		} else {
			f.find(w.inFrame(w.reachOf(lane)))
			w.lastCount = f.count
			w.lastRadius = f.radius()
			if w.wide() {
				return false
			}
		}
	}
	w.keepFound(f, lane)
	return true
}

// keepFound gives a lane a finder's candidates, with their joined costs.
func (w *worker) keepFound(f *finder, lane int) {
	found := &w.lanes[lane]
	found.rows = append(found.rows[:0], f.rows[:f.count]...)
	found.costs = found.costs[:0]
	if len(f.walks) > 0 {
		found.costs = totalCosts(found.costs, f.walks, found.rows, f.limit())
	}
}
