package conformance

import (
	"fmt"
	"math"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// RandomKriging returns a problem and queries like Random's, with kriging
// smoothers. What kriging refuses to join becomes a factor.
func RandomKriging(seed uint64) Case {
	c := Random(seed)
	g := newGenerator(^seed)
	p := c.Problem
	if p.Metric == solver.Manhattan {
		p.Metric = solver.Euclidean
	}
	for i := range p.Contexts {
		alone := solver.Problem{Contexts: p.Contexts[i : i+1]}
		if alone.CheckSmoothers(solver.Smoother{Correlation: kernels.Matern12, Neighbors: 1}) != nil {
			p.Contexts[i].Factor = true
		}
	}
	for i := range c.Smoothers {
		if i > 0 && g.chance(0.3) {
			continue // a local polynomial in the same call
		}
		c.Smoothers[i] = solver.Smoother{
			Correlation: oneOf(g, kernels.Correlations()...),
			Nugget:      oneOf(g, 0, 1e-3, 0.02, 0.02, 0.3, 0.3, 5),
			Neighbors:   oneOf(g, 1, 2, 3, 5, 16, 24, 31, 33, 48, 48, 65, solver.MaxKrigingNeighbors),
		}
	}
	c.Name = fmt.Sprintf("kriging, with no manhattan metric or joined graph, on %s", c.Name)
	return c
}

// krigingShapes returns kriging's common workloads in small, and its limits.
func krigingShapes() []shape {
	const moments = solver.WantVariance | solver.WantWeightSum
	all := solver.WantAll
	short := func(g *generator) {
		fineLattice(g)
		g.problem.Scales = []float64{0.1, 0.2}
	}
	mixed := func(g *generator) {
		short(g)
		g.addContext(categoryContext, 3, false)
		g.addContext(numericContext, 1, true)
		g.batch.Contexts[0][0].Values = make([]float64, g.queries)
		g.problem.Weights = g.fill(g.rows, func(int) float64 { return 0.2 + g.ExpFloat64() })
	}
	apart := func(g *generator) { g.problem.Scales = []float64{1e-3, 1e-3} }
	unplaced := func(g *generator) { g.problem.Scales = []float64{math.Inf(1)} }
	shapes := []shape{
		{name: "grid", rows: 400, queries: 23 * 13, width: 23, count: 48, want: moments, adjust: short},
		{name: "grid with contexts", rows: 300, queries: 17 * 9, width: 17, targets: 2, count: 20, want: all, adjust: mixed},
		{name: "coarse grid", rows: 2000, queries: 45, width: 9, layout: clustered, features: 2, count: 48},
		{name: "tied grid", rows: 1000, queries: 81, width: 9, layout: tied, features: 2, count: 48, want: all},
		{name: "many targets", rows: 500, queries: 25, width: 5, features: 2, targets: 37, count: 32},
		{name: "geographic grid", rows: 1000, queries: 45, width: 9, count: 48, want: moments, adjust: geographic},
		{name: "scattered", rows: 900, queries: 66, features: 12, count: 24, want: moments, adjust: withContext(categoryContext, 1, false)},
		{name: "most neighbors", rows: 600, queries: 35, width: 7, count: solver.MaxKrigingNeighbors, want: all, adjust: short},
		{name: "most features", rows: 200, queries: 2, features: solver.MaxFeatures, count: 48, want: all},
		{name: "every row", rows: 90, queries: 9, features: 3, count: 90, want: all},
		{name: "uncorrelated rows", rows: 300, queries: 20, features: 2, count: 20, want: all, adjust: apart},
		{name: "one place", rows: 1000, queries: 6, features: 1, count: 48, want: all, adjust: unplaced},
		{name: "overflowing query", rows: 300, queries: 3, features: 1, count: 20, want: all, adjust: farQuery(1e90)},
		{name: "large graph factor", rows: 2000, queries: 12, features: 1, count: 48, adjust: largeGraph(5, true)},
	}
	for i := range shapes {
		shapes[i].name = "kriging " + shapes[i].name
		shapes[i].correlation = kernels.Correlations()[(i+1)%len(kernels.Correlations())]
	}
	return shapes
}
