package cpu

import (
	"math"

	"github.com/gclpr/gclpr/solver"
)

// This file has the steps of a fit that differ when a row stands for several.

// rank finds each lane's smallest D², its k-th smallest or else its largest finite
// one, and the number of finite ones.
func (q *quad) rank(k int) (nearest, kth, finiteRows vec) {
	var r ranks
	survey(q.squares, &r)
	nearest, finiteRows = r.low, r.upTo
	if q.merger == nil {
		q.selector.lower(q.squares, k, &r)
		return nearest, r.high, finiteRows
	}
	for lane := range lanes {
		rows := 0.0
		for slot := range q.squares { // they rise
			if square := q.squares[slot][lane]; !math.IsInf(square, 1) {
				if rows < float64(k) {
					kth[lane] = square
				}
				rows += q.merger.values.at(int(q.candidates.row(slot, lane)))[summaryRows]
			}
		}
		finiteRows[lane] = rows
	}
	return nearest, kth, finiteRows
}

// eachMember visits the merged rows that have a weight.
func (m *merger) eachMember(visit func(slot, lane int, s summary)) {
	q := &m.inner
	for slot := range q.window.weights {
		for lane, weight := range q.window.weights[slot] {
			if weight > 0 {
				visit(slot, lane, m.values.at(int(q.members.row(slot, lane))))
			}
		}
	}
}

// weighAll turns the weight of each member's heaviest row into that of all its
// rows. If its lightest is negligible, the query must be solved row by row.
func (m *merger) weighAll() {
	q := &m.inner
	q.sumOfSquares = zeros
	m.eachMember(func(slot, lane int, s summary) {
		weight := &q.window.weights[slot][lane]
		if *weight*(s[summaryLightest]/s[summaryHeaviest]) <= solver.NegligibleWeight {
			q.job.splitsSite[q.queries[lane]] = true
		}
		*weight *= s[summaryWeight] / s[summaryHeaviest]
		q.sumOfSquares[lane] += *weight * *weight * s[summarySquares]
	})
}

// norm returns the norm of the rows' equivalent weights, given their sum in each member.
func (m *merger) norm(equivalent []vec) (norm vec) {
	m.eachMember(func(slot, lane int, s summary) {
		norm[lane] += equivalent[slot][lane] * equivalent[slot][lane] * s[summarySquares]
	})
	norm.set(norm.get().root())
	return norm
}

// squaresWithin returns a target's weighted sum of squares about each member's mean.
func (m *merger) squaresWithin(target int) (squares vec) {
	m.eachMember(func(slot, lane int, s summary) {
		squares[lane] += m.inner.window.weights[slot][lane] * s.variance(target)
	})
	return squares
}

// onOwnRow returns each query's equivalent weight on the row that it stands for.
func (m *merger) onOwnRow(equivalent []vec) (leverage vec) {
	m.eachMember(func(slot, lane int, _ summary) {
		leverage[lane] += equivalent[slot][lane] * m.merged[m.inner.members.row(slot, lane)].ownShare
	})
	return leverage
}
