package conformance

import (
	"math"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// shape describes a case that Random is too small to reach.
type shape struct {
	name                             string
	rows, queries, width             int
	layout                           layout
	features, targets, degree, count int
	bandwidth                        float64
	kernel                           kernels.Shape
	correlation                      kernels.Correlation
	want                             solver.Want
	adjust                           func(g *generator)
}

func withContext(kind int, scale float64, factor bool) func(*generator) {
	return func(g *generator) { g.addContext(kind, scale, factor) }
}

func farQuery(value float64) func(*generator) {
	return func(g *generator) { g.batch.Features[0].Values[0] = value }
}

func geographic(g *generator) {
	g.addContext(geoContext, 0.3, false)
	g.addFeatures(2)
	g.problem.Scales = []float64{math.Inf(1), math.Inf(1)}
}

// fineLattice makes a lattice whose cells are much closer than its rows.
func fineLattice(g *generator) {
	centres := func(count int) []float64 {
		return g.fill(count, func(i int) float64 { return 0.3 + float64(i)/128 })
	}
	g.addFeatures(2)
	height := g.queries / g.width
	for f, cells := range []solver.Column{solver.AlongX(centres(g.width), height), solver.AlongY(centres(height), g.width)} {
		g.problem.Features[f] = g.fill(g.rows, func(int) float64 { return g.Float64() })
		g.problem.Scales[f] = 1
		g.batch.Features[f] = cells
	}
}

func largeGraph(scale float64, factor bool) func(*generator) {
	return func(g *generator) {
		const nodes = 2000
		space, values, queries := g.labelled(g.labelledKind(graphContext, nodes), nodes)
		g.problem.Contexts = []solver.Context{{Space: space, Values: values, Scale: scale, Factor: factor, Kernel: kernels.Gaussian}}
		g.batch.Contexts = [][]solver.Column{queries}
	}
}

// Shapes returns fixed cases: the common workloads in small, and the limits.
func Shapes() []Case {
	all := solver.WantAll
	shapes := []shape{
		{name: "grid", rows: 3000, queries: 33 * 9, width: 33, features: 2, degree: 2, count: 64},
		{name: "clustered grid", rows: 2000, queries: 17 * 9, width: 17, layout: clustered, features: 2, degree: 1, count: 64},
		{name: "tied grid", rows: 2000, queries: 81, width: 9, layout: tied, features: 2, degree: 1, count: 10, want: all},
		{name: "fixed grid", rows: 2000, queries: 81, width: 9, features: 2, degree: 2, bandwidth: 0.2, want: all},
		{name: "many targets", rows: 1000, queries: 81, width: 9, features: 2, targets: 37, degree: 2, count: 64},
		{name: "geographic grid", rows: 2000, queries: 81, width: 9, degree: 1, count: 100, adjust: geographic},
		{name: "scattered", rows: 3000, queries: 40, features: 4, degree: 1, count: 128, adjust: withContext(geoContext, 1, true)},
		{name: "dense", rows: 5000, queries: 20, features: 2, degree: 1, bandwidth: 1, kernel: kernels.Gaussian},
		{name: "narrow and uncut", rows: 5000, queries: 20, features: 1, degree: 1, bandwidth: 0.01, kernel: kernels.Gaussian, want: all},
		{name: "every row", rows: 5000, queries: 5, features: 2, degree: 1, count: 5000, want: all},
		{name: "exact categories", rows: 3000, queries: 30, features: 2, degree: 1, count: 20, adjust: withContext(categoryContext, 0, false)},
		{name: "soft categories", rows: 3000, queries: 30, features: 2, degree: 1, count: 20, adjust: withContext(categoryContext, 5, false)},
		{name: "joined graph", rows: 3000, queries: 30, features: 2, degree: 1, count: 40, adjust: withContext(graphContext, 3, false)},
		{name: "far query", rows: 300, queries: 3, features: 1, degree: 1, bandwidth: 0.1, kernel: kernels.Gaussian, adjust: farQuery(3000)},
		{name: "overflowing query", rows: 300, queries: 3, features: 1, degree: 3, count: 20, adjust: farQuery(1e90)},
		{name: "most features", rows: 400, queries: 2, features: solver.MaxFeatures, degree: 1, count: 300, want: all},
		{name: "120 terms", rows: 600, queries: 2, features: 7, degree: 3, count: 500, want: all},
		{name: "fine grid", rows: 200, queries: 35 * 31, width: 35, degree: 2, count: 24, adjust: fineLattice},
		{name: "fine fixed grid", rows: 150, queries: 35 * 31, width: 35, degree: 1, bandwidth: 0.2, adjust: fineLattice},
		{name: "large joined graph", rows: 2000, queries: 12, features: 2, degree: 1, count: 20, adjust: largeGraph(10, false)},
		{name: "large graph factor", rows: 2000, queries: 12, features: 1, degree: 0, count: 300, adjust: largeGraph(2, true)},
	}
	shapes = append(shapes, krigingShapes()...)
	cases := make([]Case, len(shapes))
	for i, s := range shapes {
		g := newGenerator(uint64(i))
		g.rows, g.queries, g.width, g.layout = s.rows, s.queries, s.width, s.layout
		g.addFeatures(s.features)
		if s.adjust != nil {
			s.adjust(g)
		}
		g.addTargets(max(1, s.targets))
		cases[i] = g.finish(s.name, s.want)
		cases[i].Smoothers = []solver.Smoother{
			{Degree: s.degree, Kernel: s.kernel, Neighbors: s.count, Bandwidth: s.bandwidth, Guard: 3},
		}
		if s.correlation != 0 {
			cases[i].Smoothers[0] = solver.Smoother{Correlation: s.correlation, Neighbors: s.count, Nugget: 0.05}
		}
	}
	return cases
}
