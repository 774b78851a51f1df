package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/regimes"
)

// priorRegimeRows is how many rows' worth of the overall noise each regime's
// own estimate is mixed with.
const priorRegimeRows = 20

// Regimes is what held-out residuals say about a mixture's errors. It is
// empty if no row could be held out.
type Regimes struct {
	// Variances has each regime's, or just one for the Fourier model.
	Variances    []float64    `json:"variances,omitempty"`
	Standardized Standardized `json:"standardized,omitempty"`
}

// NewRegimes takes predictions by models that did not see these rows, and
// sorts their errors into the final model's regimes.
func NewRegimes(ctx context.Context, final *regimes.Model, heldOut regimes.Data, predicted []float64, threads int) (Regimes, error) {
	var n Regimes
	if len(predicted) == 0 {
		return n, nil
	}
	p, err := final.Predict(ctx, heldOut.Inputs, regimes.Responsibilities, threads)
	if err != nil {
		return n, err
	}
	residuals := floats.SubTo(make([]float64, len(predicted)), heldOut.Target, predicted)
	squares := floats.MulTo(make([]float64, len(residuals)), residuals, residuals)
	overall := floats.Sum(squares) / float64(len(squares))
	if p.Responsibilities == nil {
		n.Variances = []float64{overall}
	}
	for _, shares := range p.Responsibilities {
		n.Variances = append(n.Variances, shrunk(floats.Dot(shares, squares), floats.Sum(shares), overall, priorRegimeRows))
	}
	n.Standardized = Standardize(heldOut.Target, predicted, func(row int) float64 { return n.deviation(p, row) })
	return n, nil
}

func (n Regimes) deviation(p *regimes.Prediction, q int) float64 {
	if p.Responsibilities == nil {
		return math.Sqrt(n.Variances[0])
	}
	variance := 0.0
	for regime, shares := range p.Responsibilities {
		variance += shares[q] * n.Variances[regime]
	}
	return math.Sqrt(variance)
}

// Interval returns the bounds that this share of new observations lies between.
func (n Regimes) Interval(values []float64, p *regimes.Prediction, level float64) (lower, upper []float64) {
	return n.Standardized.Interval(values, func(q int) float64 { return n.deviation(p, q) }, level)
}

// Valid checks one that was read from a file.
func (n Regimes) Valid(regimeCount int) bool {
	return len(n.Standardized) == 0 || len(n.Variances) == regimeCount && slices.Min(n.Variances) >= 0 && slices.IsSorted(n.Standardized)
}
