package generalized

import (
	"context"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/estimator"
	"github.com/gclpr/gclpr/internal/family"
	"github.com/gclpr/gclpr/internal/tune"
)

const (
	// Scoring ends once the points move by less than settled, or by less than slow and
	// not a tenth of their last move. Newton's steps on one wide window do shrink that fast.
	settled, slow, speedup = 1e-5, 0.03, 10
	// The fit that places the points for tuning needs only pilotRounds.
	mostRounds, pilotRounds = 12, 3
	// Those points are predicted in this many folds.
	folds = 5
	// A point lies within pointRange of the link of the overall rate, and a prediction within linkRange.
	pointRange, linkRange = 15, 30
)

// working returns the rows linearised at some points η, with rate μ(η) and exposure n:
//
//	response = η + (y/n − μ)/μ′,  weight = case weight · n · μ′
func (l *linked) working(points []float64) *dataset.Training {
	response, weights := array.NaNs(len(points)), slices.Repeat([]float64{1}, len(points))
	for _, row := range l.known {
		rate, slope, _ := l.link.Undo(points[row])
		response[row] = points[row] + (l.rate(row)-rate)/slope
		weights[row] = l.size(row) * slope
	}
	return l.training.WithWorking(l.inner.Targets[0], response, weights)
}

// start returns points half way between each row's own rate and the overall one.
func (l *linked) start() []float64 {
	points := slices.Repeat([]float64{l.centre}, l.training.Rows)
	overall, _, _ := l.link.Undo(l.centre)
	for _, row := range l.known {
		points[row] = l.link.Of((l.rate(row) + overall) / 2)
	}
	return points
}

// fit tunes twice. No row's weight in tuning has seen that row's own value, and the
// second time its point has not either, so that a held-out loss is an honest one.
func (l *linked) fit(ctx context.Context, method estimator.Method, o config.Options) (estimator.Fitted, error) {
	level := l.working(slices.Repeat([]float64{l.centre}, l.training.Rows))
	first := l.working(l.start()).WithWeights(level.Weights)
	if l.inner.NoTune || method.Name == config.Local && !tune.Needed(l.inner) {
		given, err := method.Fit(ctx, first, l.inner, o)
		if err != nil {
			return nil, err
		}
		return l.score(ctx, method, given, mostRounds, o)
	}
	unheard := o
	unheard.Notice = nil
	pilot, err := method.Fit(ctx, first, l.inner, unheard)
	if err != nil {
		return nil, err
	}
	if pilot, err = l.score(ctx, method, pilot, pilotRounds, o); err != nil {
		return nil, err
	}
	unseen, err := l.unseenPoints(ctx, method, pilot, o)
	if err != nil {
		return nil, err
	}
	tuned, err := method.Fit(ctx, l.working(unseen), l.inner, o)
	if err != nil {
		return nil, err
	}
	return l.score(ctx, method, tuned, mostRounds, o)
}

// score is local scoring (Hastie and Tibshirani 1986) at a fit's settings. It always
// begins at the start, so that the result depends on the settings alone. It leaves the
// points at which the result was linearised.
func (l *linked) score(ctx context.Context, method estimator.Method, f estimator.Fitted, rounds int, o config.Options) (estimator.Fitted, error) {
	l.points = l.start()
	before := math.Inf(1)
	for round := 1; ; round++ {
		t := l.working(l.points)
		refitted, err := estimator.Refit(ctx, method, f, t, o.Quiet())
		if err != nil {
			return nil, err
		}
		fitted, err := l.linksAt(ctx, refitted, l.known, o)
		if err != nil {
			return nil, err
		}
		next, move := l.step(fitted, t.Weights)
		if round == rounds || move < settled || move < slow && move > before/speedup {
			l.deviance = l.devianceOf(fitted)
			o.Advance("local scoring", rounds, rounds)
			return refitted, nil
		}
		o.Advance("local scoring", round, rounds)
		l.points, before = next, move
	}
}

// step moves each point toward its fitted value, d away, by ln(1 + |d|). That is Newton's
// step when d is small, and cannot overshoot a rate when it is large. It also returns the
// weighted root mean square of the moves.
func (l *linked) step(fitted, weights []float64) (next []float64, move float64) {
	next = slices.Clone(l.points)
	var squares, total float64
	for i, row := range l.known {
		if d := fitted[i] - l.points[row]; !math.IsNaN(d) {
			next[row] = l.within(l.points[row]+math.Copysign(math.Log1p(math.Abs(d)), d), pointRange)
		}
		moved := next[row] - l.points[row]
		squares += weights[row] * moved * moved
		total += weights[row]
	}
	return next, math.Sqrt(squares / total)
}

// unseenPoints predicts each row, at a fit's settings, from the folds that it is not in.
func (l *linked) unseenPoints(ctx context.Context, method estimator.Method, f estimator.Fitted, o config.Options) ([]float64, error) {
	points := slices.Repeat([]float64{l.centre}, l.training.Rows)
	t, shuffled := l.working(l.points), array.Sample(l.known, len(l.known), l.inner.Seed)
	for fold := 0; fold < folds && len(shuffled) >= folds; fold++ {
		first, end := fold*len(shuffled)/folds, (fold+1)*len(shuffled)/folds
		seen, hidden := slices.Concat(shuffled[:first], shuffled[end:]), shuffled[first:end]
		slices.Sort(seen)
		without, err := estimator.Refit(ctx, method, f, t.Subset(seen), o.Quiet())
		if err != nil {
			return nil, err
		}
		links, err := l.linksAt(ctx, without, hidden, o)
		if err != nil {
			return nil, err
		}
		for i, row := range hidden {
			if !math.IsNaN(links[i]) {
				points[row] = l.within(links[i], pointRange)
			}
		}
	}
	return points, nil
}

func (l *linked) linksAt(ctx context.Context, f estimator.Fitted, rows []int32, o config.Options) ([]float64, error) {
	estimates, err := estimator.Evaluate(ctx, f, l.training.At(rows), estimator.PredictOptions{Options: o.Quiet()})
	if err != nil {
		return nil, err
	}
	return estimates[0].Value, nil
}

// devianceOf takes a link for each known row.
func (l *linked) devianceOf(links []float64) (sum float64) {
	for i, row := range l.known {
		rate, _, _ := l.undo(links[i])
		sum += l.weight(row) * family.Exposure(l.exposures, int(row)) * l.link.Deviance(l.rate(row), rate)
	}
	return sum
}
