package cpu

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// window returns h and the rows with a positive weight; weights sum to 1.
func (r *reference) window(b *solver.Batch, q int, s solver.Smoother) (h float64, members []solver.Member) {
	members = r.measure(b, q)
	if len(members) == 0 {
		return 0, nil
	}
	h, flat := s.Bandwidth, false
	if s.Neighbors > 0 {
		distances := make([]float64, len(members))
		for i, m := range members {
			distances[i] = m.Distance
		}
		slices.Sort(distances)
		h = distances[min(s.Neighbors, len(distances))-1]
		flat = distances[0] >= h*(1-kernels.TieTolerance)
	}
	if s.Cut() {
		members = slices.DeleteFunc(members, func(m solver.Member) bool { return m.Distance > h*(1+kernels.TieTolerance) })
	}

	exponents := make([]float64, len(members))
	smallest := math.Inf(1)
	for i := range members {
		m := &members[i]
		m.Weight = 1
		if r.Weights != nil {
			m.Weight = r.Weights[m.Row]
		}
		apply := func(shape kernels.Shape, u float64) float64 {
			multiplier, exponent := shape.Split(u)
			m.Weight, exponents[i] = m.Weight*multiplier, exponents[i]+exponent
			return shape.Weight(u)
		}
		m.Kernel = 1
		if !flat {
			m.Kernel = apply(s.Kernel, m.Distance/h)
		}
		for c, context := range r.Contexts {
			m.Factors[c] = apply(context.Kernel, m.Factors[c])
		}
		if m.Weight > 0 {
			smallest = min(smallest, exponents[i])
		}
	}
	if math.IsInf(smallest, 1) {
		return h, nil
	}
	largest, total := 0.0, 0.0
	for i := range members {
		members[i].Weight *= math.Exp(min(0, smallest-exponents[i]))
		largest = max(largest, members[i].Weight)
	}
	members = slices.DeleteFunc(members, func(m solver.Member) bool { return m.Weight <= solver.NegligibleWeight*largest })
	for _, m := range members {
		total += m.Weight
	}
	for i := range members {
		members[i].Weight /= total
	}
	return h, members
}

// measure returns the rows at a finite distance D that are not left out. For
// now, their Factors hold each factor's scaled distance.
func (r *reference) measure(b *solver.Batch, q int) (members []solver.Member) {
	distanceTo := make([]func([]float64) float64, len(r.Contexts))
	for c, context := range r.Contexts {
		distanceTo[c] = context.Space.From(valuesAt(b.Contexts[c], q), !context.Factor)
	}
	query := valuesAt(b.Features, q)
	for row := range r.Rows() {
		if b.Exclude != nil && b.Exclude[q].Holds(r.Group(row)) {
			continue
		}
		m := solver.Member{Row: row, Factors: make([]float64, len(r.Contexts))}
		squared := math.Pow(r.featureDistance(r.offsets(row, query)), 2)
		for c, context := range r.Contexts {
			if u := kernels.Scaled(distanceTo[c](rowOf(context.Values, row)), context.Scale); context.Factor {
				m.Factors[c] = u
			} else {
				squared += u * u
			}
		}
		m.Distance = math.Sqrt(squared)
		if !math.IsInf(m.Distance, 1) {
			members = append(members, m)
		}
	}
	return members
}

// byDistance returns what measure does, nearest first and then by row.
func (r *reference) byDistance(b *solver.Batch, q int) []solver.Member {
	members := r.measure(b, q)
	slices.SortStableFunc(members, func(a, b solver.Member) int { return cmp.Compare(a.Distance, b.Distance) })
	return members
}

func (r *reference) featureDistance(offsets []float64) float64 {
	if r.Metric == solver.Mahalanobis {
		squared := 0.0
		for _, direction := range r.whitener {
			squared += math.Pow(floats.Dot(direction, offsets), 2)
		}
		return math.Sqrt(squared)
	}
	floats.Div(offsets, r.Scales)
	if r.Metric == solver.Manhattan {
		return floats.Norm(offsets, 1)
	}
	return floats.Norm(offsets, 2)
}

func (r *reference) offsets(row int, query []float64) []float64 {
	offsets := make([]float64, len(query))
	for f := range offsets {
		offsets[f] = r.Features[f][row] - query[f]
	}
	return offsets
}

func rowOf(columns [][]float64, row int) []float64 {
	values := make([]float64, len(columns))
	for c := range columns {
		values[c] = columns[c][row]
	}
	return values
}

func valuesAt(columns []solver.Column, q int) []float64 {
	values := make([]float64, len(columns))
	for c := range columns {
		values[c] = columns[c].At(q)
	}
	return values
}
