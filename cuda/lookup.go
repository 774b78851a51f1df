//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

const (
	// shortestWalk is the fewest codes that a first walk takes.
	shortestWalk = 32
	// widening multiplies the walks of the queries whose walks were too short.
	widening = 4
	// mostEntries bounds one look-up's sparse rows in a chunk of several queries.
	mostEntries = 1 << 22
)

// lookup is one of a plan's look-ups, with walkers to lend.
type lookup struct {
	*solver.Lookup
	index   int // in the plan
	walkers sync.Pool
}

func (l *lookup) walker() *solver.Walker {
	if w, ok := l.walkers.Get().(*solver.Walker); ok {
		return w
	}
	return l.NewWalker()
}

// typicalDistance is about how far a joined look-up puts codes that are not
// close neighbours. It only shapes the tree.
func (l *lookup) typicalDistance() float64 {
	const samples = 9
	w := l.walker()
	defer l.walkers.Put(w)
	costs := make([]float64, samples)
	for i := range costs {
		costs[i] = l.Rest
		// The last code may be the one for rows that have none, where no walk starts.
		if code := l.Codes[i*len(l.Codes)/samples]; int(code) < l.Count-1 {
			w.Start(code)
			_, costs[i], _ = l.walk(w, min(shortestWalk, l.Count/2), nil)
		}
	}
	slices.Sort(costs)
	return math.Sqrt(costs[samples/2])
}

// walk appends up to `length` entries. It also returns what other codes cost,
// which is only a lower bound if it stopped short.
func (l *lookup) walk(w *solver.Walker, length int, entries []C.Entry) (_ []C.Entry, unlisted float64, truncated bool) {
	for taken := 0; ; taken++ {
		code, cost, ok := w.Next()
		if !ok {
			return entries, l.Rest, false
		}
		if taken == length {
			return entries, min(cost, l.Rest), true
		}
		entries = append(entries, C.Entry{code: C.double(code), cost: C.double(cost)})
	}
}

// firstWalk is a number of codes that should hold the window twice over.
func (l *lookup) firstWalk(neighbors int) int {
	return max(shortestWalk, 2*min(neighbors, len(l.Codes))*l.Count/len(l.Codes))
}

// sparseRows is a look-up for one chunk; see Lookup in job.h.
type sparseRows struct {
	keys      []float64 // one a query
	rows      []C.SparseRow
	entries   []C.Entry
	truncated bool
}

// sparseRows walks once from each distinct code. It gives up, returning false,
// if the rows grow too large to send at once.
func (l *lookup) sparseRows(codes []int32, skip []bool, length int) (sparseRows, bool) {
	s := sparseRows{keys: make([]float64, len(codes))}
	if l.Single {
		convert(s.keys, codes)
		return s, true
	}
	w := l.walker()
	defer l.walkers.Put(w)
	numbers := map[int32]float64{}
	for q, code := range codes {
		if skip != nil && skip[q] {
			code = kernels.NoCode
		} else if q > 0 && code == codes[q-1] && (skip == nil || !skip[q-1]) {
			s.keys[q] = s.keys[q-1]
			continue
		}
		number, known := numbers[code]
		if !known {
			if len(s.entries) > mostEntries {
				return s, false
			}
			number = float64(len(s.rows))
			numbers[code] = number
			w.Start(code)
			s.add(l, w, length)
		}
		s.keys[q] = number
	}
	return s, true
}

func (s *sparseRows) add(l *lookup, w *solver.Walker, length int) {
	first := len(s.entries)
	entries, unlisted, truncated := l.walk(w, length, s.entries)
	slices.SortFunc(entries[first:], func(a, b C.Entry) int { return cmp.Compare(a.code, b.code) })
	s.entries, s.truncated = entries, s.truncated || truncated
	s.rows = append(s.rows, C.SparseRow{
		unlisted: C.double(unlisted), first: C.int32_t(first), end: C.int32_t(len(entries)), truncated: flag(truncated),
	})
}
