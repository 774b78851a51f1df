package cpu_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/cpu"
	"github.com/gclpr/gclpr/solver"
	"github.com/gclpr/gclpr/solver/solvertest"
)

// perturbed is the reference with other rounding, so that comparing the two
// checks that the suite's tolerances can be met at all.
type perturbed struct{ cpu.Reference }

func (n perturbed) Open(p *solver.Problem) (solver.Engine, error) {
	const nudge = 1 + 0x1p-50
	changed := p.Reweighted(slices.Repeat([]float64{nudge}, p.Rows()))
	changed.Scales = floats.ScaleTo(make([]float64, len(p.Scales)), nudge, p.Scales)
	return n.Reference.Open(changed)
}

func TestReference(t *testing.T) { solvertest.Run(t, perturbed{}, cpu.Reference{}) }
