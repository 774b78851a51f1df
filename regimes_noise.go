package gclpr

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/regimes"
)

// priorRegimeRows is how many rows' worth of the overall noise each regime's
// own estimate is mixed with.
const priorRegimeRows = 20

// regimeNoise is what held-out residuals say about a mixture's errors. It is
// empty if no row could be held out.
type regimeNoise struct {
	// Variances has each regime's, or just one for the Fourier model.
	Variances []float64 `json:"variances,omitempty"`
	// Standardized is the residuals over their own expected spread, in order.
	Standardized []float64 `json:"standardized,omitempty"`
}

// newRegimeNoise takes predictions by models that did not see these rows, and
// sorts their errors into the final model's regimes.
func newRegimeNoise(ctx context.Context, final *regimes.Model, heldOut regimes.Data, predicted []float64, threads int) (regimeNoise, error) {
	var n regimeNoise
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
		n.Variances = append(n.Variances, (floats.Dot(shares, squares)+priorRegimeRows*overall)/(floats.Sum(shares)+priorRegimeRows))
	}
	for row := range residuals {
		if deviation := n.deviation(p, row); deviation > 0 {
			residuals[row] /= deviation
		}
	}
	n.Standardized = array.Sorted(residuals)
	return n, nil
}

func (n regimeNoise) deviation(p *regimes.Prediction, q int) float64 {
	if p.Responsibilities == nil {
		return math.Sqrt(n.Variances[0])
	}
	variance := 0.0
	for regime, shares := range p.Responsibilities {
		variance += shares[q] * n.Variances[regime]
	}
	return math.Sqrt(variance)
}

// quantiles returns the value that this share of new observations lies below.
func (n regimeNoise) quantiles(values []float64, p *regimes.Prediction, share float64) []float64 {
	quantiles := nans(len(values))
	if len(n.Standardized) == 0 {
		return quantiles
	}
	z := array.Quantile(n.Standardized, share)
	for q, value := range values {
		quantiles[q] = value + z*n.deviation(p, q)
	}
	return quantiles
}

func (n regimeNoise) valid(regimeCount int) bool {
	return len(n.Standardized) == 0 || len(n.Variances) == regimeCount && slices.Min(n.Variances) >= 0 && slices.IsSorted(n.Standardized)
}
