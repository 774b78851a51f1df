package generalized

import (
	"math"

	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/estimator"
)

// leastUplift is worth a search for the gap at each query.
const leastUplift = 0.005

// uplift is added to the logarithm of a kriged rate. Kriging gives the likeliest
// logarithm, whose exponential keeps the total at the rows, but between them is
// below the mean rate. It grows from 0 at a row to its Size at a Gap.
type uplift struct {
	Size float64 `json:"size"`
	Gap  float64 `json:"gap"`
}

func (u uplift) at(gap float64) float64 {
	if gap < u.Gap {
		return u.Size * gap / u.Gap
	}
	return u.Size
}

// newUplift restores the total of the rows as predicted from the other folds.
func (l *linked) newUplift(trial estimator.Trial, unseen []float64) uplift {
	if l.spec.Family != config.Poisson || l.method.Name != config.Kriging && l.method.Name != config.Blend {
		return uplift{}
	}
	var observed, predicted float64
	for _, row := range l.known {
		rate, _, _ := l.undo(unseen[row])
		observed += l.size(row) * l.rate(row)
		predicted += l.size(row) * rate
	}
	u := uplift{Size: math.Log(observed / predicted), Gap: trial.NearGap()}
	if u.Size < leastUplift || !(u.Gap > 0) {
		return uplift{}
	}
	return u
}

// lift raises a trial's values, in place.
func (u uplift) lift(trial estimator.Trial) {
	for i, c := range trial.Cases {
		trial.HeldOut[0].Values[i] += u.at(c.Gap.Length())
	}
}
