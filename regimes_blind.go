package gclpr

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/solver"
)

// A learned context has seen the targets, so leaving a row out of its window no
// longer hides it. Tuning, the summary, the curves and the noise model therefore
// judge a twin of the estimator, whose contexts are learned without some rows.

// unseenShare is the share of rows that the twin's contexts do not see.
const unseenShare = 1.0 / 3

// twinCache keeps what the twin learned, from its first use on.
type twinCache struct {
	sync.Mutex
	contexts []Context
	unseen   []bool
}

// learns reports whether a learned context has any say in the fitted model.
func (e *local) learns() bool {
	return slices.ContainsFunc(e.spec.Contexts, func(c Context) bool { return c.learned() && !math.IsInf(valueOr(c.Scale, 0), 1) })
}

// blindTwin returns the twin's part, and the rows to judge it on. There is just
// one part, because a learned context takes just one target.
func (e *local) blindTwin(ctx context.Context, heldOut partition, o Options) (*part, []bool, error) {
	e.twin.Lock()
	defer e.twin.Unlock()
	if e.twin.unseen == nil {
		unseen := heldOut.unseenRows(e.training.rows, e.spec.Seed)
		learned, err := learnContexts(ctx, e.training, e.spec, rowsWhere(len(unseen), func(row int) bool { return !unseen[row] }), o)
		if err != nil {
			return nil, nil, err
		}
		e.twin.contexts, e.twin.unseen = learned.Contexts, unseen
	}
	spec := e.spec
	spec.Contexts = e.twin.contexts
	twin, err := bindLocal(e.training, spec)
	if err != nil {
		return nil, nil, err
	}
	p := twin.parts[0]
	p.settings, p.robust = e.parts[0].settings, e.parts[0].robust
	return p, e.twin.unseen, nil
}

// unseenRows marks whole groups, or the latest runs, and always leaves some rows.
func (p partition) unseenRows(rows int, seed uint64) []bool {
	groups, order := p.groups, sample(everyRow(p.count), p.count, seed)
	if groups == nil {
		groups = everyRow(rows)
	}
	if p.rolling {
		order = everyRow(p.count)
	}
	sizes, hidden := make([]int, p.count), make([]bool, p.count)
	for _, group := range groups {
		sizes[group]++
	}
	wanted := min(scoredRows, unseenShare*float64(rows))
	for i, count := p.count-1, 0; i > 0 && float64(count) < wanted; i-- {
		hidden[order[i]], count = true, count+sizes[order[i]]
	}
	return array.Gather(hidden, groups)
}

// flattery is how many times larger the variance of new observations is than
// leave-one-out residuals make it seem.
func (e *local) flattery(ctx context.Context, backend solver.Backend, o Options) (float64, error) {
	if !e.learns() {
		return 1, nil
	}
	heldOut, err := e.training.partition(e.spec)
	if err != nil {
		return 0, err
	}
	twin, unseen, err := e.blindTwin(ctx, heldOut, o)
	if err != nil {
		return 0, err
	}
	rows := rowsWhere(len(unseen), func(row int) bool { return unseen[row] })
	var misses [2]float64 // absolute, which a few wild rows cannot sway
	for i, p := range []*part{twin, e.parts[0]} {
		problem := p.problem()
		results, err := solver.SolveOnce(ctx, backend, problem, problem.LeavingOut(rows), 0, p.settings.Smoother)
		if err != nil {
			return 0, err
		}
		misses[i] = float64(compare(array.Gather(problem.Targets[0], rows), results.Value).MAE)
	}
	if ratio := misses[0] / misses[1]; ratio > 1 && finite(ratio) {
		return ratio * ratio, nil
	}
	return 1, nil
}
