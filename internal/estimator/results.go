package estimator

import (
	"math"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/score"
)

// Summary describes a fit.
type Summary struct {
	// Rows counts the rows that were used.
	Rows    int               `json:"rows"`
	LeftOut []dataset.LeftOut `json:"left_out,omitempty"`
	// Scoring says which rows were held out for the targets' errors.
	Scoring string          `json:"scoring"`
	Targets []TargetSummary `json:"targets"`
}

// TargetSummary says how well one target was fitted. The errors are held-out
// ones, but tuning saw the same rows: CrossValidate gives unbiased figures.
type TargetSummary struct {
	Name string `json:"name"`
	// Rows counts the rows that have this target.
	Rows int `json:"rows"`
	score.Errors
	// DegreesOfFreedom is the sum of each row's equivalent weight on itself.
	// It and AICc are on the scale of the fit, and are estimated from a sample
	// of rows if Sampled is set.
	DegreesOfFreedom config.Figure `json:"degrees_of_freedom"`
	AICc             config.Figure `json:"aicc"`
	Sampled          bool          `json:"sampled,omitempty"`
	// BelowObserved counts held-out predictions that are negative, though no observation is.
	BelowObserved int `json:"below_observed"`
}

// ScoreTarget summarizes held-out predictions of one target at some training
// rows. It undoes their transform in place, and leaves DegreesOfFreedom and AICc missing.
func ScoreTarget(t *dataset.Training, spec config.Spec, target int, rows []int32, predicted []float64) TargetSummary {
	name := spec.Targets[target]
	spec.Restore(predicted)
	return TargetSummary{
		Name: name, Rows: len(t.RowsWith(target)),
		Errors:           score.Compare(array.Gather(t.Data[name].Numbers, rows), predicted),
		DegreesOfFreedom: config.Figure(math.NaN()), AICc: config.Figure(math.NaN()),
		BelowObserved: t.CountBelow(target, predicted),
	}
}

// Curve is the held-out error as one setting moves and the others stay.
type Curve struct {
	Setting string
	// Values rise. They and Chosen may be 0 or infinite.
	Values []float64
	// Errors are root mean squares, as a share of the target's deviation.
	Errors []float64
	Chosen float64
}

// Effect is how one feature moves one target, on the scale of the fit.
type Effect struct {
	Target, Feature string
	// Dependence is the partial dependence: the mean prediction over a sample
	// of the training rows, with the feature set to each value in turn.
	Dependence Line
	// Regimes has the curve of each regime in which the feature varies.
	Regimes []RegimeCurve
}

// Line is a curve through some points. X rises.
type Line struct{ X, Y []float64 }

// RegimeCurve is what a feature adds to a regime's mean, over the range where
// the regime has data.
type RegimeCurve struct {
	// Name is that of the regime's series of responsibilities, such as regime_1.
	Name string
	// Share is the regime's part of the training rows.
	Share float64
	Line
}
