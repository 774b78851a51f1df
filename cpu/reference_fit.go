package cpu

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/solver"
)

// rounding bounds the relative error of a well-conditioned step.
const rounding = 1e-14

// localFit is the weighted least-squares fit at one query.
type localFit struct {
	solver.Window
	basis      solver.Basis
	weights    []float64  // sum to 1
	design     *mat.Dense // a row a member, a column a term
	kept       []int      // the terms that passed the rank rule
	hat        *mat.Dense // row k times y is the coefficient of kept[k]
	equivalent []float64  // times y is the prediction
}

func (r *reference) fit(b *solver.Batch, missing []bool, q int, s solver.Smoother) *localFit {
	f := &localFit{basis: solver.NewBasis(len(r.Features), s.Degree)}
	if missing != nil && missing[q] {
		f.Status = solver.Missing
		return f
	}
	f.Bandwidth, f.Members = r.window(b, q, s)
	if len(f.Members) == 0 {
		f.Status = solver.Empty
		return f
	}
	f.design = mat.NewDense(len(f.Members), len(f.basis), nil)
	weighted := mat.NewDense(len(f.Members), len(f.basis), nil)
	for i, m := range f.Members {
		offsets := r.offsets(m.Row, valuesAt(b.Features, q))
		floats.Mul(offsets, r.units)
		f.basis.Evaluate(f.design.RawRowView(i), offsets)
		floats.ScaleTo(weighted.RawRowView(i), m.Weight, f.design.RawRowView(i))
		f.weights = append(f.weights, m.Weight)
	}
	var gram mat.Dense
	gram.Mul(f.design.T(), weighted)
	for t := 1; t < len(f.basis); t++ {
		variance := stat.PopVariance(mat.Col(nil, t, f.design), f.weights)
		gram.Set(t, t, gram.At(t, t)+variance*s.Ridge/f.effectiveRows())
	}
	inverse := f.keepTerms(&gram)
	f.hat = &mat.Dense{}
	f.hat.Mul(inverse, pickColumns(weighted, f.kept).T())
	f.guard(inverse, s.Guard)
	return f
}

// keepTerms applies the rank rule, and inverts the kept terms' Gram matrix.
func (f *localFit) keepTerms(gram *mat.Dense) *mat.SymDense {
	var factor mat.Cholesky
	f.Condition = 1
	for t := range f.basis {
		// At a unit diagonal, a pivot is its own share of its diagonal entry.
		terms := append(slices.Clone(f.kept), t)
		unit := mat.NewSymDense(len(terms), nil)
		for i, a := range terms {
			for j, b := range terms[:i+1] {
				unit.SetSym(j, i, gram.At(a, b)/math.Sqrt(gram.At(a, a))/math.Sqrt(gram.At(b, b)))
			}
		}
		var trial mat.Cholesky
		pivot := 0.0
		if trial.Factorize(unit) {
			pivot = math.Pow(trial.RawU().At(len(f.kept), len(f.kept)), 2)
		}
		f.Borderline = f.Borderline || math.Abs(pivot-solver.PivotTolerance) < rounding*f.Condition
		if pivot > solver.PivotTolerance {
			f.kept = terms
			factor = trial
			f.Condition = trial.Cond()
		} else {
			f.Status = solver.Reduced
		}
	}
	inverse := mat.NewSymDense(len(f.kept), nil)
	_ = factor.InverseTo(inverse) // it only repeats Condition
	for i, a := range f.kept {
		for j, b := range f.kept[:i+1] {
			inverse.SetSym(j, i, inverse.At(j, i)/math.Sqrt(gram.At(a, a))/math.Sqrt(gram.At(b, b)))
		}
	}
	return inverse
}

// guard finds the equivalent weights. The inverse's first entry is 1 + m'V⁻¹m.
func (f *localFit) guard(inverse *mat.SymDense, limit float64) {
	shrink := 1.0
	if slopes := len(f.kept) - 1; slopes > 0 {
		m := math.Sqrt(max(0, inverse.At(0, 0)-1) / float64(slopes))
		f.Borderline = f.Borderline || math.Abs(m/limit-1) < rounding*f.Condition
		if m > limit {
			f.Status, shrink = solver.Guarded, limit/m
		}
	}
	for i, w := range f.weights {
		f.Members[i].Equivalent = w + shrink*(f.hat.At(0, i)-w)
		f.equivalent = append(f.equivalent, f.Members[i].Equivalent)
	}
}

func (f *localFit) effectiveRows() float64 { return 1 / floats.Dot(f.weights, f.weights) }

// equivalentOn returns a row's equivalent weight, which is 0 if it is no member.
func equivalentOn(members []solver.Member, row int) float64 {
	if i := slices.IndexFunc(members, func(m solver.Member) bool { return m.Row == row }); i >= 0 {
		return members[i].Equivalent
	}
	return 0
}

func atMembers(column []float64, members []solver.Member) []float64 {
	values := make([]float64, len(members))
	for i, m := range members {
		values[i] = column[m.Row]
	}
	return values
}

func (f *localFit) rSquared(y []float64) float64 {
	mean, variance := stat.PopMeanVariance(y, f.weights)
	if !(variance > solver.FlatTolerance*mean*mean) {
		return math.NaN()
	}
	centred := slices.Clone(y)
	floats.AddConst(-mean, centred)
	var coefficients, fitted mat.VecDense
	coefficients.MulVec(f.hat, mat.NewVecDense(len(y), centred))
	fitted.MulVec(pickColumns(f.design, f.kept), &coefficients)
	residual := 0.0
	for i, w := range f.weights {
		residual += w * math.Pow(centred[i]-fitted.AtVec(i), 2)
	}
	return 1 - residual/variance
}

func pickColumns(matrix *mat.Dense, columns []int) *mat.Dense {
	rows, _ := matrix.Dims()
	picked := mat.NewDense(rows, len(columns), nil)
	for j, column := range columns {
		picked.SetCol(j, mat.Col(nil, column, matrix))
	}
	return picked
}
