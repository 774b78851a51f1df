package gclpr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/regimes"
)

func init() {
	methods[Regimes] = method{outputs: regimesOutputs, check: checkRegimes, fit: fitRegimes, load: loadRegimes}
}

// mixtures is the regimes estimator: a mixture for each target, all with the same settings.
type mixtures struct {
	spec     Spec
	training *training
	targets  []*mixture
	// scoring and scores are known only after a fit.
	scoring string
	scores  []TargetSummary
}

// mixture is one target's model. Its exported fields are saved.
type mixture struct {
	Model *regimes.Model `json:"model"`
	Noise regimeNoise    `json:"noise"`
	fence fence
}

func regimesOutputs(spec Spec) []Output {
	if spec.Mixture.hasRegimes() {
		return []Output{Interval, Responsibilities}
	}
	return []Output{Interval}
}

// regimesData returns every training row, even those that lack the target.
func (t *training) regimesData(spec Spec, target int) regimes.Data {
	return regimes.Data{
		Inputs: regimes.Inputs{Features: t.data.numbers(spec.Features), Gate: t.data.numbers(spec.gateColumns())},
		Target: t.targets[target], Weights: t.data[spec.Weights].Numbers,
	}
}

// dataOf returns the rows that have a target.
func (e *mixtures) dataOf(target int) regimes.Data {
	data := e.training.regimesData(e.spec, target)
	if !slices.ContainsFunc(data.Target, math.IsNaN) {
		return data
	}
	return data.Gather(e.training.rowsWith(target))
}

func (o Options) forRegimes(seed uint64, stage string) regimes.Options {
	return regimes.Options{Seed: seed, Threads: o.Threads, Progress: func(done, total int) { o.progress(stage, done, total) }}
}

func checkRegimeCount(count, rows int) error {
	if count > rows {
		return settingErrorf("there are %d regimes for only %d rows: give fewer", count, rows)
	}
	return nil
}

func fitRegimes(ctx context.Context, t *training, spec *Spec, o Options) (estimator, error) {
	if err := checkRegimeCount(spec.Mixture.Regimes, t.rows); err != nil {
		return nil, err
	}
	trials, err := newTrials(t, *spec, o)
	if err != nil {
		return nil, err
	}
	chosen, err := trials.choose(ctx)
	if err != nil {
		return nil, err
	}
	spec.Mixture = spec.Mixture.with(chosen)
	e := &mixtures{spec: spec.clone(), training: t, scoring: trials.name()}
	for target := range spec.Targets {
		if err := e.addTarget(ctx, target, trials, chosen, o); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *mixtures) addTarget(ctx context.Context, target int, trials *trials, chosen regimes.Settings, o Options) error {
	data, fits := e.dataOf(target), o.sideBySide()
	f := &finalFit{data: data, fence: newFence(data), settings: chosen, options: o.forRegimes(e.spec.Seed, "fitting the gate")}
	var rows []int32
	var predictions [][]float64
	fits.Go(func() (err error) {
		rows, predictions, err = trials.predict(ctx, target, chosen, []float64{chosen.Smoothing})
		trials.forget(target)
		return err
	})
	fits.Go(func() (err error) {
		f.model, err = f.draw(ctx, 0)
		return err
	})
	if err := fits.Wait(); err != nil {
		return err
	}
	f.heldOut, f.predicted = e.training.regimesData(e.spec, target).Gather(rows), predictions[0]
	if e.spec.Mixture.Regimes > 1 {
		if err := f.replaceBadGate(ctx); err != nil {
			return err
		}
	}
	noise, err := newRegimeNoise(ctx, f.model, f.heldOut, f.predicted, o.Threads)
	if err != nil {
		return err
	}
	e.targets, e.scores = append(e.targets, &mixture{f.model, noise, f.fence}), append(e.scores, e.score(target, rows, f.predicted))
	return nil
}

// score takes predictions of held-out rows, and undoes their transform in place.
func (e *mixtures) score(target int, rows []int32, predicted []float64) TargetSummary {
	name := e.spec.Targets[target]
	e.spec.restoreValues(predicted)
	return TargetSummary{
		Name: name, Rows: len(e.training.rowsWith(target)), Errors: compare(array.Gather(e.training.data[name].Numbers, rows), predicted),
		DegreesOfFreedom: Figure(math.NaN()), AICc: Figure(math.NaN()),
		BelowObserved: countBelow(predicted, e.training.lowest[target]),
	}
}

func (e *mixtures) summarize(_ context.Context, summary *Summary, o Options) error {
	summary.Scoring, summary.Targets = e.scoring, e.scores
	for _, score := range e.scores {
		if score.Scored == 0 {
			o.noticef("no row of %q could be held out, so it has no score and no intervals: it needs rows in two folds", score.Name)
		} else if score.R2 < 0 {
			o.noticef("the model predicts held-out rows of %q worse than their own mean does: "+
				"it needs more rows, other features or more smoothing", score.Name)
		}
	}
	return nil
}

func (e *mixtures) save() (state savedState, err error) {
	state.json, err = json.Marshal(e.targets)
	return state, err
}

func loadRegimes(t *training, spec Spec, state savedState) (estimator, error) {
	e := &mixtures{spec: spec, training: t}
	if err := json.Unmarshal(state.json, &e.targets); err != nil {
		return nil, err
	}
	mismatch := errors.New("its mixtures do not match its settings")
	if len(e.targets) != len(spec.Targets) {
		return nil, mismatch
	}
	count := max(spec.Mixture.Regimes, 1)
	for target, m := range e.targets {
		if m == nil || m.Model == nil || !m.Noise.valid(count) || spec.Mixture.hasCurves() != (len(m.Model.Regimes) == count) ||
			spec.Mixture.hasCurves() != (m.Model.Fourier == nil) {
			return nil, mismatch
		}
		if err := m.Model.Check(len(spec.Features), len(spec.gateColumns())); err != nil {
			return nil, fmt.Errorf("target %q: %w", spec.Targets[target], err)
		}
		m.fence = newFence(e.dataOf(target))
	}
	return e, nil
}
