package cpu

import "math"

// This file has the plain twins of the loops that fit a window.

// gatherGo starts each slot of a design with the columns' values less their
// origins. It ignores their scales.
func gatherGo(to []vec, stride int, rows []int32, shared bool, scaledColumns []scaledColumn) {
	for r := range scaledColumns {
		column := scaledColumns[r].column
		origin := scaledColumns[r].origin.get()
		for slot := range (slots{rows, shared}).len() {
			to[slot*stride+r].set(fetch(column, rows, shared, slot).minus(origin))
		}
	}
}

// dotsGo sums each column's values times the weights.
func dotsGo(sums, weights []vec, rows []int32, shared bool, columns [][]float64) {
	for c, column := range columns {
		var total four
		for slot := range weights {
			total = total.plus(weights[slot].get().times(fetch(column, rows, shared, slot)))
		}
		sums[c].set(total)
	}
}

// expandGo forms the higher terms in the first slots of a design.
func expandGo(design []vec, stride, slots int, products []product) {
	for slot := range slots {
		terms := design[slot*stride:]
		for _, p := range products {
			terms[p.term].set(terms[p.left].get().times(terms[p.right].get()))
		}
	}
}

// accumulateGo adds the strips' sums over a design to the moments.
func accumulateGo(moments, design []vec, stride int, weights []vec, strips []strip) {
	for _, s := range strips {
		sums := moments[s.moment:][:s.width]
		for i := 0; i < len(sums); i += 2 {
			left, first, second := int(s.left), int(s.first)+i, int(s.first)+min(i+1, len(sums)-1)
			var a, b four
			for slot := range weights {
				weighted := weights[slot].get().times(design[slot*stride+left].get())
				a = a.plus(weighted.times(design[slot*stride+first].get()))
				b = b.plus(weighted.times(design[slot*stride+second].get()))
			}
			sums[i].set(sums[i].get().plus(a))
			if second > first {
				sums[i+1].set(sums[i+1].get().plus(b))
			}
		}
	}
}

// evaluateGo sets values to each slot's weight times a polynomial, and adds up
// their squares.
func evaluateGo(values, design []vec, stride int, weights, coefficients []vec, sumOfSquares *vec) {
	for slot := range weights {
		value := innerProduct(coefficients, design[slot*stride:]).times(weights[slot].get())
		values[slot].set(value)
		sumOfSquares.set(sumOfSquares.get().plus(value.times(value)))
	}
}

func innerProduct(a, b []vec) (sum four) {
	b = b[:len(a)]
	for i := range a {
		sum = sum.plus(a[i].get().times(b[i].get()))
	}
	return sum
}

// scaleKept multiplies by the inverse of a pivot. A dropped term gives 0, even
// if its sums overflowed.
func scaleKept(to *vec, value four, inverse *vec) {
	to.set(value.times(inverse.get()))
	for lane, scale := range inverse {
		if scale == 0 {
			to[lane] = 0
		}
	}
}

// factoriseGo is Cholesky with the rank rule. The two rows below the Gram
// matrix come out forward-substituted.
func factoriseGo(s *system) {
	terms := len(s.diagonal)
	var corner, intercept four
	s.kept = zeros
	for column := range terms {
		done := s.factor[column*terms:][:column]
		var pivots vec
		pivots.set(s.diagonal[column].get().minus(innerProduct(done, done)))
		s.inverses[column] = zeros
		for lane, pivot := range pivots {
			if pivot > s.tolerance*s.diagonal[column][lane] {
				s.inverses[column][lane] = 1 / math.Sqrt(pivot)
				s.kept[lane]++
			}
		}
		for row := column + 1; row < terms+2; row++ {
			rest := s.moments[s.entries[row*terms+column]].get().minus(innerProduct(done, s.factor[row*terms:]))
			scaleKept(&s.factor[row*terms+column], rest, &s.inverses[column])
		}
		unit := s.factor[terms*terms+column].get()
		corner = corner.plus(unit.times(unit))
		intercept = intercept.plus(unit.times(s.factor[(terms+1)*terms+column].get()))
	}
	s.corner.set(corner)
	s.intercept.set(intercept)
}

// substituteGo turns a right-hand side into the solution, with 0 for dropped terms.
func substituteGo(s *system, x []vec) {
	terms := len(x)
	for row := range terms {
		scaleKept(&x[row], x[row].get().minus(innerProduct(x[:row], s.factor[row*terms:])), &s.inverses[row])
	}
	for row := terms - 1; row >= 0; row-- {
		rest := x[row].get()
		for below := row + 1; below < terms; below++ {
			rest = rest.minus(x[below].get().times(s.factor[below*terms+row].get()))
		}
		scaleKept(&x[row], rest, &s.inverses[row])
	}
}

// fmaChains is how many independent multiply-adds a turn of fmaLoop does in each lane.
const fmaChains = 12

// fmaLoopGo does nothing but multiply and add, to measure the processor's peak.
func fmaLoopGo(turns int, sum *vec) {
	half := halves.get()
	a, b, c := half, half, half
	for range turns * fmaChains / 3 {
		a, b, c = a.times(half).plus(half), b.times(half).plus(half), c.times(half).plus(half)
	}
	sum.set(a.plus(b).plus(c))
}
