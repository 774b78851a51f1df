package cpu

import (
	"math"

	"github.com/gclpr/gclpr/solver"
)

const (
	// designVecs keeps a chunk of the design in the first-level cache.
	designVecs = 768
	// shortestChunk keeps the loops long enough when there are many terms.
	shortestChunk = 24
	// farthestOrigin keeps cubes finite. So far out, no slope is kept anyway.
	farthestOrigin = 1e90
)

// fitter solves a quad's weighted least squares at one degree.
type fitter struct {
	*layout
	q             *quad
	terms, stride int
	// oneTarget says that the only target is the one in the moments.
	oneTarget     bool
	scaledColumns []scaledColumn // the features, then a target
	chunk         int            // slots in the design
	design        []vec          // stride vecs a slot
	built         bool           // the design holds the whole window
	sums          []vec          // the moments
	system        system

	total     vec // Σw
	penalties []vec
	shrink    vec // the guard's factor

	solution, side, equivalent, dots []vec
}

// system is the normal equations and their Cholesky factor.
type system struct {
	moments   []vec
	entries   []int32
	diagonal  []vec // of the Gram matrix, with the ridge
	factor    []vec // shaped as entries
	inverses  []vec // one over the factor's diagonal; 0 for a dropped term
	tolerance float64
	// With G the kept terms' matrix and b the right-hand side, these are their
	// number, the first entry of G⁻¹, and that of G⁻¹b.
	kept, corner, intercept vec
}

func newFitter(q *quad, l *layout) *fitter {
	terms := len(l.basis)
	f := &fitter{layout: l, q: q, terms: terms, stride: terms + 1, chunk: max(shortestChunk, designVecs/(terms+1))}
	f.design, f.sums = make([]vec, f.chunk*f.stride), make([]vec, l.moments)
	f.penalties, f.solution, f.side = make([]vec, terms), make([]vec, terms), make([]vec, terms+1)
	f.dots = make([]vec, len(q.targets))
	f.system = system{
		moments: f.sums, entries: l.entries, tolerance: solver.PivotTolerance,
		diagonal: make([]vec, terms), factor: make([]vec, len(l.entries)), inverses: make([]vec, terms),
	}
	f.sums[oneMoment], f.oneTarget = ones, len(q.targets) == 1
	f.scaledColumns = make([]scaledColumn, l.features+1)
	for feature := range l.features {
		f.scaledColumns[feature].column = q.columns[feature]
	}
	for slot := range f.chunk {
		f.design[slot*f.stride] = ones
	}
	return f
}

// build fills the design with the terms of the chunk that starts at a slot,
// and returns that chunk's rows and weights.
func (f *fitter) build(from int) (slots, []vec) {
	q := f.q
	to := min(from+f.chunk, len(q.window.weights))
	members := q.members.part(from, to)
	if !f.built {
		gather(f.design[1:], f.stride, members.rows, members.shared, f.scaledColumns[:f.features])
		if len(f.products) > 0 {
			expand(f.design, f.stride, to-from, f.products)
		}
		f.built = to-from == len(q.window.weights)
	}
	return members, q.window.weights[from:to]
}

// sum adds up strips over the window, with the last column's target in the design.
func (f *fitter) sum(sums []vec, strips []strip) {
	for from := 0; from < len(f.q.window.weights); from += f.chunk {
		members, weights := f.build(from)
		gather(f.design[f.terms:], f.stride, members.rows, members.shared, f.scaledColumns[f.features:])
		accumulate(sums, f.design, f.stride, weights, strips)
	}
}

// reset starts on a new window.
func (f *fitter) reset() {
	clear(f.sums[firstMoment:])
	for feature := range f.features {
		origin := &f.scaledColumns[feature].origin
		*origin = f.q.values[feature]
		for lane := range origin {
			if value := origin[lane]; math.Abs(value) > farthestOrigin {
				origin[lane] = math.Copysign(farthestOrigin, value)
			}
		}
	}
	f.scaledColumns[f.features] = scaledColumn{column: f.q.targets[0]}
}

// addMoments adds the window's. A plane's are few enough to need no design.
func (f *fitter) addMoments() {
	q := f.q
	f.built = false
	if f.features == 2 && f.degree <= 2 {
		sumPlane(f.sums[firstMoment:], q.window.weights, q.members.rows, q.members.shared, f.scaledColumns, f.degree)
	} else {
		f.sum(f.sums, f.strips)
	}
	f.total = f.sums[firstMoment]
}

// solve factors the equations with a smoother's ridge, and writes its results.
//
// The guard (docs/method.md, "Solving") takes the mean m and the covariance V of
// the q kept terms other than the constant, and pulls the prediction toward the
// window's mean by the factor limit/M if M is over the limit:
//
//	M² = mᵀV⁻¹m/q = (Σw·(G⁻¹)₀₀ − 1)/q
//
// Here G is the Gram matrix. The second form is the usual link between leverage
// and Mahalanobis distance (Rousseeuw and Leroy 1987, chapter 6).
func (f *fitter) solve(t *task) {
	f.addRidge(t.Ridge)
	s := &f.system
	factorise(s)
	for lane, query := range f.q.queries {
		status, slopes := solver.OK, s.kept[lane]-1
		f.shrink[lane] = 1
		switch excess := s.corner[lane]*f.total[lane] - 1; {
		case slopes < 0:
			status = solver.Empty
		case slopes > 0 && excess > t.Guard*t.Guard*slopes:
			status, f.shrink[lane] = solver.Guarded, t.Guard/math.Sqrt(excess/slopes)
		case int(s.kept[lane]) < f.terms:
			status = solver.Reduced
		}
		t.out.Status[query] = status
	}
	f.report(t.out)
}

// addRidge multiplies each term's weighted variance by 1 + ridge/n_eff, where
// n_eff = (Σw)²/Σw².
func (f *fitter) addRidge(ridge float64) {
	for term := range f.terms {
		f.system.diagonal[term] = f.sums[f.entries[term*f.stride]]
	}
	clear(f.penalties)
	if ridge == 0 {
		return
	}
	for lane, total := range f.total {
		inverse := 1 / total
		share := ridge * f.q.sumOfSquares[lane] * inverse * inverse
		for term := 1; term < f.terms; term++ {
			sum, diagonal := f.sums[firstMoment+term][lane], &f.system.diagonal[term][lane]
			if spread := *diagonal - sum*sum*inverse; spread > 0 {
				f.penalties[term][lane] = share * spread
				*diagonal += share * spread
			}
		}
	}
}
