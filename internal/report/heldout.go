package report

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/mapimage"
)

// Each fold is a fit, so these bound the folds.
const (
	mostFolds  = 10      // a scheme with more is dealt into fewer
	enoughRows = 100_000 // held out; further folds would add nothing that shows
)

// heldOut says how the page's errors were measured.
type heldOut struct {
	Scheme string
	// Neighbors is the window, if the model's was too large for the folds.
	Neighbors int
	// Failure is why no row could be held out.
	Failure string
}

func (b *builder) addHeldOut(ctx context.Context) error {
	scores, err := b.crossValidate(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil { // a model of very few rows still deserves the rest of its page
		b.HeldOut.Failure = err.Error()
		if b.Notice != nil {
			b.Notice("the report has no cross-validated figures: " + b.HeldOut.Failure)
		}
		return nil
	}
	b.HeldOut.Scheme = scores.Scheme
	for i, s := range scores.Targets {
		b.addErrors(&b.Targets[i], s)
	}
	return nil
}

func (b *builder) crossValidate(ctx context.Context) (*gclpr.Scores, error) {
	spec := b.spec
	spec.Targets, _ = first(spec.Targets, mostDetailed)
	v := &spec.Validation
	folds := v.Folds
	if folds == 0 && v.Column != "" {
		folds = len(slices.Compact(slices.Sorted(slices.Values(b.data[v.Column].Labels))))
	}
	if folds > mostFolds && v.Rolling == "" {
		v.Folds = mostFolds
	}
	// A fold has fewer rows than the model, by a number that its groups decide.
	for {
		scores, err := gclpr.CrossValidateSome(ctx, b.data, spec, enoughRows, gclpr.PredictOptions{Options: b.Options.Options, Level: b.Level})
		if !errors.As(err, new(*gclpr.SettingError)) || spec.Neighbors <= 1 {
			return scores, err
		}
		spec.Neighbors = spec.Neighbors * 3 / 4
		b.HeldOut.Neighbors = spec.Neighbors
	}
}

// heldRow is one held-out row. Its residual is on the scale of the fit.
type heldRow struct {
	row                                         int
	observed, predicted, residual, lower, upper float64
}

func (b *builder) addErrors(t *target, scores gclpr.TargetScores) {
	t.Scores = &scores.FoldScores
	var rows []heldRow
	for row, observed := range b.data[t.Name].Numbers {
		predicted := scores.Predicted[row]
		if residual := b.Transform.Apply(observed) - b.Transform.Apply(predicted); !math.IsNaN(residual) && !math.IsInf(residual, 0) {
			rows = append(rows, heldRow{row, observed, predicted, residual, scores.Lower[row], scores.Upper[row]})
		}
	}
	if len(rows) == 0 {
		return
	}
	residuals, located := make([]float64, len(rows)), make([]int32, len(rows))
	for i, r := range rows {
		residuals[i], located[i] = r.residual, int32(r.row)
	}
	dots := array.Gather(rows, sampleRows(len(rows), mostDots))
	t.Charts = []figure{b.agreement(dots), b.residualScatter(dots), b.histogram(residuals)}
	if b.Places != nil {
		t.Maps = append(t.Maps, b.drawMap(
			figure{Title: "Held-out error", Note: "Red where the model predicts too little, blue where too much."},
			b.Places.average(located, residuals), mapimage.Diverging, b.residualLabel()))
	}
	t.Coverage = coverages(rows)
}

// coverage is how often the intervals of some rows held their observation.
type coverage struct {
	Name         string
	Rows         int
	From, To     float64 // of the predictions
	Inside       float64
	Below, Above float64
	Width        float64 // the median
}

// coverages covers all rows that have an interval, then each third of them.
func coverages(rows []heldRow) []coverage {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r heldRow) bool { return math.IsNaN(r.lower + r.upper) })
	if len(rows) == 0 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b heldRow) int { return cmp.Compare(a.predicted, b.predicted) })
	all := []coverage{cover("All rows", rows)}
	if thirds := []string{"Lowest third", "Middle third", "Highest third"}; len(rows) >= len(thirds) {
		for i, name := range thirds {
			all = append(all, cover(name, rows[i*len(rows)/3:(i+1)*len(rows)/3]))
		}
	}
	return all
}

func cover(name string, rows []heldRow) coverage {
	var below, above float64
	widths := make([]float64, len(rows))
	for i, r := range rows {
		switch widths[i] = r.upper - r.lower; {
		case r.observed < r.lower:
			below++
		case r.observed > r.upper:
			above++
		}
	}
	slices.Sort(widths)
	n := float64(len(rows))
	return coverage{
		Name: name, Rows: len(rows), From: rows[0].predicted, To: rows[len(rows)-1].predicted,
		Inside: (n - below - above) / n, Below: below / n, Above: above / n, Width: widths[len(widths)/2],
	}
}
