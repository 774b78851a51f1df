package gclpr

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/regimes"
)

// Each fold costs a whole fit, so only as many are tried as give enoughHeldOut rows.
const (
	enoughHeldOut = 2000
	mostTrials    = 10
	// A trial is fitted to, and scored on, samples of at most these many rows.
	mostTrialRows, mostHeldOut = 100_000, 20_000
)

// trials fits mixtures without some folds, and predicts those.
type trials struct {
	training *training
	spec     Spec
	options  Options
	folds    partition
	tried    []int32
	byTarget map[int][]*trial
}

// trial is one target in one fold.
type trial struct {
	fitter  *regimes.Fitter
	fence   fence
	rows    []int32
	heldOut regimes.Inputs
}

func newTrials(t *training, spec Spec, o Options) (*trials, error) {
	ts := &trials{training: t, spec: spec, options: o, byTarget: map[int][]*trial{}}
	if err := o.checkCPU(); err != nil || t.rows == 1 && spec.Validation == (Validation{}) {
		return ts, err
	}
	var err error
	if ts.folds, err = t.folds(spec); err != nil {
		return nil, err
	}
	if ts.folds.count > mostTrials && spec.Validation.Folds == 0 {
		ts.folds = ts.folds.dealt(DefaultFolds, spec.Seed)
	}
	sizes := make([]int, ts.folds.count)
	for _, fold := range ts.folds.groups {
		sizes[fold]++
	}
	// Sparse targets need more folds for the same number of rows.
	sparsest := t.rows
	for target := range t.targets {
		sparsest = min(sparsest, len(t.rowsWith(target)))
	}
	// The last rolling run is the one most like the future.
	for fold, held := len(sizes)-1, 0; len(ts.tried) < min(ts.scorableFolds(), mostTrials) && held*sparsest < enoughHeldOut*t.rows; fold-- {
		ts.tried, held = append(ts.tried, int32(fold)), held+sizes[fold]
	}
	return ts, nil
}

func (ts *trials) scorableFolds() int {
	if ts.folds.rolling {
		return ts.folds.count - 1
	}
	return ts.folds.count
}

func (ts *trials) name() string {
	switch len(ts.tried) {
	case 0:
		return "no rows"
	case ts.scorableFolds():
		return ts.folds.name
	default:
		return fmt.Sprintf("%d of the %s", len(ts.tried), ts.folds.name)
	}
}

func (ts *trials) of(target int) []*trial {
	if known, ok := ts.byTarget[target]; ok {
		return known
	}
	data, rows := ts.training.regimesData(ts.spec, target), ts.training.rowsWith(target)
	for _, fold := range ts.tried {
		var seen, held []int32
		for _, row := range rows {
			if group := ts.folds.groups[row]; group == fold {
				held = append(held, row)
			} else if group < fold || !ts.folds.rolling {
				seen = append(seen, row)
			}
		}
		if len(seen) == 0 || len(held) == 0 {
			continue
		}
		train, held := data.Gather(sample(seen, mostTrialRows, ts.spec.Seed)), sample(held, mostHeldOut, ts.spec.Seed)
		ts.byTarget[target] = append(ts.byTarget[target], &trial{
			fitter: regimes.NewFitter(train, regimes.Options{Seed: ts.spec.Seed, Threads: ts.options.Threads}),
			fence:  newFence(train), rows: held, heldOut: data.Inputs.Gather(held),
		})
	}
	return ts.byTarget[target]
}

func (ts *trials) forget(target int) { delete(ts.byTarget, target) }

// predict returns the held-out rows, and their predictions at each smoothing.
func (ts *trials) predict(
	ctx context.Context, target int, s regimes.Settings, smoothings []float64,
) (rows []int32, predictions [][]float64, err error) {
	all, fits := ts.of(target), ts.options.sideBySide()
	byTrial := make([][][]float64, len(all))
	for i, t := range all {
		fits.Go(func() (err error) {
			byTrial[i], err = t.predict(ctx, s, smoothings, ts.options.Threads)
			return err
		})
	}
	if err := fits.Wait(); err != nil {
		return nil, nil, err
	}
	predictions = make([][]float64, len(smoothings))
	for i, t := range all {
		for j, values := range byTrial[i] {
			predictions[j] = append(predictions[j], values...)
		}
		rows = append(rows, t.rows...)
	}
	return rows, predictions, nil
}

func (t *trial) predict(ctx context.Context, s regimes.Settings, smoothings []float64, threads int) (predictions [][]float64, err error) {
	models, err := t.fitter.FitEach(ctx, s, smoothings)
	if err != nil {
		return nil, err
	}
	for _, m := range models {
		values, err := predictFenced(ctx, m, t.fence, t.heldOut, threads)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, values)
	}
	return predictions, nil
}

// sideBySide returns a group for whole fits. Each has steps that take just one
// thread, so they overlap, unless that could break a limit on the threads.
func (o Options) sideBySide() *errgroup.Group {
	fits, limit := &errgroup.Group{}, runtime.GOMAXPROCS(0)
	if 0 < o.Threads && o.Threads < limit {
		limit = 1
	}
	fits.SetLimit(limit)
	return fits
}

// score returns the losses at each smoothing. If every error were one deviation
// of its target, they would add up to the total.
func (ts *trials) score(ctx context.Context, s regimes.Settings, smoothings []float64) (all []losses, total float64, err error) {
	all = make([]losses, len(smoothings))
	for _, target := range sample(indices(len(ts.spec.Targets)), scoredTargets, ts.spec.Seed) {
		rows, predictions, err := ts.predict(ctx, target, s, smoothings)
		if err != nil {
			return nil, 0, err
		}
		data := ts.training.regimesData(ts.spec, target)
		deviation := usableSpread(stat.PopStdDev(array.Gather(data.Target, ts.training.rowsWith(target)), nil))
		for q, row := range rows {
			weight := data.Weight(row)
			for i := range all {
				miss := (predictions[i][q] - data.Target[row]) / deviation
				all[i] = append(all[i], weight*miss*miss)
			}
			total += weight
		}
	}
	return all, total, nil
}

// withValue returns a rising ladder that includes a value.
func withValue[T int | float64](ladder []T, value T) []T {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(ladder), value))))
}
