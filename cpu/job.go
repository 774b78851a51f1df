package cpu

import (
	"cmp"
	"slices"

	"github.com/gclpr/gclpr/solver"
)

// mostSpare is the most rows left out for which finding that many more
// neighbours beats checking every candidate's group.
const mostSpare = 8

// job is a batch with the smoothers that can share one search.
type job struct {
	*solver.Queries
	want solver.Want
	// tasks are sorted so that equal windows, then equal degrees, are adjacent.
	tasks  []task
	widest solver.Smoother
	// neighbors, if not nil, is filled in place of any task.
	neighbors *solver.Neighbors
	reach     reach
	// searchExcludes says that the search itself must drop the rows left out.
	searchExcludes bool
	// exhaustive says that a query by itself is measured against every row.
	exhaustive bool
	// uncut is the widest smoother, if no weight is ever cut off.
	uncut *solver.Smoother
	// splitsSite marks the queries that an index of sites cannot answer.
	splitsSite []bool
	cancelled  <-chan struct{}
}

type task struct {
	solver.Smoother
	out *solver.Results
}

// reach says how far a search must look: with d the distance to the k-th
// nearest row, or 0 if k is 0, the squared radius is (d + plus)² + plusSquare.
type reach struct {
	k                int
	plus, plusSquare float64
}

// searchKind is equal for smoothers whose windows are nested.
func searchKind(s solver.Smoother) int {
	switch {
	case s.Kriging():
		return -3
	case s.Neighbors > 0:
		return -2
	case s.Cut():
		return -1
	}
	return int(s.Kernel)
}

func (x *index) jobs(q *solver.Queries, want solver.Want, smoothers []solver.Smoother, out []*solver.Results) []*job {
	tasks := make([]task, len(smoothers))
	for i, s := range smoothers {
		tasks[i] = task{s, out[i]}
	}
	slices.SortFunc(tasks, func(a, b task) int {
		return cmp.Or(
			cmp.Compare(searchKind(a.Smoother), searchKind(b.Smoother)),
			cmp.Compare(b.Neighbors, a.Neighbors), cmp.Compare(b.Bandwidth, a.Bandwidth),
			cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Degree, b.Degree))
	})
	var jobs []*job
	for i, t := range tasks {
		if i == 0 || searchKind(t.Smoother) != searchKind(tasks[i-1].Smoother) {
			jobs = append(jobs, x.newJob(q, want, t.Smoother))
		}
		last := jobs[len(jobs)-1]
		last.tasks = append(last.tasks, t)
	}
	return jobs
}

func (x *index) newJob(q *solver.Queries, want solver.Want, widest solver.Smoother) *job {
	j := &job{Queries: q, want: want, widest: widest}
	switch {
	case widest.Kriging(): // h is the distance to one row more
		j.reach.k = min(widest.Neighbors+1, x.plan.Rows)
	case widest.Neighbors > 0:
		j.reach.k = min(widest.Neighbors, x.plan.Rows)
	case widest.Cut():
		j.reach.plus = widest.Bandwidth
		return j
	default:
		j.uncut = &widest
		j.reach = uncutReach(&widest, 1, negligibleExponent+x.weightSpread)
	}
	spare := 0
	for _, span := range q.Exclude {
		spare = max(spare, int(span.End)-int(span.First))
	}
	j.searchExcludes = spare > mostSpare || spare > 0 && x.grouped
	if !j.searchExcludes {
		j.reach.k += spare
	}
	return j
}

func (j *job) stopped() bool {
	select {
	case <-j.cancelled:
		return true
	default:
		return false
	}
}
