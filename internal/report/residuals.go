package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/mapimage"
)

func (b *builder) residualLabel() string {
	if b.Transform == "" {
		return "observed − predicted"
	}
	return fmt.Sprintf("%s(observed) − %[1]s(predicted)", b.Transform)
}

func (b *builder) agreement(rows []heldRow) figure {
	var predicted, observed []float64
	for _, r := range rows {
		predicted, observed = append(predicted, r.predicted), append(observed, r.observed)
	}
	ticks := b.ticksFor(slices.Concat(predicted, observed))
	predicted, observed = b.transformed(predicted), b.transformed(observed)
	both := slices.Concat(predicted, observed)
	p := newChart("predicted", both, "observed", both)
	p.X.Tick.Marker, p.Y.Tick.Marker = ticks, ticks
	ends := []float64{p.X.Min, p.X.Max}
	p.Add(cloud(predicted, observed), trace{xs: ends, ys: ends, line: guide})
	return b.drawChart(figure{Title: "Predicted against observed", Note: "A perfect prediction lies on the line."}, p, squareChart)
}

func (b *builder) residualScatter(rows []heldRow) figure {
	var predicted, residuals []float64
	for _, r := range rows {
		predicted, residuals = append(predicted, r.predicted), append(residuals, r.residual)
	}
	xs := b.transformed(predicted)
	p := newChart("predicted", xs, b.residualLabel(), append(residuals, 0))
	p.X.Tick.Marker = b.ticksFor(predicted)
	p.Add(cloud(xs, residuals), level(p, 0))
	return b.drawChart(figure{Title: "Residuals", Note: "A bend shows bias, and a fan uneven noise."}, p, squareChart)
}

func (b *builder) histogram(residuals []float64) figure {
	const tail = 0.002 // the share at each end that may not stretch the axis
	sorted := slices.Sorted(slices.Values(residuals))
	cut := int(tail * float64(len(sorted)))
	low, high := mapimage.Span([]float64{sorted[cut], 0, sorted[len(sorted)-1-cut]})
	bins := make([]plotter.HistogramBin, min(max(int(1.5*math.Sqrt(float64(len(sorted)))), 5), 45))
	width := (high - low) / float64(len(bins))
	for i := range bins {
		bins[i].Min, bins[i].Max = low+float64(i)*width, low+float64(i+1)*width
	}
	for _, residual := range sorted {
		bins[int(min(max((residual-low)/width, 0), float64(len(bins)-1)))].Weight++
	}
	p := mapimage.NewPlot(b.residualLabel(), "rows")
	p.Add(&plotter.Histogram{Bins: bins, Width: width, FillColor: blue})
	p.Add(trace{xs: []float64{0, 0}, ys: []float64{0, p.Y.Max}, line: guide})
	return b.drawChart(figure{Title: "Spread of the residuals", Note: "The outer bars include any rows beyond them."}, p, squareChart)
}

func (b *builder) transformed(values []float64) []float64 {
	results := make([]float64, len(values))
	for i, value := range values {
		results[i] = b.Transform.Apply(value)
	}
	return results
}

// ticksFor marks an axis that is on the scale of the fit in the target's own units.
func (b *builder) ticksFor(values []float64) plot.Ticker {
	const most = 5
	if b.Transform == "" {
		return mapimage.Ticks{Most: most}
	}
	low, high := slices.Min(values), slices.Max(values)
	var ticks []plot.Tick
	if b.Transform != gclpr.Sqrt && high > 10*low {
		ticks = ladder(high)
	} else {
		ticks = mapimage.Ticks{Most: 4 * most}.Ticks(mapimage.Span(values))
	}
	from, to := mapimage.Span(b.transformed(values))
	var spaced plot.ConstantTicks
	for _, tick := range slices.Backward(ticks) {
		tick.Value = b.Transform.Apply(tick.Value)
		if from <= tick.Value && tick.Value <= to &&
			(spaced == nil || spaced[len(spaced)-1].Value-tick.Value > (to-from)/(most+1)) {
			spaced = append(spaced, tick)
		}
	}
	return spaced
}

// ladder returns 0, then 1 and 3 times the powers of ten that lead up to a value.
func ladder(high float64) []plot.Tick {
	const decades = 12
	ticks := []plot.Tick{{Label: "0"}}
	top := int(math.Log10(max(high, math.SmallestNonzeroFloat64)))
	for power := top - decades; power <= top; power++ {
		for _, value := range []float64{math.Pow10(power), 3 * math.Pow10(power)} {
			ticks = append(ticks, plot.Tick{Value: value, Label: number(value)})
		}
	}
	return ticks
}
