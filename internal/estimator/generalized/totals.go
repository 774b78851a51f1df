package generalized

import (
	"math"

	"github.com/gclpr/gclpr/internal/array"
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

// shortfall is ln(observed total / total at these links), for a link at each known row. Adding it to
// them all gives the least Poisson deviance of any constant. It is 0 for the binomial family.
func (l *linked) shortfall(links []float64) float64 {
	var observed, predicted float64
	for i, row := range l.known {
		if rate, _, _ := l.undo(links[i]); !math.IsNaN(rate) {
			observed += l.size(row) * l.rate(row)
			predicted += l.size(row) * rate
		}
	}
	if l.spec.Family != config.Poisson || observed == 0 {
		return 0
	}
	return math.Log(observed / predicted)
}

// newUplift restores the total of the rows as predicted from the other folds.
func (l *linked) newUplift(trial estimator.Trial, unseen []float64) uplift {
	u := uplift{Size: l.shortfall(array.Gather(unseen, l.known)) - l.shift, Gap: trial.NearGap()}
	kriged := l.method.Name == config.Kriging || l.method.Name == config.Blend
	if !kriged || u.Size < leastUplift || !(u.Gap > 0) {
		return uplift{}
	}
	return u
}

// lift raises a trial's values as a prediction's are, in place.
func (l *linked) lift(trial estimator.Trial) {
	for i, c := range trial.Cases {
		trial.HeldOut[0].Values[i] += l.shift + l.uplift.at(c.Gap.Length())
	}
}
