package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/solver"
)

// scorer measures the exact held-out loss of settings, row by row.
type scorer struct {
	ctx     context.Context
	backend solver.Backend
	samples []*scoredPart
}

// newScorer scores some of the job's parts, on the rows that may be scored.
func newScorer(ctx context.Context, job Job, parts []*dataset.Part) *scorer {
	s := &scorer{ctx: ctx, backend: job.Backend}
	for _, p := range parts {
		s.samples = append(s.samples, newScoredPart(p, job.Loss, job.HeldOut, job.Spec.Seed, job.Scored))
	}
	s.drawEvenly(ScoredRows)
	return s
}

func (s *scorer) drawEvenly(rows int) {
	for _, p := range s.samples {
		p.draw(rows, nil)
	}
}

// drawHardRows scores each whole pool once, to learn where the errors are.
func (s *scorer) drawHardRows(rows int, at Settings) error {
	for _, p := range s.samples {
		var pilot Losses
		if len(p.pool) > rows {
			p.draw(pooledRows, nil)
			alone := scorer{s.ctx, s.backend, []*scoredPart{p}}
			all, err := alone.race(at.Scales, []solver.Smoother{at.Smoother}, nil)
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
func (s *scorer) race(scales []float64, smoothers []solver.Smoother, leader Losses) (all []Losses, err error) {
	engines := make([]solver.Engine, len(s.samples))
	for i, p := range s.samples {
		problem, _ := p.heldOut.HoldOut(*p.Problem(scales), nil)
		if engines[i], err = s.backend.Open(problem); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, engines[i].Close()) }()
	}
	all = make([]Losses, len(smoothers))
	running := array.Sequence(0, len(smoothers))
	for stage := 0; stage < len(s.samples[0].stages) && len(running) > 0; stage++ {
		for i, p := range s.samples {
			results, err := engines[i].Solve(s.ctx, p.stages[stage].batch, 0, array.Gather(smoothers, running)...)
			if err != nil {
				return nil, err
			}
			for j, candidate := range running {
				all[candidate] = p.appendLosses(all[candidate], p.stages[stage], results[j])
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
func dropTrailing(running []int32, all []Losses, leader Losses) []int32 {
	front := all[slices.MinFunc(running, func(a, b int32) int { return cmp.Compare(all[a].Sum(), all[b].Sum()) })]
	return slices.DeleteFunc(running, func(candidate int32) bool {
		gain, standardError := all[candidate].GainOver(leader)
		lag, lagError := all[candidate].GainOver(front)
		if gain+trailing*standardError < smallestGain*front.Sum() || lag+2*trailing*lagError < 0 {
			all[candidate] = nil
			return true
		}
		return false
	})
}

// total is what the losses would add up to for the best constant.
func (s *scorer) total() (total float64) {
	for _, p := range s.samples {
		for _, stage := range p.stages {
			total += floats.Sum(stage.weights) * float64(len(p.Targets))
		}
	}
	return total
}
