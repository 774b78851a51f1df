package gclpr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

const (
	// Tuning draws its rows from a seeded pool. It scores more of them than
	// usual, up to the most, where their windows are cheap.
	pooledRows     = 32000
	scoredRows     = 4000
	mostScoredRows = 16000
	scoredTargets  = 16
	// firstHeat is the number of rows that every candidate is scored on. Each
	// further heat doubles the rows.
	firstHeat = 500
	// chanceFloor, a share of the mean error, keeps easy rows in the draw.
	chanceFloor = 0.5
)

// scoredPart is the held-out queries of one part.
type scoredPart struct {
	*part
	heldOut partition
	pool    []int32 // in random order
	heats   []heat
	// These have an entry a target.
	lowest, highest, variance []float64
}

// heat is some held-out queries, and how much each counts.
type heat struct {
	batch   *solver.Batch
	weights []float64
}

// newScoredPart pools the training rows that are marked, or any if among is nil.
func newScoredPart(p *part, heldOut partition, seed uint64, among []bool) *scoredPart {
	scored := &scoredPart{part: p, heldOut: heldOut.restrict(p.rows)}
	scored.pool = sample(scored.heldOut.scorable(p.rows, among), pooledRows, seed)
	for _, target := range p.base.Targets {
		lowest, highest, variance := floats.Min(target), floats.Max(target), stat.PopVariance(target, nil)
		if lowest == highest || !(variance > 0) {
			variance = math.Inf(1) // its errors are only rounding, and get no say
		}
		scored.lowest, scored.highest = append(scored.lowest, lowest), append(scored.highest, highest)
		scored.variance = append(scored.variance, variance)
	}
	return scored
}

// draw picks about count rows of the pool and cuts them into heats. Given the
// pool's losses, it favours rows with large errors, where candidates differ
// most. A row counts by the inverse of its chance, so sums stay unbiased.
func (p *scoredPart) draw(count int, pilot losses) {
	chances := slices.Repeat([]float64{1}, len(p.pool))
	if pilot.sum() > 0 {
		for i, loss := range pilot {
			chances[i] = math.Sqrt(loss)
		}
		floats.AddConst(chanceFloor*stat.Mean(chances, nil), chances)
	}
	scaleChances(chances, count)
	var rows []int32
	var weights []float64
	reached := 0.5
	for i, chance := range chances {
		if reached += chance; reached >= 1 {
			reached--
			rows, weights = append(rows, p.pool[i]), append(weights, p.weight(p.pool[i])/chance)
		}
	}
	p.heats = nil
	for first, end := 0, firstHeat; first < count; first, end = end, 2*end {
		from, to := min(first, len(rows)), min(end, len(rows))
		_, batch := p.heldOut.holdOut(p.base, rows[from:to])
		p.heats = append(p.heats, heat{batch, weights[from:to]})
	}
}

// scaleChances makes chances of at most 1 that add up to count, if they can.
func scaleChances(chances []float64, count int) {
	rising := array.Sorted(chances)
	total, certain := floats.Sum(rising), 0
	for certain < len(rising) && rising[len(rising)-1-certain]*float64(count-certain) >= total {
		total -= rising[len(rising)-1-certain]
		certain++
	}
	for i, chance := range chances {
		if chances[i] = 1; count < len(chances) {
			chances[i] = min(1, chance*float64(count-certain)/total)
		}
	}
}

func (p *scoredPart) weight(row int32) float64 {
	weight := 1.0
	if p.base.Weights != nil {
		weight = p.base.Weights[row]
	}
	if p.robust != nil {
		weight *= p.robust[row]
	}
	return weight
}

// appendLosses charges an unpredicted row the worst error within the target's
// range, so that leaving rows out can never pay.
func (p *scoredPart) appendLosses(all losses, h heat, results *solver.Results) losses {
	for q, row := range h.batch.Rows {
		loss := 0.0
		for t, target := range p.base.Targets {
			miss := results.Value[t*results.Len+q] - target[row]
			if math.IsNaN(miss) {
				miss = max(target[row]-p.lowest[t], p.highest[t]-target[row])
			}
			loss += miss * miss / p.variance[t]
		}
		all = append(all, loss*h.weights[q])
	}
	return all
}
