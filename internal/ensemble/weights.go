package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/holdout"
	"github.com/gclpr/gclpr/internal/tune"
)

const (
	// priorCases is how strongly the weights are drawn toward their prior, as a number
	// of cases. Members' errors differ by about a third of their size, so it takes tens
	// of cases to tell their weights apart.
	priorCases = 20
	// mainShare of the prior is the main member's, which the likelihood fitted to the
	// rows themselves. The rest is spread evenly over all members.
	mainShare = 0.5
	// knotRatio keeps the knots apart, since weights that change quickly leave pimples at the rows.
	knotRatio = 3
	// Pairs of weights are balanced in turn, at most this often, until none moves by more than this.
	mostSweeps, leastShift = 200, 1e-6
)

// Weigh sets the members' weights from their misses. At each knot they minimise
//
//	wᵀCw + priorCases/n · min diag(C) · ‖w − prior‖²   with w ≥ 0 and Σw = 1,
//
// where C is the mean product of the misses over the n cases near that gap. Members are
// then dropped, in the given order, wherever that adds too little to be worth their cost.
func (b *Builder) Weigh(misses []Misses, costliestFirst []int) {
	gaps := b.alongMisses(func(p *holdout.Plan) (lengths []float64) {
		for _, c := range p.Cases {
			lengths = append(lengths, c.Gap.Length())
		}
		return lengths
	})
	independence := b.alongMisses((*holdout.Plan).Independence)
	b.Knots = b.Largest().Knots(gaps, knotRatio)
	for m := range b.Members {
		b.Members[m].Weights = make([]float64, len(b.Knots))
	}
	for knot := range b.Knots {
		products := mat.NewSymDense(len(misses), nil)
		row, cases := mat.NewVecDense(len(misses), nil), 0.0
		for i, gap := range gaps {
			for m := range misses {
				row.SetVec(m, misses[m][i])
			}
			if weight := independence[i] * array.Hat(b.Knots, knot, gap); weight > 0 && !floats.HasNaN(row.RawVector().Data) {
				products.SymRankOne(products, weight, row)
				cases += weight
			}
		}
		for m, weight := range stack(products, cases, costliestFirst) {
			b.Members[m].Weights[knot] = weight
		}
	}
}

// stack takes the sums of products, which it changes.
func stack(products *mat.SymDense, cases float64, costliestFirst []int) []float64 {
	size := products.SymmetricDim()
	least := math.Inf(1)
	for m := range size {
		least = min(least, products.At(m, m))
	}
	if cases == 0 {
		weights := make([]float64, size)
		weights[Main] = 1
		return weights
	}
	// As Σw = 1, ‖w − prior‖² is wᵀ(I − prior·1ᵀ − 1·priorᵀ + ‖prior‖²·11ᵀ)w.
	prior := slices.Repeat([]float64{(1 - mainShare) / float64(size)}, size)
	prior[Main] += mainShare
	for a := range size {
		for b := a; b < size; b++ {
			penalty := floats.Dot(prior, prior) - prior[a] - prior[b]
			if a == b {
				penalty++
			}
			products.SetSym(a, b, products.At(a, b)+priorCases/cases*least*penalty)
		}
	}
	kept := array.Indices(size)
	weights, best := minimise(products, kept)
	for _, m := range costliestFirst {
		others := slices.DeleteFunc(slices.Clone(kept), func(other int) bool { return other == m })
		if len(others) == 0 {
			break
		}
		if without, loss := minimise(products, others); loss <= (1+tune.WorthItsCost)*best+tune.NegligibleLoss*cases {
			kept, weights = others, without
		}
	}
	return weights
}

// minimise returns the weights on some members, at least 0 and adding up to 1, with the least wᵀCw.
func minimise(c *mat.SymDense, members []int) (weights []float64, loss float64) {
	w := mat.NewVecDense(c.SymmetricDim(), nil)
	weights = w.RawVector().Data
	for _, m := range members {
		weights[m] = 1 / float64(len(members))
	}
	var slope mat.VecDense
	for sweep, moved := 0, true; sweep < mostSweeps && moved; sweep++ {
		moved = false
		for i, a := range members {
			for _, b := range members[:i] {
				curvature := c.At(a, a) + c.At(b, b) - 2*c.At(a, b)
				if !(curvature > 0) {
					continue
				}
				slope.MulVec(c, w)
				shift := min(max((slope.AtVec(b)-slope.AtVec(a))/curvature, -weights[a]), weights[b])
				weights[a] += shift
				weights[b] -= shift
				moved = moved || math.Abs(shift) > leastShift
			}
		}
	}
	return weights, mat.Inner(w, c, w)
}
