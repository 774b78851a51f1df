package cpu

import (
	"math"

	"github.com/gclpr/gclpr/solver"
)

// merger fits a quad whose candidates are sites. For each lane it lists the sites
// of the window, nearest first and less the rows left out, as the merged rows of
// a small index of its own. Another quad is then fitted to those.
type merger struct {
	*siteSummaries
	outer *quad
	inner quad

	merged []mergedRow
	// values has the summary of each merged row.
	values  summaries
	scratch summary

	queue []neighbor // a heap of the places of sites in the outer index
	slots []int32
}

// mergedRow is some rows of one site in one lane's window.
type mergedRow struct {
	square     float64
	place      int32 // of the site, in the outer index
	row        int32 // of the plan, or −1 if there may be several
	lane, slot int
	// ownShare is the share of the weight that the query's own row has.
	ownShare float64
}

func newMerger(outer *quad) *merger {
	m := &merger{siteSummaries: outer.merged, outer: outer}
	m.values, m.scratch = m.newSummaries(0), m.newSummaries(1).at(0)
	return m
}

func (m *merger) fit() {
	m.merged = m.merged[:0]
	longest := 0
	for lane := range lanes {
		longest = max(longest, m.listWindow(lane))
	}
	m.store()
	q := &m.inner
	q.job = m.outer.job
	q.begin(m.outer.queries, m.outer.values)
	m.slots = resized(m.slots, longest*lanes)
	clear(m.slots)
	q.candidates = slots{rows: m.slots}
	q.squares = resized(q.squares, longest)
	for i := range q.squares {
		q.squares[i] = splat(math.Inf(1))
	}
	for i, r := range m.merged {
		m.slots[r.slot*lanes+r.lane] = int32(i)
		q.squares[r.slot][r.lane] = r.square
	}
	q.fitRows()
	q.job = nil
}

// listWindow adds the merged rows of a lane's widest window, and counts them.
// Kriging and Nearest tell a site's rows apart, so theirs are single rows where
// a window can hold them.
func (m *merger) listWindow(lane int) int {
	j := m.outer.job
	first := len(m.merged)
	var span solver.Span
	if j.Exclude != nil {
		span = j.Exclude[m.outer.queries[lane]]
	}
	k, edge := j.widest.Neighbors+count(j.widest.Kriging()), math.MaxFloat64
	if k == 0 && j.widest.Cut() {
		edge = finite(j.widest.Bandwidth * j.widest.Bandwidth * outerEdge)
	}
	m.enqueue(lane, edge)
	for rows := 0; len(m.queue) > 0 && m.queue[0].square <= edge; {
		next := m.dequeue()
		r := mergedRow{square: next.square, place: next.row, row: -1, lane: lane}
		s := m.nextSummary()
		m.summarise(s, m.scratch, m.outer.original[r.place], span)
		size := int(s[summaryRows])
		if rows < k && rows+size >= k {
			edge = finite(r.square * outerEdge)
		}
		rows += size
		switch {
		case size == 0:
		case j.neighbors != nil, j.widest.Kriging() && rows < k:
			m.addSingleRows(r, span, min(size, k))
		default:
			m.add(r, span, s)
		}
	}
	for i := range m.merged[first:] {
		m.merged[first+i].slot = i
	}
	return len(m.merged) - first
}

// nextSummary returns the summary of the merged row that will be added next.
func (m *merger) nextSummary() summary {
	if need := (len(m.merged) + 1) * m.values.width; need > len(m.values.values) {
		m.values.values = append(m.values.values, make([]float64, need)...)
	}
	return m.values.at(len(m.merged))
}

// addSingleRows adds the lowest rows of a site that a span does not hold.
func (m *merger) addSingleRows(r mergedRow, span solver.Span, wanted int) {
	for place := m.starts[m.outer.original[r.place]]; wanted > 0; place++ {
		r.row = m.rows[place]
		if !span.Holds(m.group(r.row)) {
			s := m.nextSummary()
			m.setRow(s, r.row)
			m.add(r, span, s)
			wanted--
		}
	}
}

func (m *merger) add(r mergedRow, span solver.Span, s summary) {
	if j := m.outer.job; j.want.Has(solver.WantLeverage) {
		own := j.Rows[m.outer.queries[r.lane]]
		if own == r.row || r.row < 0 && m.siteOf[own] == m.outer.original[r.place] && !span.Holds(m.group(own)) {
			m.setRow(m.scratch, own)
			r.ownShare = m.scratch[summaryWeight] / s[summaryWeight]
		}
	}
	m.merged = append(m.merged, r)
}

// enqueue makes a heap of a lane's candidates within an edge.
func (m *merger) enqueue(lane int, edge float64) {
	m.queue = m.queue[:0]
	for slot := range m.outer.squares {
		if square := m.outer.squares[slot][lane]; square <= edge {
			m.queue = append(m.queue, neighbor{square, m.outer.candidates.row(slot, lane)})
		}
	}
	for i := len(m.queue)/2 - 1; i >= 0; i-- {
		siftDown(m.queue, i)
	}
}

func (m *merger) dequeue() neighbor {
	nearest, last := m.queue[0], len(m.queue)-1
	m.queue[0] = m.queue[last]
	m.queue = m.queue[:last]
	siftDown(m.queue, 0)
	return nearest
}

func siftDown(heap []neighbor, parent int) {
	for child := 2*parent + 1; child < len(heap); child = 2*parent + 1 {
		if child+1 < len(heap) {
			child += count(heap[child+1].square < heap[child].square)
		}
		if heap[parent].square <= heap[child].square {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
		parent = child
	}
}

// store copies the merged rows to the inner index. Each weighs as its heaviest
// row at first, so that it is negligible just when all its rows are.
func (m *merger) store() {
	if m.inner.index == nil || len(m.merged) > len(m.inner.original) {
		m.inner = quad{merger: m}
		m.inner.bind(m.newIndex(2*len(m.merged) + lanes))
	}
	from, to := m.outer.index, m.inner.index
	for i, r := range m.merged {
		s := m.values.at(i)
		to.original[i] = r.row
		to.weights[i] = s[summaryHeaviest]
		for c, column := range from.columns {
			to.columns[c][i] = column[r.place]
		}
		for t, target := range to.targets {
			target[i] = s.mean(t)
		}
		for t, variances := range to.variances {
			variances[i] = s.mean(len(to.targets) + t)
		}
		for l, joined := range from.joined {
			to.joined[l].codes[i] = joined.codes[r.place]
		}
		for l, factor := range from.factors {
			to.factors[l].codes[i] = factor.codes[r.place]
		}
	}
}

// newIndex returns an index with room for some rows, and no trees.
func (m *merger) newIndex(rows int) *index {
	columns := func(count int) (made [][]float64) {
		for range count {
			made = append(made, make([]float64, rows))
		}
		return made
	}
	lookups := func(sources []*lookup) (made []*lookup) {
		for _, l := range sources {
			made = append(made, &lookup{Lookup: l.Lookup, number: l.number, cache: l.cache, codes: make([]int32, rows)})
		}
		return made
	}
	from := m.outer.index
	return &index{
		plan: m.plan, frame: from.frame, layouts: from.layouts, weightSpread: from.weightSpread,
		columns: columns(len(from.columns)), targets: columns(len(m.plan.Targets)), variances: columns(len(m.plan.Variances)),
		weights: make([]float64, rows), original: make([]int32, rows), joined: lookups(from.joined), factors: lookups(from.factors),
	}
}
