package impute

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/estimator"
)

const (
	// calibratedRows is the most rows whose held-out errors set a widening.
	calibratedRows = 4096
	// leastCases is the fewest that set one of its factors.
	leastCases = 100
	// The factors stay within these bounds. Doubt is never below 1: filled rows flatten the fit, so v errs low.
	leastOwn, mostDoubt = 0.01, 8
	// rounds is how often each factor is set in turn, given the other.
	rounds = 4
)

// widening makes an interval's half-width h into √(Own·h² + Doubt·z²·v), where v is the variance
// that a row's gaps add. The fit was calibrated on complete and filled rows alike, so Own takes
// the filled rows' share of the errors away from the complete ones.
type widening struct {
	Own   float64 `json:"own"`
	Doubt float64 `json:"doubt"`
	// Labels has, for each column, what having ownLabel adds to v.
	Labels []float64 `json:"labels"`
}

func (w widening) widen(own, added float64) float64 { return math.Sqrt(w.Own*own*own + added) }

func (w widening) ofLabels(f *filler, given dataset.Table, row int) (variance float64) {
	for c, column := range f.Labels {
		if given[column.Name].Labels[row] == "" {
			variance += w.Labels[c]
		}
	}
	return variance
}

// miss is one held-out error, with the half-width on its side and its row's v.
type miss struct {
	row                int
	size, width, doubt float64
}

// calibrate sets the widenings from held-out errors. It takes the training rows as they were given.
func (f *Fit) calibrate(ctx context.Context, given dataset.Table, o config.Options) error {
	all, err := f.Cases(ctx, estimator.DefaultLevel, o)
	if err != nil {
		return err
	}
	_, held := array.Codes(all[0].Rows)
	held = array.Sample(held, calibratedRows, 0)
	rows, places := make([]int32, len(held)), map[int]int{}
	for place, row := range held {
		rows[place] = int32(row)
		places[row] = place
	}
	given = given.Gather(rows)
	inner, err := f.Calibrated.Open(ctx, estimator.PredictOptions{Options: o, Expected: int64(len(rows))})
	if err != nil {
		return err
	}
	doubts, err := f.doubts(ctx, inner, given, len(rows))
	if err = errors.Join(err, inner.Close()); err != nil {
		return err
	}
	scale := f.spec.Transform.Apply
	for target, cases := range all {
		var misses []miss
		for i, row := range cases.Rows {
			observed, predicted := scale(cases.Observed[i]), scale(cases.Predicted[i])
			end := scale(cases.Upper[i])
			if observed < predicted {
				end = scale(cases.Lower[i])
			}
			place, sampled := places[row]
			if sampled && config.Finite(observed+predicted+end) {
				misses = append(misses, miss{place, math.Abs(observed - predicted), math.Abs(end - predicted), doubts[target][place]})
			}
		}
		w := &f.state.Widenings[target]
		w.fitLabels(f.state.Filler, given, misses)
		w.fitFactors(misses)
	}
	return nil
}

// fitLabels finds how much worse the rows with ownLabel are predicted, and adds that to their doubts.
func (w *widening) fitLabels(f *filler, given dataset.Table, misses []miss) {
	for c, column := range f.Labels {
		var with, without []float64
		for _, m := range misses {
			if excess := m.size*m.size - m.doubt; given[column.Name].Labels[m.row] == "" {
				without = append(without, excess)
			} else {
				with = append(with, excess)
			}
		}
		if column.Fill == ownLabel && with != nil && without != nil {
			w.Labels[c] = max(stat.Mean(without, nil)-stat.Mean(with, nil), 0)
		}
	}
	for i, m := range misses {
		misses[i].doubt += w.ofLabels(f, given, m.row)
	}
}

// fitFactors gives the surer half of the cases, and the rest, each the coverage that they had together.
func (w *widening) fitFactors(misses []miss) {
	var doubts []float64
	covered := 0.0
	for _, m := range misses {
		doubts = append(doubts, m.doubt)
		if m.size <= m.width {
			covered++
		}
	}
	median := array.Quantile(array.Sorted(doubts), 0.5)
	sure := slices.DeleteFunc(slices.Clone(misses), func(m miss) bool { return m.doubt > median || m.width == 0 })
	unsure := slices.DeleteFunc(slices.Clone(misses), func(m miss) bool { return m.doubt <= median })
	// factor returns the least that covers enough of the cases, given the least that covers each.
	factor := func(cases []miss, needed func(m miss) float64) float64 {
		each := make([]float64, len(cases))
		for i, m := range cases {
			each[i] = needed(m)
		}
		return array.Quantile(array.Sorted(each), covered/float64(len(misses)))
	}
	z := halfWidth(estimator.DefaultLevel)
	for round := 0; round < rounds && min(len(sure), len(unsure)) >= leastCases; round++ {
		own := factor(sure, func(m miss) float64 { return (m.size*m.size - w.Doubt*z*z*m.doubt) / (m.width * m.width) })
		w.Own = min(max(own, leastOwn), 1)
		doubt := factor(unsure, func(m miss) float64 { return (m.size*m.size - w.Own*m.width*m.width) / (z * z * m.doubt) })
		w.Doubt = min(max(doubt, 1), mostDoubt)
	}
}
