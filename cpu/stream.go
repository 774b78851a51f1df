package cpu

import (
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// streamSlots is how many rows' weights are held at a time in a stream.
const streamSlots = 256

// canStream reports whether a job's weights follow from the nearest row alone,
// and its outputs from the moments alone. Wide windows are then never stored.
func (x *index) canStream(j *job) bool {
	const fromMoments = solver.WantGradient | solver.WantHessian | solver.WantNEff | solver.WantBandwidth
	return j.uncut != nil && j.uncut.Kernel == kernels.Gaussian && j.want&^fromMoments == 0 && j.Exclude == nil &&
		len(x.targets) == 1 && x.weights == nil && x.merged == nil && len(x.plan.Factors)+len(x.plan.Lookups) == 0
}

// stream fits to every row, a few at a time. The candidates must have been
// measured, and hold each lane's nearest row.
func (q *quad) stream() {
	var nearest ranks
	survey(q.squares, &nearest)
	q.nearest = nearest.low
	for i := range q.job.tasks {
		t := &q.job.tasks[i]
		squares := splat(t.Bandwidth * t.Bandwidth)
		q.setEdges(&t.Smoother, &squares)
		f := q.fitter(t.Degree)
		f.reset()
		var sumOfSquares four
		for rows := q.everyRow(); len(rows) > 0; rows = rows[len(q.members.rows):] {
			q.members = slots{rows[:min(len(rows), streamSlots)], true}
			q.distances = q.measure(q.members)
			q.weigh(t.Kernel)
			f.addMoments()
			sumOfSquares = sumOfSquares.plus(q.sumOfSquares.get())
		}
		q.sumOfSquares.set(sumOfSquares)
		f.solve(t)
	}
}
