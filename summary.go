package gclpr

import (
	"context"
	"slices"

	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/estimator"
	"github.com/gclpr/gclpr/internal/score"
)

// Summary describes a fit: the Rows used and those LeftOut, the Scoring that
// held rows out, and a TargetSummary for each of the Targets.
type Summary = estimator.Summary

// TargetSummary says how well one target was fitted. Its Errors are held-out
// ones, but tuning saw the same rows: CrossValidate gives unbiased figures.
type TargetSummary = estimator.TargetSummary

// LeftOut counts the Rows that were left out of a fit for one Reason.
type LeftOut = dataset.LeftOut

// Errors has the RMSE, MAE and R2 of the Scored rows, in the target's own units,
// and counts the Unpredicted ones.
type Errors = score.Errors

// Figure is a number that may be missing (NaN) or infinite. JSON has neither,
// so they are written as null, "inf" and "-inf".
type Figure = config.Figure

// Summary returns the summary that Fit made.
func (m *Model) Summary() Summary {
	summary := m.summary
	summary.LeftOut, summary.Targets = slices.Clone(summary.LeftOut), slices.Clone(summary.Targets)
	return summary
}

// noticeUnpredicted speaks up when the errors describe only a few of the rows.
func noticeUnpredicted(s Summary, o Options) {
	if i := slices.IndexFunc(s.Targets, func(t TargetSummary) bool { return t.Unpredicted > max(t.Scored, 1) }); i >= 0 {
		t := s.Targets[i]
		o.Noticef("%d of %d held-out rows of %q have an empty window: widen the bandwidth or the contexts' scales",
			t.Unpredicted, t.Unpredicted+t.Scored, t.Name)
	}
}

// Curve is the held-out Errors as one Setting takes some Values and the others
// stay. The errors are root mean squares, as a share of the target's deviation.
type Curve = estimator.Curve

// Curves shows how much the model's settings matter.
func (m *Model) Curves(ctx context.Context, o Options) ([]Curve, error) {
	return m.fitted.Curves(ctx, o.SayingOnce())
}

// Effect is how one Feature moves one Target, on the scale of the fit: its
// partial Dependence, and its curve in each of the Regimes.
type Effect = estimator.Effect

// Line is a curve through the points X, Y.
type Line = estimator.Line

// RegimeCurve is the Line that a feature adds to one regime's mean.
type RegimeCurve = estimator.RegimeCurve

// Effects returns an effect for each target and each feature that varies. It
// returns none for an estimator that has no such curves, as the local one.
func (m *Model) Effects(ctx context.Context, o Options) ([]Effect, error) {
	if additive, ok := m.fitted.(estimator.Additive); ok {
		return additive.Effects(ctx, o)
	}
	return nil, nil
}
