package gclpr

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// DefaultGuard is the guard of a spec that gives none.
const DefaultGuard = 3.0

// The plain defaults, which NoTune keeps and tuning starts from.
const (
	defaultDegree          = 1
	defaultKernel          = Tricube
	fewestDefaultNeighbors = 30
	defaultRowsPerTerm     = 5
)

const (
	quartilesToDeviation = 1 / 1.349
	// A look-up's spread is measured on a few short walks.
	spreadWalks, spreadSteps = 32, 1000
)

// settings is everything that tuning can choose.
type settings struct {
	solver.Smoother
	// scales has the features' and then the contexts'.
	scales []float64
}

func (s settings) equal(other settings) bool {
	return s.Smoother == other.Smoother && slices.Equal(s.scales, other.scales)
}

// givenScale returns the scale that the spec fixes at a place in settings.scales.
func (s Spec) givenScale(i int) (scale float64, given bool) {
	switch {
	case i >= len(s.Features):
		pointer := s.Contexts[i-len(s.Features)].Scale
		return valueOr(pointer, 0), pointer != nil
	case len(s.Scales) > 0:
		return s.Scales[i%len(s.Scales)], true
	default:
		return 1, s.Metric == Mahalanobis
	}
}

// joined reports whether a place in settings.scales helps to choose the window.
func (s Spec) joined(i int) bool {
	return i < len(s.Features) || s.Contexts[i-len(s.Features)].Kernel == ""
}

// scaleName names a place in settings.scales.
func (s Spec) scaleName(i int) string {
	if i < len(s.Features) {
		return "scale of " + s.Features[i]
	}
	return "scale of " + s.Contexts[i-len(s.Features)].String()
}

// plainSettings fills in what the spec leaves out, without any tuning.
func plainSettings(spec Spec, p *part) settings {
	s := settings{Smoother: solver.Smoother{
		Degree: valueOr(spec.Degree, defaultDegree), Kernel: cmp.Or(spec.Kernel, defaultKernel).shape(),
		Neighbors: spec.Neighbors, Bandwidth: spec.Bandwidth,
		Ridge: valueOr(spec.Ridge, 0), Guard: valueOr(spec.Guard, DefaultGuard),
	}}
	if s.Neighbors == 0 && s.Bandwidth == 0 {
		terms := solver.Terms(len(spec.Features), s.Degree)
		s.Neighbors = min(max(fewestDefaultNeighbors, defaultRowsPerTerm*terms), len(p.rows))
	}
	for i := range len(spec.Features) + len(spec.Contexts) {
		scale, given := spec.givenScale(i)
		switch {
		case given:
		case spec.learnedScale(i):
			scale = regimeSpread
		case i < len(spec.Features):
			scale = usableSpread(robustSpread(p.base.Features[i]))
		default:
			scale = usableSpread(contextSpread(p.base.Contexts[i-len(spec.Features)]))
		}
		s.scales = append(s.scales, scale)
	}
	return s
}

// resolveSpec writes the parts' settings into the spec, if they all agree.
func (e *local) resolveSpec() {
	s := e.parts[0].settings
	if slices.ContainsFunc(e.parts, func(p *part) bool { return !p.settings.equal(s) }) {
		return
	}
	e.spec = e.spec.with(s)
}

func (s Spec) with(chosen settings) Spec {
	s = s.clone()
	s.Degree, s.Kernel, s.Ridge, s.Guard = &chosen.Degree, Kernel(chosen.Kernel.String()), &chosen.Ridge, &chosen.Guard
	s.Neighbors, s.Bandwidth = chosen.Neighbors, chosen.Bandwidth
	s.Scales = slices.Clone(chosen.scales[:len(s.Features)])
	for c := range s.Contexts {
		s.Contexts[c].Scale = new(chosen.scales[len(s.Features)+c])
	}
	return s
}

// robustSpread is the deviation that the quartiles imply, or the plain one if
// they are equal.
func robustSpread(values []float64) float64 {
	sorted := array.Sorted(values)
	if sorted[0] == sorted[len(sorted)-1] {
		return 0
	}
	if spread := quartilesToDeviation * (array.Quantile(sorted, 0.75) - array.Quantile(sorted, 0.25)); spread > 0 {
		return spread
	}
	return stat.StdDev(sorted, nil)
}

// usableSpread gives a constant column a scale, which then does not matter.
func usableSpread(spread float64) float64 {
	if spread >= smallestScale {
		return spread
	}
	return 1
}

func contextSpread(c solver.Context) float64 {
	if block, ok := c.Space.(kernels.Block); ok {
		squared := 0.0
		for _, coordinate := range solver.Coordinates(block, c.Values) {
			squared += math.Pow(robustSpread(coordinate), 2)
		}
		return math.Sqrt(squared / float64(len(c.Values)))
	}
	walker := c.Space.(kernels.Lookup).NewWalker()
	// Codes follow the order of an edge list, so these starts do not depend on
	// the order of the rows.
	starts := slices.DeleteFunc(slices.Compact(array.Sorted(c.Values[0])), func(code float64) bool { return code == kernels.NoCode })
	var distances []float64
	for _, start := range sample(starts, spreadWalks, 0) {
		walker.Start(int32(start))
		for range spreadSteps {
			_, distance, ok := walker.Next()
			if !ok {
				break
			}
			if distance > 0 {
				distances = append(distances, distance)
			}
		}
	}
	return array.Quantile(array.Sorted(distances), 0.5)
}
