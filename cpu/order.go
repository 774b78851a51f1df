package cpu

import (
	"context"
	"math/bits"

	"github.com/gclpr/gclpr/solver"
)

const (
	// longestRunBits gives the most queries that a worker takes at a time.
	longestRunBits = 10
	// fewestRuns keeps the threads busy on a small batch. It does not follow
	// their number, because the runs decide the order in which sums round.
	fewestRuns = 64
)

// order divides a batch's queries into runs, within which near queries come
// together. Skipped queries are in none.
type order interface {
	runs() int
	appendRun(queries []int32, run int) []int32
}

func (e *engine) orderOf(ctx context.Context, q *solver.Queries) (order, error) {
	// A run's first search has no guess, so small batches take fewer, longer runs.
	length := max(q.Len/fewestRuns, min(q.Len/8, 16), lanes)
	runBits := min(bits.Len(uint(length))-1, longestRunBits)
	if q.Width > 0 {
		return newTiling(q, runBits), nil
	}
	keys := make([]uint64, 0, q.Len)
	for query := range q.Len {
		if q.Skip == nil || !q.Skip[query] {
			keys = append(keys, uint64(query))
		}
	}
	const part = 1 << longestRunBits
	err := e.each(ctx, (len(keys)+part-1)/part, func(w *worker, i int) {
		w.addPlaces(keys[i*part:min((i+1)*part, len(keys))], q)
	})
	return sorted{sortByPlace(keys, e.plan.Rows), 1 << runBits}, err
}

// addPlaces puts each query's place among the rows in the upper half of its key.
func (w *worker) addPlaces(keys []uint64, q *solver.Queries) {
	w.points, w.spans = resized(w.points, len(keys)*w.dims), resized(w.spans, len(keys))
	for a, axis := range w.plan.Axes {
		column := &q.Columns[axis.Column]
		for i, query := range keys {
			w.points[i*w.dims+a] = w.place(a, column.At(int(query)))
		}
	}
	for i, query := range keys {
		w.spans[i] = w.searchedSpan(q, int32(query))
	}
	w.primary.locate(w.points, w.spans)
	for i, s := range w.spans {
		keys[i] |= uint64(s.from) << 32
	}
}

// searchedSpan returns the places of the primary tree among which a query lies.
func (x *index) searchedSpan(q *solver.Queries, query int32) span {
	if x.primary != x.byCode {
		return span{0, x.plan.Rows}
	}
	code := max(0, q.Codes[x.joined[0].number][query])
	return span{int(x.codeStart[code]), int(x.codeStart[code+1])}
}

// sortByPlace is a radix sort on the upper halves, which are at most last.
func sortByPlace(keys []uint64, last int) []uint64 {
	const digitBits = 8
	spare := make([]uint64, len(keys))
	for shift := 32; last>>(shift-32) > 0; shift += digitBits {
		var starts [1<<digitBits + 1]int
		for _, key := range keys {
			starts[int(uint8(key>>shift))+1]++
		}
		for digit := range 1 << digitBits {
			starts[digit+1] += starts[digit]
		}
		for _, key := range keys {
			spare[starts[uint8(key>>shift)]] = key
			starts[uint8(key>>shift)]++
		}
		keys, spare = spare, keys
	}
	return keys
}

// sorted is queries in the order of the rows nearest them.
type sorted struct {
	keys   []uint64
	length int
}

func (s sorted) runs() int { return (len(s.keys) + s.length - 1) / s.length }

func (s sorted) appendRun(queries []int32, run int) []int32 {
	for _, key := range s.keys[run*s.length : min((run+1)*s.length, len(s.keys))] {
		queries = append(queries, int32(key))
	}
	return queries
}

// tiling is a lattice in tiles, each in Z order.
type tiling struct {
	skip                  []bool
	width, height         int
	tileWidth, tileHeight int
	cells                 []cell
}

type cell struct{ x, y int }

func newTiling(q *solver.Queries, runBits int) *tiling {
	t := &tiling{skip: q.Skip, width: q.Width, height: q.Len / q.Width, tileWidth: 1, tileHeight: 1}
	t.cells = make([]cell, 1, 1<<runBits)
	for range runBits {
		var step cell
		if t.tileHeight >= t.height || t.tileWidth <= t.tileHeight && t.tileWidth < t.width {
			step.x, t.tileWidth = t.tileWidth, 2*t.tileWidth
		} else {
			step.y, t.tileHeight = t.tileHeight, 2*t.tileHeight
		}
		for _, c := range t.cells {
			t.cells = append(t.cells, cell{c.x + step.x, c.y + step.y})
		}
	}
	return t
}

func (t *tiling) across() int { return (t.width + t.tileWidth - 1) / t.tileWidth }

func (t *tiling) runs() int { return t.across() * ((t.height + t.tileHeight - 1) / t.tileHeight) }

func (t *tiling) appendRun(queries []int32, run int) []int32 {
	left, top := run%t.across()*t.tileWidth, run/t.across()*t.tileHeight
	for _, c := range t.cells {
		x, y := left+c.x, top+c.y
		if query := y*t.width + x; x < t.width && y < t.height && (t.skip == nil || !t.skip[query]) {
			queries = append(queries, int32(query))
		}
	}
	return queries
}
