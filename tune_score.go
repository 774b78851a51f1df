package gclpr

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

// A candidate drops out of a race when even this many standard errors more
// would leave its gain below the smallest share of the loss that matters.
const (
	trailing     = 1.25
	smallestGain = 1e-3
)

// scorer measures the exact held-out loss of settings, row by row.
type scorer struct {
	ctx     context.Context
	backend solver.Backend
	samples []*scoredPart
}

// losses is each scored row's weighted squared error, as a share of its
// target's variance. It is nil for a candidate that dropped out.
type losses []float64

func newScorer(ctx context.Context, backend solver.Backend, parts []*part, heldOut partition, seed uint64, among []bool) *scorer {
	s := &scorer{ctx: ctx, backend: backend}
	for _, p := range parts {
		s.samples = append(s.samples, newScoredPart(p, heldOut, seed, among))
	}
	s.drawEvenly(scoredRows)
	return s
}

func (s *scorer) drawEvenly(rows int) {
	for _, p := range s.samples {
		p.draw(rows, nil)
	}
}

// drawHardRows scores each whole pool once, to learn where the errors are.
func (s *scorer) drawHardRows(rows int, at settings) error {
	for _, p := range s.samples {
		var pilot losses
		if len(p.pool) > rows {
			p.draw(pooledRows, nil)
			alone := scorer{s.ctx, s.backend, []*scoredPart{p}}
			all, err := alone.race(at.scales, []solver.Smoother{at.Smoother}, nil)
			if err != nil {
				return err
			}
			pilot = all[0]
		}
		p.draw(rows, pilot)
	}
	return nil
}

// race scores smoothers that share their scales, and so their search. If there
// is a leader, those that clearly trail it are not scored to the end.
func (s *scorer) race(scales []float64, smoothers []solver.Smoother, leader losses) (all []losses, err error) {
	engines := make([]solver.Engine, len(s.samples))
	for i, p := range s.samples {
		problem, _ := p.heldOut.holdOut(*p.problemAt(scales), nil)
		if engines[i], err = s.backend.Open(problem); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, engines[i].Close()) }()
	}
	all = make([]losses, len(smoothers))
	running := everyRow(len(smoothers))
	for heat := 0; heat < len(s.samples[0].heats) && len(running) > 0; heat++ {
		for i, p := range s.samples {
			results, err := engines[i].Solve(s.ctx, p.heats[heat].batch, 0, array.Gather(smoothers, running)...)
			if err != nil {
				return nil, err
			}
			for j, candidate := range running {
				all[candidate] = p.appendLosses(all[candidate], p.heats[heat], results[j])
			}
		}
		if len(all[running[0]]) < len(leader) {
			running = dropTrailing(running, all, leader)
		}
	}
	return all, nil
}

// dropTrailing keeps the candidates that may yet beat both the leader and the
// best of their own race.
func dropTrailing(running []int32, all []losses, leader losses) []int32 {
	front := all[slices.MinFunc(running, func(a, b int32) int { return cmp.Compare(all[a].sum(), all[b].sum()) })]
	return slices.DeleteFunc(running, func(candidate int32) bool {
		gain, standardError := all[candidate].gainOver(leader)
		lag, lagError := all[candidate].gainOver(front)
		if gain+trailing*standardError < smallestGain*front.sum() || lag+2*trailing*lagError < 0 {
			all[candidate] = nil
			return true
		}
		return false
	})
}

// total is what the losses would add up to if each error were one deviation.
func (s *scorer) total() (total float64) {
	for _, p := range s.samples {
		for _, heat := range p.heats {
			total += floats.Sum(heat.weights) * float64(len(p.targets))
		}
	}
	return total
}

func (l losses) sum() float64 { return floats.Sum(l) }

// gainOver compares two candidates on the rows that l has, pair by pair.
func (l losses) gainOver(other losses) (gain, standardError float64) {
	var squared float64
	for i, loss := range l {
		gain, squared = gain+other[i]-loss, squared+(other[i]-loss)*(other[i]-loss)
	}
	return gain, math.Sqrt(max(0, squared-gain*gain/float64(len(l))))
}
