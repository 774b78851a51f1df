package kernels_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/gclpr/gclpr/kernels"
)

var inf = math.Inf(1)

func labels(names ...string) []kernels.Column { return []kernels.Column{{Labels: names}} }

// between returns the distance of two labels in a kind bound to some rows.
func between(t *testing.T, kind kernels.Kind, training ...string) func(a, b string) float64 {
	space, err := kind.Bind(labels(training...))
	require.NoError(t, err)
	return func(a, b string) float64 {
		codes := kernels.Values(space, labels(a, b))[0]
		return space.From(codes[:1], true)(codes[1:])
	}
}

func TestGeoMatchesHaversine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		a := []float64{360*random.Float64() - 180, 180*random.Float64() - 90}
		b := []float64{360 * random.Float64(), 180*random.Float64() - 90}
		const radians = math.Pi / 180
		half := math.Sqrt(math.Pow(math.Sin((a[1]-b[1])*radians/2), 2) +
			math.Cos(a[1]*radians)*math.Cos(b[1]*radians)*math.Pow(math.Sin((a[0]-b[0])*radians/2), 2))
		assert.InDelta(t, 2*6371.0088*math.Asin(half), kernels.Geo{}.From(a, false)(b), 1e-7)
		assert.InDelta(t, 2*6371.0088*half, kernels.Geo{}.From(a, true)(b), 1e-9)
	}
	assert.Zero(t, kernels.Geo{}.From([]float64{190, 10}, true)([]float64{-170, 10}))
	assert.ErrorContains(t, kernels.Geo{}.Check(1, -122), "swapped or projected")
	assert.NoError(t, kernels.Geo{}.Check(0, -122))
}

func TestCyclicWraps(t *testing.T) {
	from := kernels.Cyclic{Period: 24}.From([]float64{23}, true)
	assert.InDelta(t, 24/math.Pi*math.Sin(math.Pi/12), from([]float64{1}), 1e-14)
	assert.Zero(t, from([]float64{-1}))
	_, err := kernels.Cyclic{}.Bind([]kernels.Column{{}})
	assert.ErrorContains(t, err, "period")
}

func TestUnseenCategoryIsAtOneFromAll(t *testing.T) {
	d := between(t, kernels.Category{}, "a", "b")
	assert.Equal(t, []float64{0, 1, 1}, []float64{d("a", "a"), d("a", "b"), d("new", "a")})
}

func randomGraph(nodes, edges int) (*kernels.Graph, *simple.WeightedUndirectedGraph, []string) {
	random := rand.New(rand.NewPCG(2, 2))
	ours := &kernels.Graph{}
	theirs := simple.NewWeightedUndirectedGraph(0, inf)
	var names []string
	for node := range nodes {
		theirs.AddNode(simple.Node(node))
		names = append(names, strconv.Itoa(node))
	}
	for len(ours.From) < edges {
		a := random.IntN(nodes)
		b := random.IntN(nodes)
		length := 0.2 + random.Float64()
		if a != b && !theirs.HasEdgeBetween(int64(a), int64(b)) {
			theirs.SetWeightedEdge(theirs.NewWeightedEdge(simple.Node(a), simple.Node(b), length))
			ours.From, ours.To, ours.Lengths = append(ours.From, names[a]), append(ours.To, names[b]), append(ours.Lengths, length)
		}
	}
	return ours, theirs, names
}

func TestShortestPathsMatchGonum(t *testing.T) {
	ours, theirs, names := randomGraph(40, 45)
	for _, hops := range []bool{false, true} {
		if hops {
			ours.Lengths = nil
			for edges := theirs.Edges(); edges.Next(); {
				theirs.SetWeightedEdge(theirs.NewWeightedEdge(edges.Edge().From(), edges.Edge().To(), 1))
			}
		}
		all, _ := path.FloydWarshall(theirs)
		d := between(t, ours, names...)
		for a := range names {
			for b := range names {
				want := all.Weight(int64(a), int64(b))
				got := d(names[a], names[b])
				assert.True(t, want == got || math.Abs(want-got) < 1e-12, "%d to %d is %v, not %v", a, b, got, want)
			}
		}
	}
}

func TestWalksRiseAndCanBeAbandoned(t *testing.T) {
	graph, _, names := randomGraph(60, 150)
	space, err := graph.Bind(labels(names...))
	require.NoError(t, err)
	walker := space.(kernels.Lookup).NewWalker()
	walker.Start(5)
	walker.Next()
	walker.Next()
	walker.Start(0)
	fresh := space.From([]float64{0}, true)
	last := 0.0
	steps := 0
	for code, distance, ok := walker.Next(); ok; code, distance, ok = walker.Next() {
		assert.GreaterOrEqual(t, distance, last)
		assert.Equal(t, fresh([]float64{float64(code)}), distance)
		last, steps = distance, steps+1
	}
	assert.Greater(t, steps, 50)
}

func TestUnreachable(t *testing.T) {
	graph := &kernels.Graph{From: []string{"a"}, To: []string{"b"}}
	assert.Equal(t, inf, between(t, graph, "a", "island")("a", "island"))
	graph.Unreachable = new(20.0)
	d := between(t, graph, "a", "island")
	assert.Equal(t, []float64{20, 0, 20}, []float64{d("a", "island"), d("island", "island"), d("new", "a")})
}

func TestDiffusionMatchesTheMatrixExponential(t *testing.T) {
	graph, _, names := randomGraph(25, 30)
	for _, time := range []float64{0.05, 1, 30} {
		graph.Diffusion = time
		generator := mat.NewDense(len(names), len(names), nil)
		for edge, length := range graph.Lengths {
			a, _ := strconv.Atoi(graph.From[edge])
			b, _ := strconv.Atoi(graph.To[edge])
			for _, pair := range [][2]int{{a, b}, {b, a}} {
				generator.Set(pair[0], pair[1], time/length)
				generator.Set(pair[0], pair[0], generator.At(pair[0], pair[0])-time/length)
			}
		}
		var heat mat.Dense
		heat.Exp(generator)
		d := between(t, graph, names...)
		for a := range names {
			want := floats.Distance(heat.RawRowView(3), heat.RawRowView(a), 2)
			assert.InDelta(t, want*want, math.Pow(d("3", names[a]), 2), 1e-12)
		}
	}
}

func TestDistancesServeBothWaysUnlessBothAreListed(t *testing.T) {
	d := between(t, &kernels.Distances{
		From: []string{"a", "b", "a"}, To: []string{"b", "a", "c"}, Distances: []float64{5, 7, 2},
	}, "a", "b", "c")
	assert.Equal(t, []float64{5, 7, 2, 0, inf}, []float64{d("a", "b"), d("b", "a"), d("c", "a"), d("c", "c"), d("b", "c")})
}

func TestSnappedFindsTheNearestNode(t *testing.T) {
	graph, _, names := randomGraph(200, 400)
	random := rand.New(rand.NewPCG(3, 3))
	snapped := &kernels.Snapped{Graph: *graph, Nodes: names, Within: 5}
	var longitudes, latitudes []float64
	for range names {
		snapped.Longitudes, snapped.Latitudes = append(snapped.Longitudes, random.Float64()), append(snapped.Latitudes, random.Float64())
		longitudes, latitudes = append(longitudes, random.Float64()), append(latitudes, random.Float64())
	}
	columns := []kernels.Column{{Numbers: longitudes}, {Numbers: latitudes}}
	space, err := snapped.Bind(columns)
	require.NoError(t, err)
	nodeCodes := kernels.Values(space, []kernels.Column{{Numbers: snapped.Longitudes}, {Numbers: snapped.Latitudes}})[0]
	stranded := 0
	for row, code := range kernels.Values(space, columns)[0] {
		from := kernels.Geo{}.From([]float64{longitudes[row], latitudes[row]}, false)
		km := make([]float64, len(names))
		for node := range names {
			km[node] = from([]float64{snapped.Longitudes[node], snapped.Latitudes[node]})
		}
		want := nodeCodes[floats.MinIdx(km)]
		if floats.Min(km) > 5 {
			want, stranded = kernels.NoCode, stranded+1
		}
		assert.Equal(t, want, code)
	}
	assert.InDelta(t, 60, stranded, 40)
}

func TestBadGraphsAreRefused(t *testing.T) {
	one := []string{"a"}
	var many []string
	for node := range kernels.MaxDiffusionNodes {
		many = append(many, strconv.Itoa(node))
	}
	for message, kind := range map[string]kernels.Kind{
		"no pairs":         &kernels.Graph{},
		"length -1":        &kernels.Graph{From: one, To: []string{"b"}, Lengths: []float64{-1}},
		"spell them alike": &kernels.Graph{From: []string{"A"}, To: []string{"B"}},
		"at most 5000":     &kernels.Graph{From: append(many, "a"), To: append([]string{"a"}, many...), Diffusion: 1},
		"both 1 and 2":     &kernels.Distances{From: []string{"a", "a"}, To: []string{"b", "b"}, Distances: []float64{1, 2}},
		"from itself":      &kernels.Distances{From: one, To: one, Distances: []float64{1}},
	} {
		_, err := kind.Bind(labels("a"))
		assert.ErrorContains(t, err, message)
	}
}
