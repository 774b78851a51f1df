package solver

import (
	"math"

	"github.com/gclpr/gclpr/kernels"
)

// ShellWalker visits a look-up's codes in shells, each no cheaper than those
// before it. On a large graph that is much quicker than a Walker.
type ShellWalker struct {
	lookup *Lookup
	walker kernels.ShellWalker // nil if sorted stands in for it
	sorted *Walker
	live   bool
}

// NewShellWalker returns a shell walker for the look-up.
func (l *Lookup) NewShellWalker() *ShellWalker {
	if sheller, ok := kernels.AsSheller(l.space); ok {
		return &ShellWalker{lookup: l, walker: sheller.NewShellWalker()}
	}
	return &ShellWalker{lookup: l, sorted: l.NewWalker()}
}

// Reach returns a range of codes outside which all cost Rest from a query's
// code. If exact, a whole walk reaches every code in it.
func (l *Lookup) Reach(code int32) (codes Span, exact bool) {
	if code == kernels.NoCode {
		return Span{}, true
	}
	sheller, ok := kernels.AsSheller(l.space)
	if !ok {
		return Span{End: int32(l.Count)}, false
	}
	first, end := sheller.Component(code)
	return Span{first, end}, true
}

// Start begins a walk at a query's code.
func (w *ShellWalker) Start(code int32) {
	w.live = code != kernels.NoCode
	if w.walker == nil {
		w.sorted.Start(code)
	} else if w.live {
		w.walker.Start(code)
	}
}

// AppendShell adds the next shell's codes and costs, in any order. It adds none
// once every code that was not given costs Rest. Until then, such a code costs
// either Rest or at least beyond. The caller expects to need no cost over enough.
func (w *ShellWalker) AppendShell(codes []int32, costs []float64, enough float64) (_ []int32, _ []float64, beyond float64) {
	if w.walker == nil {
		return w.appendSorted(codes, costs)
	}
	if !w.live {
		return codes, costs, math.Inf(1)
	}
	first := len(codes)
	farEnough := math.Inf(1)
	if w.lookup.Joined && !math.IsInf(enough, 1) {
		farEnough = math.Sqrt(enough) * w.lookup.source.Scale * (1 + kernels.TieTolerance)
	}
	codes, costs, beyond = w.walker.AppendShell(codes, costs, farEnough)
	w.lookup.toCosts(costs[first:])
	beyond = w.lookup.cost(beyond)
	w.live = !math.IsInf(beyond, 1) || !math.IsInf(w.lookup.Rest, 1)
	return codes, costs, beyond
}

func (w *ShellWalker) appendSorted(codes []int32, costs []float64) (_ []int32, _ []float64, beyond float64) {
	const shellSize = 8
	for range shellSize {
		code, cost, ok := w.sorted.Next()
		if !ok {
			return codes, costs, math.Inf(1)
		}
		codes = append(codes, code)
		costs = append(costs, cost)
		beyond = cost
	}
	return codes, costs, beyond
}

func (l *Lookup) toCosts(distances []float64) {
	if scale := l.source.Scale; l.Joined && scale > 0 {
		for i, distance := range distances {
			distances[i] = (distance / scale) * (distance / scale)
		}
		return
	}
	for i, distance := range distances {
		distances[i] = l.cost(distance)
	}
}
