package learned

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/estimator"
	"github.com/gclpr/gclpr/internal/holdout"
	"github.com/gclpr/gclpr/internal/score"
	"github.com/gclpr/gclpr/internal/tune"
)

// A learned context has seen the targets, so leaving a row out of its window no
// longer hides it. Tuning, the summary, the curves and the errors therefore judge
// a held-out fit: the same settings, with contexts learned without the scored rows.

// unseenShare is the most of the rows that the held-out fit's contexts do not see.
const unseenShare = 1.0 / 3

// cached keeps a value from the first time that it could be computed.
type cached[T any] struct {
	lock  sync.Mutex
	value *T
}

func (c *cached[T]) get(compute func() (T, error)) (T, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.value == nil {
		value, err := compute()
		if err != nil {
			return value, err
		}
		c.value = &value
	}
	return *c.value, nil
}

// heldOutTraining returns the rows with contexts that have not seen the Scored ones.
func (f *fit) heldOutTraining(ctx context.Context, o config.Options) (*dataset.Training, error) {
	return f.heldOut.get(func() (*dataset.Training, error) {
		t := f.training
		groups, err := holdout.Of(t, f.spec)
		if err != nil {
			return nil, err
		}
		unseen := groups.Hide(min(tune.ScoredRows, unseenShare*float64(t.Rows)), f.spec.Seed)
		spec, err := learn(ctx, t, f.spec, array.Where(t.Rows, func(row int) bool { return !unseen[row] }), o)
		if err != nil {
			return nil, err
		}
		return bind(t.WithScored(unseen), spec)
	})
}

// matters reports whether a learned context has any say in the fit.
func (f *fit) matters() bool {
	return slices.ContainsFunc(learnedIn(f.spec), func(c int) bool {
		return !math.IsInf(config.ValueOr(f.spec.Contexts[c].Scale, 0), 1)
	})
}

func (f *fit) Summarize(ctx context.Context, o config.Options) (estimator.Summary, error) {
	if !f.matters() {
		return f.inner.Summarize(ctx, o)
	}
	t, err := f.heldOutTraining(ctx, o)
	if err != nil {
		return estimator.Summary{}, err
	}
	summary, err := f.inner.Transfer(t).Summarize(ctx, o)
	summary.Scoring += ", on rows that the gate did not see"
	return summary, err
}

func (f *fit) Curves(ctx context.Context, o config.Options) ([]estimator.Curve, error) {
	t, err := f.heldOutTraining(ctx, o)
	if err != nil {
		return nil, err
	}
	return f.inner.Transfer(t).Curves(ctx, o)
}

// errorInflation is how many times larger new errors are than leave-one-out
// residuals make them seem: the held-out fit's mean absolute error over the fit's own.
func (f *fit) errorInflation(ctx context.Context, o config.Options) (float64, error) {
	if !f.matters() {
		return 1, nil
	}
	return f.inflation.get(func() (float64, error) {
		t, err := f.heldOutTraining(ctx, o)
		if err != nil {
			return 0, err
		}
		rows := array.Where(t.Rows, func(row int) bool { return t.Scored[row] })
		unseen, err := leftOutError(ctx, f.inner.Transfer(t), t, rows, o)
		if err != nil {
			return 0, err
		}
		seen, err := leftOutError(ctx, f.inner, f.training, rows, o)
		if ratio := unseen / seen; ratio > 1 && config.Finite(ratio) {
			return ratio, err
		}
		return 1, err
	})
}

// leftOutError is the mean absolute error, which a few wild rows cannot sway.
func leftOutError(ctx context.Context, f estimator.Fitted, t *dataset.Training, rows []int32, o config.Options) (float64, error) {
	estimates, err := estimator.Evaluate(ctx, f, t.LeavingOut(rows), estimator.PredictOptions{Options: o.Quiet()})
	if err != nil {
		return 0, err
	}
	return float64(score.Compare(array.Gather(t.Targets[0], rows), estimates[0].Value).MAE), nil
}
