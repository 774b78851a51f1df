package solver

import (
	"errors"
	"fmt"
	"math"

	"github.com/gclpr/gclpr/kernels"
)

const (
	// MaxKrigingNeighbors is the largest k for kriging, whose cost grows as k³.
	MaxKrigingNeighbors = 128
	// NuggetFloor is the least nugget of a row. It keeps the correlation matrix
	// of duplicate rows positive definite in float64.
	NuggetFloor = 1e-8
)

// Kriging reports whether the smoother is kriging, and not a local polynomial.
func (s Smoother) Kriging() bool { return s.Correlation != 0 }

// RowNugget returns the nugget, before any taper, of an observation of weight w:
//
//	max(max(τ², floor)/w, floor)
func (s Smoother) RowNugget(weight float64) float64 {
	return max(max(s.Nugget, NuggetFloor)/weight, NuggetFloor)
}

// CheckSmoothers says why an engine must refuse any of the smoothers.
func (p *Problem) CheckSmoothers(smoothers ...Smoother) error {
	for _, s := range smoothers {
		switch {
		case !s.Kriging():
		case s.Correlation < kernels.Matern12 || s.Correlation > kernels.Matern52:
			return fmt.Errorf("there is no correlation number %d", int(s.Correlation))
		case s.Neighbors < 1 || s.Neighbors > MaxKrigingNeighbors:
			return fmt.Errorf("kriging takes 1 to %d neighbors, not %d", MaxKrigingNeighbors, s.Neighbors)
		case !(s.Nugget >= 0 && s.Nugget <= MaxMagnitude):
			return fmt.Errorf("the nugget must be a finite number of at least 0, not %g", s.Nugget)
		default:
			if err := p.checkEuclidean(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkEuclidean refuses distances whose correlations need not be positive definite.
func (p *Problem) checkEuclidean() error {
	if p.Metric == Manhattan {
		return errors.New("kriging cannot use the manhattan metric: choose euclidean or mahalanobis")
	}
	for _, c := range p.Contexts {
		_, block := c.Space.(kernels.Block)
		if !block && !isCategory(c.Space) && !c.Factor && c.Scale > 0 && !math.IsInf(c.Scale, 1) {
			return errors.New("kriging cannot join a graph or a table of distances: give it a kernel, which makes it a factor")
		}
	}
	return nil
}

// isCategory reports whether every two different codes are at the same distance.
func isCategory(space kernels.Space) bool {
	_, ok := space.(interface{ OnlyStart() })
	return ok
}

// Separates reports whether the look-up adds to D² between two rows of one
// kriging window. It then adds Rest if their codes differ.
func (l *Lookup) Separates() bool { return l.Joined && l.Single && !math.IsInf(l.Rest, 1) }

// Jacobian returns, for each axis, the derivative by each feature of that
// axis's coordinate times its InverseScale.
func (p *Plan) Jacobian() [][]float64 {
	jacobian := make([][]float64, len(p.Axes))
	for a, axis := range p.Axes {
		jacobian[a] = make([]float64, p.Features)
		switch {
		case axis.Column < p.Features:
			jacobian[a][axis.Column] = axis.InverseScale
		case p.whitening != nil && a < len(p.whitening.rows):
			copy(jacobian[a], p.whitening.rows[a])
		}
	}
	return jacobian
}
