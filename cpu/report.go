package cpu

import (
	"math"

	"github.com/gclpr/gclpr/solver"
)

// report writes the wanted outputs of a factored quad.
func (f *fitter) report(out *solver.Results) {
	want := f.q.job.want
	if f.oneTarget {
		value, sum := f.system.intercept, &f.sums[f.entries[(f.terms+1)*f.terms]]
		for lane, shrink := range f.shrink {
			if shrink < 1 {
				mean := sum[lane] / f.total[lane]
				value[lane] = mean + shrink*(value[lane]-mean)
			}
		}
		f.write(out, out.Value, 0, value)
	}
	if !f.oneTarget || want.Has(solver.WantWeightNorm|solver.WantLeverage) {
		f.reportEquivalent(out)
	}
	if want == 0 {
		return
	}
	f.reportDerivatives(out)
	f.write(out, out.Bandwidth, 0, f.q.bandwidth)
	f.write(out, out.WeightSum, 0, ones)
	if want.Has(solver.WantNEff) {
		var rows vec
		for lane, total := range f.total {
			rows[lane] = total * total / f.q.sumOfSquares[lane]
		}
		f.write(out, out.NEff, 0, rows)
	}
	if want.Has(solver.WantNoise | solver.WantR2 | solver.WantDensity) {
		for target := range f.q.targets {
			f.reportSpread(out, target)
		}
	}
}

// write stores a plane, if it is wanted, in the lanes that have a value.
func (f *fitter) write(out *solver.Results, output []float64, plane int, values vec) {
	f.writeTargets(out, output, plane, 0, []vec{values}, 1, 0)
}

// writeTargets stores values times a factor in planes that lie step apart, if
// they are wanted, in the lanes that kept a term.
func (f *fitter) writeTargets(out *solver.Results, output []float64, plane, step int, values []vec, factor float64, term int) {
	if output == nil {
		return
	}
	// Planes compete for one cache set, so each is finished before the next.
	kept := &f.system.inverses[term]
	for i := range values {
		target := output[(plane+i*step)*out.Len:]
		for lane, query := range &f.q.queries {
			if kept[lane] != 0 {
				target[query] = values[i][lane] * factor
			}
		}
	}
}

// unitSolution sets the solution to a row of the Gram matrix's inverse.
func (f *fitter) unitSolution(term int) {
	clear(f.solution)
	f.solution[term] = ones
	substitute(&f.system, f.solution)
}

// spreadSolution sets each member's equivalent weight to its weight times the
// solution's polynomial, and returns their norm.
func (f *fitter) spreadSolution() (norm vec) {
	f.equivalent = resized(f.equivalent, len(f.q.window.weights))
	for from := 0; from < len(f.equivalent); from += f.chunk {
		_, weights := f.build(from)
		evaluate(f.equivalent[from:], f.design, f.stride, weights, f.solution, &norm)
	}
	if f.q.merger != nil {
		return f.q.merger.norm(f.equivalent)
	}
	for lane, square := range norm {
		norm[lane] = math.Sqrt(square)
	}
	return norm
}

// dot returns, for each column, the sum of its values times the weights.
func (f *fitter) dot(weights []vec, columns [][]float64) []vec {
	dots(f.dots, weights, f.q.members.rows, f.q.members.shared, columns)
	return f.dots[:len(columns)]
}

// mean returns the weighted mean of one of some columns.
func (f *fitter) mean(columns [][]float64, column int) vec {
	mean := f.dot(f.q.window.weights, columns[column:column+1])[0]
	for lane, total := range f.total {
		mean[lane] /= total
	}
	return mean
}

// reportEquivalent writes what follows from the prediction's equivalent
// weights. With them, a further target costs one product a member.
func (f *fitter) reportEquivalent(out *solver.Results) {
	f.unitSolution(0)
	for lane, shrink := range f.shrink {
		if shrink < 1 {
			for term := range f.solution {
				f.solution[term][lane] *= shrink
			}
			f.solution[0][lane] += (1 - shrink) / f.total[lane]
		}
	}
	norm := f.spreadSolution()
	f.write(out, out.WeightNorm, 0, norm)
	if !f.oneTarget {
		f.writeTargets(out, out.Value, 0, 1, f.dot(f.equivalent, f.q.targets), 1, 0)
	}
	if out.Leverage != nil {
		f.write(out, out.Leverage, 0, f.q.onOwnRow(f.equivalent))
	}
}

// onOwnRow returns each query's equivalent weight on the row that it stands for.
func (q *quad) onOwnRow(equivalent []vec) (leverage vec) {
	if q.merger != nil {
		return q.merger.onOwnRow(equivalent)
	}
	for lane, query := range q.queries {
		own := q.job.Rows[query]
		for slot := range equivalent {
			if q.original[q.members.row(slot, lane)] == own {
				leverage[lane] += equivalent[slot][lane]
			}
		}
	}
	return leverage
}

func (f *fitter) reportDerivatives(out *solver.Results) {
	features, units := f.features, f.q.plan.Units
	pairs := solver.Pairs(features)
	if f.oneTarget && (out.Gradient != nil || out.Hessian != nil) {
		for term, moment := range f.entries[(f.terms+1)*f.terms:][:f.terms] {
			f.side[term] = f.sums[moment]
		}
		substitute(&f.system, f.side[:f.terms])
	}
	for term := 1; term < min(f.terms, 1+features+pairs); term++ {
		output, plane, planes, norms := out.Gradient, term-1, features, out.SlopeNorm
		if term > features {
			output, plane, planes, norms = out.Hessian, term-1-features, pairs, nil
		}
		if output == nil && norms == nil {
			continue
		}
		factor := f.basis.DerivativeFactor(term, units)
		coefficients := f.side[term : term+1]
		if norms != nil || !f.oneTarget {
			f.unitSolution(term)
			f.dots[0] = f.spreadSolution()
			f.writeTargets(out, norms, plane, 0, f.dots[:1], factor, term)
		}
		if !f.oneTarget && output != nil {
			coefficients = f.dot(f.equivalent, f.q.targets)
		}
		f.writeTargets(out, output, plane, planes, coefficients, factor, term)
	}
}

// reportSpread writes the outputs that say how one target varies in the window.
func (f *fitter) reportSpread(out *solver.Results, target int) {
	if out.Noise != nil {
		f.write(out, out.Noise, target, f.mean(f.q.variances, target))
	}
	if out.R2 != nil {
		f.write(out, out.R2, target, f.rSquared(target))
	}
	if out.Density != nil {
		f.write(out, out.Density, target, f.density(target))
	}
}

// rSquared uses that the fit explains β·b plus the ridge's penalty on β.
func (f *fitter) rSquared(target int) (r2 vec) {
	mean := f.mean(f.q.targets, target)
	clear(f.side)
	f.scaledColumns[f.features] = scaledColumn{origin: mean, column: f.q.targets[target]}
	f.sum(f.side, f.targetStrips)
	if f.q.merger != nil {
		within := f.q.merger.squaresWithin(target)
		f.side[f.terms].set(f.side[f.terms].get().plus(within.get()))
	}
	copy(f.solution, f.side)
	substitute(&f.system, f.solution)
	for lane, squares := range f.side[f.terms] {
		explained := 0.0
		for term := range f.solution {
			if beta := f.solution[term][lane]; beta != 0 {
				explained += beta * (f.side[term][lane] + beta*f.penalties[term][lane])
			}
		}
		r2[lane] = explained / squares
		if !(squares/f.total[lane] > solver.FlatTolerance*mean[lane]*mean[lane]) {
			r2[lane] = math.NaN()
		}
	}
	return r2
}

func (f *fitter) density(target int) (density vec) {
	q := f.q
	r := scaledColumn{scale: splat(1 / q.job.DensityWidths[target]), column: q.targets[target]}
	for lane, query := range q.queries {
		r.origin[lane] = q.plan.Targets[target][q.job.Rows[query]]
	}
	q.temp = resized(q.temp, len(q.window.weights))
	q.scaledColumns = append(q.scaledColumns[:0], r)
	measure(q.temp, q.members.rows, q.members.shared, q.scaledColumns, 0)
	var unused vec
	decay(q.temp, q.temp, &zeros, &halves, &farthestSquare, &unused)
	density = dot(q.temp, q.window.weights)
	for lane, total := range f.total {
		density[lane] /= total
	}
	return density
}
