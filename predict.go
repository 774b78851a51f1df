package gclpr

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

// Status says how far to trust a prediction.
type Status = solver.Status

// The statuses. Empty and Missing have no value.
const (
	OK      = solver.OK
	Reduced = solver.Reduced
	Guarded = solver.Guarded
	Empty   = solver.Empty
	Missing = solver.Missing
)

// Output names something that a prediction can carry besides its value.
type Output string

// The outputs, with the names of their series for features A and B.
const (
	Gradient         Output = "gradient"    // d_A
	Hessian          Output = "hessian"     // d_A_A, d_A_B
	WeightNorm       Output = "weight_norm" // weight_norm
	NEff             Output = "n_eff"       // n_eff
	SE               Output = "se"          // se
	GradientSE       Output = "gradient_se" // se_d_A
	Interval         Output = "interval"    // lower, upper
	R2               Output = "r2"          // r2
	Responsibilities Output = "regimes"     // regime_1, regime_2
)

// DefaultLevel is the share of observations that an interval should cover.
const DefaultLevel = 0.9

// progressStep is how many queries go between two reports of progress.
const progressStep = 1 << 18

// PredictOptions says what to predict, and how to run.
type PredictOptions struct {
	Options
	With []Output
	// Level is for Interval; DefaultLevel if 0.
	Level float64
	// Expected is about how many queries will come, or 0 if that is not
	// known. It helps the Auto back end to choose.
	Expected int64
}

// Series is one column of results: of statuses if Status is not nil.
type Series struct {
	Name   string
	Values []float64 // NaN is missing
	Status []Status
}

// Predictions holds the results for a batch of queries, in their order.
type Predictions struct {
	// Values and Status are those of the first target.
	Values []float64
	Status []Status
	// Series has, for each target, "prediction", "status" and the outputs that
	// were asked for. With several targets, each name ends in _TARGET.
	Series []Series
	// BelowObserved counts predictions below their target's smallest observed value.
	BelowObserved int
}

// Column returns the values of the series with this name, or nil.
func (p *Predictions) Column(name string) []float64 {
	if i := slices.IndexFunc(p.Series, func(s Series) bool { return s.Name == name }); i >= 0 {
		return p.Series[i].Values
	}
	return nil
}

// Predictor holds a model's index, so that batches can be streamed through
// it. It is safe for concurrent use.
type Predictor struct {
	model     *Model
	options   PredictOptions
	evaluator evaluator
	header    []Series
	reaches   sync.Map // the names of two axes → func() (*reach, error)
}

// Predict answers one table of queries. Use Open for more than one.
func (m *Model) Predict(ctx context.Context, table Table, o PredictOptions) (*Predictions, error) {
	for _, column := range table {
		o.Expected = max(o.Expected, int64(column.Len()))
	}
	p, err := m.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Predict(ctx, table)
}

// Outputs lists what the model's predictions can carry.
func (m *Model) Outputs() []Output { return methods[m.spec.Estimator].outputs(m.spec) }

// Open prepares the model for queries. The first time that errors or intervals
// are asked for, that includes a leave-one-out pass over the observations.
func (m *Model) Open(ctx context.Context, o PredictOptions) (*Predictor, error) {
	o.Options, o.Level = o.sayingOnce(), cmp.Or(o.Level, DefaultLevel)
	if !(0 < o.Level && o.Level < 1) {
		return nil, settingErrorf("level %g must lie between 0 and 1, such as 0.95", o.Level)
	}
	asked := o.With
	o.With = nil
	for _, output := range asked {
		if err := checkChoice("output for this model", output, m.Outputs()...); err != nil {
			return nil, err
		}
		if !slices.Contains(o.With, output) {
			o.With = append(o.With, output)
		}
	}
	p := &Predictor{model: m, options: o}
	if m.spec.Transform != "" && slices.Contains(o.With, Hessian) {
		o.With = append(slices.Clone(o.With), Gradient) // the chain rule needs it
	}
	var err error
	if p.evaluator, err = m.estimator.open(ctx, o); err != nil {
		return nil, err
	}
	none, err := p.answer(ctx, &queries{})
	if err != nil {
		_ = p.Close()
		return nil, err
	}
	p.header = none.Series
	return p, nil
}

// Header returns the series that every batch will have, with no rows.
func (p *Predictor) Header() []Series { return slices.Clone(p.header) }

// Close frees the index, and any memory on a GPU.
func (p *Predictor) Close() error {
	for _, open := range p.reaches.Range {
		if r, err := open.(func() (*reach, error))(); err == nil {
			_ = r.engine.Close()
		}
	}
	return p.evaluator.close()
}

// Predict answers a table of queries. No query ever stops it: one that cannot
// be answered gets a status that says why.
func (p *Predictor) Predict(ctx context.Context, table Table) (*Predictions, error) {
	q, err := p.model.spec.tableQueries(table, p.options.Options)
	if err != nil {
		return nil, err
	}
	if p.options.Progress == nil {
		return p.answer(ctx, q)
	}
	whole := &Predictions{Series: p.Header()}
	for first := 0; first < q.count; first += progressStep {
		rows := array.Sequence(first, min(first+progressStep, q.count))
		part, err := p.answer(ctx, &queries{count: len(rows), listed: q.listed.gather(rows), skip: array.Gather(q.skip, rows), options: q.options})
		if err != nil {
			return nil, err
		}
		whole.extend(part)
		p.options.progress("predicting", first+len(rows), q.count)
	}
	return whole, nil
}

func (p *Predictions) extend(more *Predictions) {
	for i, series := range more.Series {
		p.Series[i].Values = append(p.Series[i].Values, series.Values...)
		p.Series[i].Status = append(p.Series[i].Status, series.Status...)
	}
	p.Values, p.Status = p.Series[0].Values, p.Series[1].Status
	p.BelowObserved += more.BelowObserved
}

func (p *Predictor) answer(ctx context.Context, q *queries) (*Predictions, error) {
	estimates, err := p.evaluator.evaluate(ctx, q)
	if err != nil {
		return nil, err
	}
	spec := p.model.spec
	all := &Predictions{Values: estimates[0].value, Status: estimates[0].status}
	for t, e := range estimates {
		spec.restore(e)
		all.BelowObserved += countBelow(e.value, p.model.training.lowest[t])
		first := len(all.Series)
		if e.status == nil {
			e.status = []Status{} // even with no rows, a status series is not nil
		}
		all.Series = append(all.Series, Series{Name: "prediction", Values: e.value}, Series{Name: "status", Status: e.status})
		for _, output := range p.options.With {
			all.Series = append(all.Series, e.outputs[output]...)
		}
		if len(estimates) > 1 {
			for i := first; i < len(all.Series); i++ {
				all.Series[i].Name += "_" + spec.Targets[t]
			}
		}
	}
	return all, nil
}
