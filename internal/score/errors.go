package score

import (
	"math"

	"github.com/gclpr/gclpr/internal/config"
)

// Errors compares predictions with observations, in the target's own units.
type Errors struct {
	RMSE config.Figure `json:"rmse"`
	MAE  config.Figure `json:"mae"`
	R2   config.Figure `json:"r2"`
	// Scored counts the rows compared, and Unpredicted those that could not be.
	Scored      int `json:"scored"`
	Unpredicted int `json:"unpredicted"`
}

// Compare passes over rows with no observation.
func Compare(observed, predicted []float64) Errors {
	var e Errors
	var squared, absolute, mean, spread float64
	for row, y := range observed {
		switch miss := predicted[row] - y; {
		case math.IsNaN(y):
		case math.IsNaN(miss):
			e.Unpredicted++
		default:
			e.Scored++
			squared, absolute = squared+miss*miss, absolute+math.Abs(miss)
			step := y - mean
			mean += step / float64(e.Scored)
			spread += step * (y - mean)
		}
	}
	e.RMSE, e.MAE = config.Figure(math.Sqrt(squared/float64(e.Scored))), config.Figure(absolute/float64(e.Scored))
	if e.R2 = config.Figure(math.NaN()); spread > 0 {
		e.R2 = config.Figure(1 - squared/spread)
	}
	return e
}
