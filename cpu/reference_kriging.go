package cpu

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// krigingFit is simple kriging, about a mean of 0, at one query.
type krigingFit struct {
	solver.Window
	variance float64
	slopes   [][]float64 // for each feature, each member's weight in that slope
}

// krige computes λ = K⁻¹ρ, where K holds the members' correlations with each
// other plus their nuggets, and ρ their correlations with the query.
func (r *reference) krige(b *solver.Batch, missing []bool, q int, s solver.Smoother) *krigingFit {
	f := &krigingFit{}
	if missing != nil && missing[q] {
		f.Status = solver.Missing
		return f
	}
	nearest, tied := r.krigingWindow(&f.Window, b, q, s)
	if len(f.Members) == 0 {
		f.Status = solver.Empty
		return f
	}
	// The first right-hand side is ρ, and the others are its slopes.
	sides := mat.NewDense(len(f.Members), 1+len(r.Features), nil)
	total := 0.0
	for i := range f.Members {
		m := &f.Members[i]
		m.Kernel = s.Correlation.Value(m.Distance)
		slopes := r.halfSlopesOfSquare(r.offsets(m.Row, valuesAt(b.Features, q)))
		floats.Scale(s.Correlation.Falloff(m.Distance), slopes)
		sides.SetRow(i, append([]float64{m.Kernel}, slopes...))
		total += m.Weight
	}
	var solutions *mat.Dense
	if tied {
		solutions = f.solveTied(sides, total, s)
	} else {
		solutions = r.solveKriging(f, sides, nearest, s)
	}
	f.variance = max(0, 1-mat.Dot(solutions.ColView(0), sides.ColView(0)))
	for i := range f.Members {
		f.Members[i].Equivalent = solutions.At(i, 0)
		f.Members[i].Weight /= total
	}
	for feature := range r.Features {
		f.slopes = append(f.slopes, mat.Col(nil, 1+feature, solutions))
	}
	return f
}

// krigingWindow finds h and the members, with their weights w. It returns the
// smallest distance, and whether that ties with h.
func (r *reference) krigingWindow(w *solver.Window, b *solver.Batch, q int, s solver.Smoother) (nearest float64, tied bool) {
	rows := r.byDistance(b, q)
	if len(rows) == 0 {
		return 0, false
	}
	w.Bandwidth = math.Inf(1)
	if len(rows) > s.Neighbors {
		w.Bandwidth = rows[s.Neighbors].Distance
	}
	inner, outer := w.Bandwidth*(1-kernels.TieTolerance), w.Bandwidth*(1+kernels.TieTolerance)
	nearest = rows[0].Distance
	tied = nearest >= inner
	for _, m := range rows {
		m.Weight = 1
		if r.Weights != nil {
			m.Weight = r.Weights[m.Row]
		}
		for c, context := range r.Contexts {
			m.Factors[c] = context.Kernel.Weight(m.Factors[c])
			m.Weight *= m.Factors[c]
		}
		inside := m.Distance < inner || tied && m.Distance <= outer
		if inside && m.Weight > solver.NegligibleWeight {
			w.Members = append(w.Members, m)
		}
	}
	slices.SortFunc(w.Members, func(a, b solver.Member) int { return a.Row - b.Row })
	return nearest, tied
}

// solveKriging returns K⁻¹ times the sides. A member whose own nugget is n has
//
//	K_ii = 1 + n + (n + 1 − ρ(h))·(u/(1 − u))²,  u = ((D² − D_min²)/(h² − D_min²))³
//
// so that it fades out as it nears the edge. If h is infinite, u is 0.
func (r *reference) solveKriging(f *krigingFit, sides *mat.Dense, nearest float64, s solver.Smoother) *mat.Dense {
	h := f.Bandwidth
	size := len(f.Members)
	// K is scaled to a unit diagonal, as that is what Condition refers to.
	scales := make([]float64, size)
	unit := mat.NewSymDense(size, nil)
	for i, m := range f.Members {
		share := (m.Distance*m.Distance - nearest*nearest) / (h*h - nearest*nearest)
		u := share * share * share
		odds := u / (1 - u)
		nugget := s.RowNugget(m.Weight)
		nugget += (nugget + 1 - s.Correlation.Value(h)) * odds * odds
		scales[i] = 1 / math.Sqrt(1+nugget)
		unit.SetSym(i, i, 1)
		for j, other := range f.Members[:i] {
			unit.SetSym(j, i, s.Correlation.Value(r.between(m.Row, other.Row))*scales[i]*scales[j])
		}
	}
	var factor mat.Cholesky
	factor.Factorize(unit) // NuggetFloor makes it succeed
	f.Condition = factor.Cond()
	var scaled, solved, solutions mat.Dense
	scaled.Mul(mat.NewDiagDense(size, scales), sides)
	_ = factor.SolveTo(&solved, &scaled) // it only repeats Condition
	solutions.Mul(mat.NewDiagDense(size, scales), &solved)
	return &solutions
}

// solveTied takes the members as one observation, their weighted mean, whose
// weight is the total of theirs.
func (f *krigingFit) solveTied(sides *mat.Dense, total float64, s solver.Smoother) *mat.Dense {
	shares := mat.NewVecDense(len(f.Members), nil)
	for i, m := range f.Members {
		shares.SetVec(i, m.Weight/total)
	}
	var means mat.VecDense
	means.MulVec(sides.T(), shares)
	var solutions mat.Dense
	solutions.Outer(1/(1+s.RowNugget(total)), shares, &means)
	f.Condition = 1
	return &solutions
}

// between returns the distance D between two rows of one window. An exact
// context adds nothing, since both rows match the query in it.
func (r *reference) between(a, b int) float64 {
	square := math.Pow(r.featureDistance(r.offsets(a, rowOf(r.Features, b))), 2)
	for _, context := range r.Contexts {
		from, to := rowOf(context.Values, a), rowOf(context.Values, b)
		if !context.Factor && context.Scale > 0 && !math.IsInf(context.Scale, 1) && !slices.Equal(from, to) {
			square += math.Pow(context.Space.From(from, true)(to)/context.Scale, 2)
		}
	}
	return math.Sqrt(square)
}

// halfSlopesOfSquare returns the derivative of D²/2 by each of a row's offsets.
func (r *reference) halfSlopesOfSquare(offsets []float64) []float64 {
	slopes := make([]float64, len(offsets))
	if r.Metric == solver.Mahalanobis {
		for _, direction := range r.whitener {
			floats.AddScaled(slopes, floats.Dot(direction, offsets), direction)
		}
		return slopes
	}
	for f, scale := range r.Scales {
		slopes[f] = offsets[f] / scale / scale
	}
	return slopes
}

// reportKriging writes the wanted outputs of one query.
func (r *reference) reportKriging(out *solver.Results, b *solver.Batch, q int, f *krigingFit) {
	set := func(output []float64, plane int, value float64) {
		if output != nil {
			out.Plane(output, plane)[q] = value
		}
	}
	lambda := make([]float64, len(f.Members))
	for i, m := range f.Members {
		lambda[i] = m.Equivalent
	}
	sum := floats.Sum(lambda)
	norm := floats.Norm(lambda, 2)
	set(out.Bandwidth, 0, f.Bandwidth)
	set(out.Variance, 0, f.variance)
	set(out.WeightSum, 0, sum)
	set(out.WeightNorm, 0, norm)
	set(out.NEff, 0, math.Pow(sum/max(norm, solver.NegligibleWeight), 2))
	if out.Leverage != nil {
		set(out.Leverage, 0, equivalentOn(f.Members, int(b.Rows[q])))
	}
	for feature, weights := range f.slopes {
		set(out.SlopeNorm, feature, floats.Norm(weights, 2))
	}
	for t, target := range r.Targets {
		y := atMembers(target, f.Members)
		set(out.Value, t, floats.Dot(lambda, y))
		for feature, weights := range f.slopes {
			set(out.Gradient, t*len(f.slopes)+feature, floats.Dot(weights, y))
		}
	}
}
