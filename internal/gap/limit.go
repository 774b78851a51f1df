package gap

import (
	"context"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/solver"
)

// mostBoxes bounds the memory of a Limit.
const mostBoxes = 1 << 22

// Limit tells which queries lie past a gap, mostly without a search: a query
// cannot if it shares with a row a box whose diagonal is that gap.
type Limit struct {
	meter *Meter
	gap   Gap
	// These have an entry an axis. There are no boxes if occupied is nil.
	low, side []float64
	boxes     []int
	occupied  []bool
}

// Limit prepares to compare gaps with the given one.
func (m *Meter) Limit(gap Gap) *Limit {
	l := &Limit{meter: m, gap: gap}
	total := 1.0
	for axis, values := range m.Values {
		unit := m.Units[axis]
		if m.Geographic {
			unit = kmPerDegree // no degree is longer
		}
		side := gap.Space / math.Sqrt(float64(len(m.Values))) / unit
		low := slices.Min(values)
		boxes := math.Floor((slices.Max(values)-low)/side) + 1
		total *= boxes
		if !(total <= mostBoxes) {
			return l
		}
		l.low, l.side, l.boxes = append(l.low, low), append(l.side, side), append(l.boxes, int(boxes))
	}
	if len(m.Values) == 0 {
		return l
	}
	l.occupied = make([]bool, int(total))
	for _, box := range l.boxesOf(solver.Listed(m.Values), len(m.Values[0])) {
		l.occupied[int(box)] = true
	}
	return l
}

// boxesOf numbers each query's box. It is NaN outside them all.
func (l *Limit) boxesOf(axes []solver.Column, count int) []float64 {
	boxes := make([]float64, count)
	for axis, column := range axes {
		size := float64(l.boxes[axis])
		along := column.Mapped(func(value float64) float64 {
			step := math.Floor((value - l.low[axis]) / l.side[axis])
			if step < 0 || step >= size {
				return math.NaN()
			}
			return step
		})
		for query, step := range along.All() {
			boxes[query] = boxes[query]*size + step
		}
	}
	return boxes
}

// Exceeded lists the queries whose gap exceeds the limit. If their gaps are nil, it measures those that it must.
func (l *Limit) Exceeded(ctx context.Context, q *dataset.Queries, gaps []Gap) ([]int32, error) {
	if gaps == nil {
		gaps = l.meter.beyond(q)
		b := l.meter.BatchOf(q)
		if l.occupied != nil {
			b.Skip = make([]bool, q.Len)
			for query, box := range l.boxesOf(l.meter.Columns(q), q.Len) {
				near := gaps[query].Space == 0 && !math.IsNaN(box) && l.occupied[int(box)]
				b.Skip[query] = near || q.Skip != nil && q.Skip[query]
			}
		}
		if err := l.meter.addDistances(ctx, b, gaps); err != nil {
			return nil, err
		}
	}
	var exceeded []int32
	for query, gap := range gaps {
		if gap.Exceeds(l.gap) {
			exceeded = append(exceeded, int32(query))
		}
	}
	return exceeded, nil
}
