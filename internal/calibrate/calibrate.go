// Package calibrate turns held-out residuals into standard errors and intervals.
package calibrate

import (
	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/internal/array"
)

// Standardized is held-out residuals over their own expected spread, in rising order.
type Standardized []float64

// Standardize leaves out the rows with no prediction. A spread of 0 counts as 1.
func Standardize(observed, predicted []float64, spread func(row int) float64) Standardized {
	residuals := floats.SubTo(make([]float64, len(observed)), observed, predicted)
	for row := range residuals {
		if unit := spread(row); unit != 0 {
			residuals[row] /= unit
		}
	}
	return array.Sorted(residuals)
}

// Interval returns prediction + z·spread, for the two quantiles z that hold this
// share of the residuals between them. With no residuals, both are missing.
func (s Standardized) Interval(predicted []float64, spread func(q int) float64, level float64) (lower, upper []float64) {
	lower, upper = array.NaNs(len(predicted)), array.NaNs(len(predicted))
	if len(s) == 0 {
		return lower, upper
	}
	low, high := array.Quantile(s, (1-level)/2), array.Quantile(s, (1+level)/2)
	for q, value := range predicted {
		unit := spread(q)
		lower[q], upper[q] = value+low*unit, value+high*unit
	}
	return lower, upper
}

// shrunk mixes a sum of squares over some rows with a prior's worth of the overall variance.
func shrunk(squares, rows, overall, prior float64) float64 {
	return (squares + prior*overall) / (rows + prior)
}
