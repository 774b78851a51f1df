// Package tune chooses the settings of a local polynomial by racing candidates on
// held-out rows. Its Losses and Rule serve every estimator's search.
package tune

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/holdout"
	"github.com/gclpr/gclpr/internal/score"
	"github.com/gclpr/gclpr/solver"
)

// Job is a local polynomial to tune.
type Job struct {
	// Spec says which settings are given and which are open. Its features and
	// contexts stand for those of the parts' problems, in order.
	Spec config.Spec
	// Parts is the problems that share the settings: see dataset.PartOf. Tuning
	// may leave them with robust weights of its own.
	Parts []*dataset.Part
	// HeldOut and Scored have an entry for each row that the parts' Rows refer to.
	// Scored is nil, or marks the only rows that may be scored.
	HeldOut holdout.Partition
	Scored  []bool
	Loss    score.Loss
	Backend solver.Backend
	Options config.Options
}

// Deferred is scales that cannot be judged on a job's own problems. They stay
// off while the rest is tuned, and are then tuned on other values of the same rows.
type Deferred struct {
	Places []int
	// Training has the same rows and targets as the job's parts.
	Training func() (*dataset.Training, error)
}

// Needed reports whether the spec leaves anything to tune.
func Needed(s config.Spec) bool {
	open := s.Degree == nil || s.Kernel == "" || s.Ridge == nil || s.Neighbors == 0 && s.Bandwidth == 0
	return !s.NoTune && (open || len(s.OpenScales()) > 0)
}

// scoredParts returns the parts of a seeded sample of the targets.
func (j Job) scoredParts() []*dataset.Part {
	partOf := map[int]*dataset.Part{}
	for _, p := range j.Parts {
		for _, target := range p.Targets {
			partOf[target] = p
		}
	}
	if len(partOf) <= ScoredTargets {
		return j.Parts
	}
	var parts []*dataset.Part
	sampled := map[*dataset.Part][]int{}
	for _, target := range array.Sample(slices.Sorted(maps.Keys(partOf)), ScoredTargets, j.Spec.Seed) {
		p := partOf[target]
		if sampled[p] == nil {
			parts = append(parts, p)
		}
		sampled[p] = append(sampled[p], target)
	}
	for i, p := range parts {
		if len(sampled[p]) < len(p.Targets) {
			parts[i] = p.Only(sampled[p])
		}
	}
	return parts
}

// Run chooses one set of settings for every part.
func Run(ctx context.Context, job Job, later Deferred) (Settings, error) {
	parts := job.scoredParts()
	s := newSearch(job, newScorer(ctx, job, parts))
	s.open = slices.DeleteFunc(s.open, func(place int) bool { return slices.Contains(later.Places, place) })
	for _, place := range later.Places {
		s.best.Scales[place] = math.Inf(1)
	}
	s.run()
	if job.Spec.Robust != "" {
		// Outliers drove the first search: weigh them down, and search again.
		for i := 0; i < len(parts) && s.err == nil; i++ {
			s.err = parts[i].Reweigh(ctx, job.Backend, job.Spec.Robust, s.best.Scales, s.best.Smoother)
		}
		s.run()
	}
	if len(later.Places) > 0 && s.err == nil {
		s.err = s.runDeferred(ctx, job, later)
	}
	if s.err != nil {
		return Settings{}, s.err
	}
	if job.Spec.Ridge == nil && !s.hasSlopes() {
		s.best.Ridge = 0
	}
	s.noticeBounds()
	return s.best, nil
}

func (s *search) runDeferred(ctx context.Context, job Job, later Deferred) error {
	t, err := later.Training()
	if err != nil {
		return err
	}
	job.Parts = t.PartsLike(job.Spec, job.Parts)
	job.Scored = t.Scored
	s.scorer = newScorer(ctx, job, job.scoredParts())
	s.open = nil
	for _, place := range later.Places {
		if scale, given := job.Spec.GivenScale(place); given {
			s.best.Scales[place] = scale
		} else {
			s.open = append(s.open, place)
		}
	}
	s.runScales()
	return s.err
}
