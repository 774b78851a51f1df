package calibrate

import (
	"math"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/score"
)

const (
	// Cases between these multiples of the tracks' spacing are predicted along their
	// own track, and between the next two from the tracks beside it.
	alongFrom, alongTo, acrossFrom, acrossTo = 0.75, 1, 1.25, 1.6
	// levelShare of a squared error across is the track's own level. The rest is its two neighbours'.
	levelShare = 2.0 / 3
	// normalMedian is the median size of a standard normal variable.
	normalMedian = 0.6745
)

// drift returns the variance that the rows of a track may share: the larger of two estimates.
//   - What varies along a track may be the instrument, and a query off it then meets both
//     the track's error and its own. So a map's squared error counts once more.
//   - A level that is off shows only when other tracks predict this one. The surface's own
//     errors grow at most as the gap squared, so any more than that is the level's.
func (t *trial) drift(residuals []residual, cases []int32) float64 {
	if t.Tracks.Share == 0 {
		return 0
	}
	weights, ofMap := t.MapWeights(), 0.0
	for j, r := range residuals {
		ofMap += weights[cases[j]] * r.error * r.error
	}
	const growth = (acrossFrom + acrossTo) / (alongFrom + alongTo)
	along, across := growth*growth*t.deviation(residuals, alongFrom, alongTo), t.deviation(residuals, acrossFrom, acrossTo)
	if level := levelShare * (across*across - along*along); level > ofMap {
		return t.Tracks.Share * level
	}
	return t.Tracks.Share * ofMap
}

// deviation is the errors' robust one, between two multiples of the spacing. It is NaN if there are none.
func (t *trial) deviation(residuals []residual, from, to float64) float64 {
	var sizes []float64
	for _, r := range residuals {
		if from*t.Tracks.Spacing <= r.gap.Space && r.gap.Space < to*t.Tracks.Spacing {
			sizes = append(sizes, math.Abs(r.error))
		}
	}
	return array.Quantile(array.Sorted(sizes), 0.5) / normalMedian
}

// driftFactor is what a target's drift multiplies its map's squared error by.
func (t *trial) driftFactor(i int, c *target, weights []float64) float64 {
	if c == nil || c.Drift == 0 {
		return 1
	}
	errors := score.CompareWeighted(array.Gather(t.Base.Targets[i], t.CaseRows()), t.HeldOut[i].Values, weights)
	return 1 + c.Drift/float64(errors.RMSE*errors.RMSE)
}
