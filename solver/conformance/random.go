package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// Random returns a small case in which every setting is drawn from the seed.
func Random(seed uint64) Case {
	g := newGenerator(seed)
	g.rows = oneOf(g, 1, 2, 7, 31, 33, 63, 65, 130, 257, 257, 500, 700)
	g.queries = oneOf(g, 1, 5, 9, 17, 33)
	if g.chance(0.3) {
		g.width = oneOf(g, 1, 3, 5, 9)
		g.queries = g.width * oneOf(g, 1, 4, 5)
	}
	g.layout = oneOf(g, uniform, uniform, clustered, tied)
	g.addFeatures(oneOf(g, 0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 6, 9))
	g.problem.Metric = oneOf(g, solver.Euclidean, solver.Euclidean, solver.Euclidean, solver.Manhattan, solver.Mahalanobis)
	for f := range g.problem.Scales {
		if g.chance(0.15) {
			g.problem.Scales[f] = math.Inf(1)
		}
	}
	for range oneOf(g, 0, 0, 1, 1, 1, 2, 3) {
		scale := oneOf(g, 0, math.Inf(1), 0.3, 0.5, 1, 1, 2, 5)
		g.addContext(g.IntN(contextKinds), scale, g.chance(0.4))
	}
	g.addTargets(oneOf(g, 1, 1, 1, 2, 5))
	g.addWeightsAndGaps()
	c := g.finish(fmt.Sprintf("seed %d", seed), oneOf(g, 0, solver.WantAll, solver.WantAll&^solver.WantDensity, solver.Want(g.Uint32())&solver.WantAll))
	for range oneOf(g, 1, 1, 1, 3) {
		c.Smoothers = append(c.Smoothers, g.smoother())
	}
	return c
}

type layout int

const (
	uniform   layout = iota
	clustered        // tight clumps with nothing between them
	tied             // few distinct values, so duplicates and equal distances
)

// generator builds a problem and its queries side by side.
type generator struct {
	*rand.Rand
	rows, queries, width int
	layout               layout
	problem              solver.Problem
	batch                solver.Batch
	axes                 int // how many columns have been made
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(probability float64) bool { return g.Float64() < probability }

func (g *generator) fill(count int, draw func(i int) float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = draw(i)
	}
	return values
}

// column returns training and query values over about offset + [0, size].
func (g *generator) column(offset, size float64) ([]float64, solver.Column) {
	centres := g.fill(4, func(int) float64 { return g.Float64() })
	training := g.fill(g.rows, func(row int) float64 {
		switch g.layout {
		case clustered:
			return offset + size*(centres[row%4]+0.03*g.NormFloat64())
		case tied:
			return offset + size*float64(g.IntN(5))/4
		default:
			return offset + size*g.Float64()
		}
	})
	draw := func(int) float64 {
		if g.layout == tied {
			return offset + size*float64(g.IntN(9))/8
		}
		return offset + size*(1.2*g.Float64()-0.1)
	}
	g.axes++
	if g.width == 0 || g.axes > 2 && g.chance(0.3) {
		return training, solver.Column{Values: g.fill(g.queries, draw)}
	}
	height := g.queries / g.width
	first := draw(0)
	step := size * oneOf(g, 1.0/8, 1.0/64)
	along := func(i int) float64 { return min(first, offset+size/4) + step*float64(i) }
	switch g.axes {
	case 1:
		return training, solver.AlongX(g.fill(g.width, along), height)
	case 2:
		return training, solver.AlongY(g.fill(height, along), g.width)
	default:
		return training, solver.AlongX(slices.Repeat([]float64{first}, g.width), height)
	}
}

func (g *generator) addFeatures(count int) {
	for range count {
		size := oneOf(g, 1.0, 1, 8, 1000)
		training, queries := g.column(oneOf(g, 0, 0, -size, 100*size), size)
		g.problem.Features = append(g.problem.Features, training)
		g.problem.Scales = append(g.problem.Scales, size*oneOf(g, 1, 1, 0.5, 1.7))
		g.batch.Features = append(g.batch.Features, queries)
	}
}

func (g *generator) addTargets(count int) {
	for t := range count {
		g.problem.Targets = append(g.problem.Targets, g.fill(g.rows, func(row int) float64 {
			y := float64(t) + 0.3*g.NormFloat64()
			for f, values := range g.problem.Features {
				y += math.Sin(3 * values[row] / min(g.problem.Scales[f], 1000))
			}
			return y
		}))
		g.problem.Variances = append(g.problem.Variances, g.fill(g.rows, func(int) float64 { return g.ExpFloat64() }))
		g.batch.DensityWidths = append(g.batch.DensityWidths, 0.2+g.Float64())
	}
	for range g.queries {
		g.batch.Rows = append(g.batch.Rows, g.Int32N(int32(g.rows)))
	}
}

// addWeightsAndGaps draws case weights, rows left out, and missing queries.
func (g *generator) addWeightsAndGaps() {
	if g.chance(0.4) {
		g.problem.Weights = g.fill(g.rows, func(int) float64 { return oneOf(g, 1, 1, 0.1, 7, 1e-3) * (0.5 + g.Float64()) })
	}
	if g.chance(0.2) {
		for range g.rows {
			g.problem.Groups = append(g.problem.Groups, g.Int32N(6))
		}
	}
	switch {
	case g.width == 0 && g.chance(0.5):
		widths := g.batch.DensityWidths
		g.batch = *oneOf(g, g.problem.LeavingOut, g.problem.LeavingOut, g.problem.AtRows)(g.batch.Rows)
		g.batch.DensityWidths = widths
	case g.problem.Groups != nil:
		for range g.queries {
			g.batch.Exclude = append(g.batch.Exclude, solver.Span{First: g.Int32N(6), End: math.MaxInt32})
		}
	}
	if g.chance(0.2) {
		for range g.queries {
			g.batch.Skip = append(g.batch.Skip, g.chance(0.4))
		}
	}
	if features := g.batch.Features; len(features) > 0 && !features[0].Separable() && g.chance(0.3) {
		features[0].Values[g.IntN(g.queries)] = oneOf(g, math.NaN(), math.Inf(-1))
	}
}

func (g *generator) smoother() solver.Smoother {
	s := solver.Smoother{
		Degree: oneOf(g, 0, 1, 1, 1, 2, 2, 3), Kernel: oneOf(g, kernels.Shapes()...),
		Ridge: oneOf(g, 0, 0, 0.5, 10), Guard: oneOf(g, 3, 3, 0.7, math.Inf(1)),
	}
	for solver.Terms(len(g.problem.Features), s.Degree) > 36 {
		s.Degree--
	}
	if g.chance(0.65) {
		s.Neighbors = oneOf(g, 1, 2, 5, 16, 31, 64, 65, 150, g.rows, g.rows+3)
	} else {
		s.Bandwidth = oneOf(g, 0.25, 0.5, 0.5, 1, 3)
	}
	return s
}

func (g *generator) finish(name string, want solver.Want) Case {
	g.batch.Len, g.batch.Width = g.queries, g.width
	name = fmt.Sprintf("%s: %d rows in layout %d, %d queries of width %d, scales %v, metric %d, %d targets, want %#b",
		name, g.rows, g.layout, g.queries, g.width, g.problem.Scales, g.problem.Metric, len(g.problem.Targets), want)
	for _, c := range g.problem.Contexts {
		name += fmt.Sprintf(", %T at %g", c.Space, c.Scale)
		if c.Factor {
			name += " as a " + c.Kernel.String() + " factor"
		}
	}
	return Case{Name: name, Problem: &g.problem, Batch: &g.batch, Want: want}
}
