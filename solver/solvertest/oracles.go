package solvertest

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

type table map[string]kernels.Column

// oracle is a fit whose results came from another program.
type oracle struct {
	Name      string
	Tolerance float64
	Flags     []string

	problem  solver.Problem
	batch    solver.Batch
	smoother solver.Smoother
	features []string
	robust   bool
}

func testOracles(t *testing.T, backend solver.Backend) {
	folder := oracleFolder(t)
	data, err := os.ReadFile(filepath.Join(folder, "cases.json"))
	require.NoError(t, err)
	var oracles []*oracle
	require.NoError(t, json.Unmarshal(data, &oracles))
	require.Len(t, oracles, 24)
	for _, o := range oracles {
		t.Run(o.Name, func(t *testing.T) {
			o.build(t, folder)
			problem := &o.problem
			if o.robust {
				robust, err := solver.BisquareWeights(t.Context(), backend, problem, o.smoother)
				require.NoError(t, err)
				problem = problem.Reweighted(robust)
			}
			want := solver.WantGradient | solver.WantHessian | solver.WantWeightNorm | solver.WantNEff
			results, err := solver.SolveOnce(t.Context(), backend, problem, &o.batch, want, o.smoother)
			require.NoError(t, err)
			o.compare(t, results, readTable(t, folder, "expected", o.Name+".csv"))
		})
	}
}

// oracleFolder looks upward from the working directory, so that the suite
// also runs from a copied binary that has testdata beside it.
func oracleFolder(t *testing.T) string {
	folder, err := os.Getwd()
	require.NoError(t, err)
	for {
		oracles := filepath.Join(folder, "testdata", "oracles")
		if _, err := os.Stat(oracles); err == nil {
			return oracles
		}
		require.NotEqual(t, folder, filepath.Dir(folder), "no testdata/oracles at or above the working directory")
		folder = filepath.Dir(folder)
	}
}

func readTable(t *testing.T, path ...string) table {
	file, err := os.Open(filepath.Join(path...))
	require.NoError(t, err)
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	columns := table{}
	for c, name := range records[0] {
		var column kernels.Column
		for _, record := range records[1:] {
			column.Labels, column.Numbers = append(column.Labels, record[c]), append(column.Numbers, number(record[c]))
		}
		columns[name] = column
	}
	return columns
}

func number(text string) float64 {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	return math.NaN()
}

func (o *oracle) build(t *testing.T, folder string) {
	training, queries := readTable(t, folder, "train.csv"), readTable(t, folder, "queries.csv")
	o.smoother.Guard = 3
	o.batch.Len = queries["a"].Len()
	for flag := range slices.Chunk(o.Flags, 2) {
		value := flag[1]
		items := strings.Split(flag[1], ",")
		switch flag[0] {
		case "--target":
			o.problem.Targets = [][]float64{training[value].Numbers}
		case "--features":
			o.features = items
			o.problem.Scales = slices.Repeat([]float64{1}, len(items))
			for _, name := range items {
				o.problem.Features = append(o.problem.Features, training[name].Numbers)
				o.batch.Features = append(o.batch.Features, solver.Column{Values: queries[name].Numbers})
			}
		case "--scale":
			for f, item := range items {
				o.problem.Scales[f] = number(item)
			}
		case "--metric":
			o.problem.Metric = map[string]solver.Metric{"manhattan": solver.Manhattan, "mahalanobis": solver.Mahalanobis}[value]
		case "--weights":
			o.problem.Weights = training[value].Numbers
		case "--robust":
			o.robust = true
		case "--degree":
			o.smoother.Degree = int(number(value))
		case "--neighbors":
			o.smoother.Neighbors = int(number(value))
		case "--bandwidth":
			o.smoother.Bandwidth = number(value)
		case "--kernel":
			o.smoother.Kernel = parseShape(t, value)
		case "--ridge":
			o.smoother.Ridge = number(value)
		case "--guard":
			o.smoother.Guard = number(strings.Replace(value, "off", "inf", 1))
		default:
			o.addContext(t, flag[0], items, training, queries, readTable(t, folder, "edges.csv"))
		}
	}
}

func parseShape(t *testing.T, name string) kernels.Shape {
	shape, err := kernels.ParseShape(name)
	require.NoError(t, err)
	return shape
}

func (o *oracle) addContext(t *testing.T, flag string, items []string, training, queries, edges table) {
	options := map[string]string{}
	var rowColumns, queryColumns []kernels.Column
	for _, item := range items {
		if key, value, ok := strings.Cut(item, "="); ok {
			options[key] = value
		} else {
			rowColumns, queryColumns = append(rowColumns, training[item]), append(queryColumns, queries[item])
		}
	}
	kind := map[string]kernels.Kind{
		"--geo": kernels.Geo{}, "--numeric": kernels.Numeric{}, "--category": kernels.Category{},
		"--cyclic": kernels.Cyclic{Period: number(options["period"])},
		"--graph":  &kernels.Graph{From: edges["from"].Labels, To: edges["to"].Labels, Lengths: edges[options["length"]].Numbers},
	}[flag]
	require.NotNil(t, kind, "unknown flag %s", flag)
	space, err := kind.Bind(rowColumns)
	require.NoError(t, err)
	c := solver.Context{Space: space, Values: kernels.Values(space, rowColumns), Scale: number(options["scale"])}
	c.Factor = options["kernel"] != ""
	if c.Factor {
		c.Kernel = parseShape(t, options["kernel"])
	}
	o.problem.Contexts = append(o.problem.Contexts, c)
	o.batch.Contexts = append(o.batch.Contexts, solver.Listed(kernels.Values(space, queryColumns)))
}

func (o *oracle) compare(t *testing.T, results *solver.Results, expected table) {
	got := map[string][]float64{"prediction": results.Value, "weight_norm": results.WeightNorm, "n_eff": results.NEff}
	pair := 0
	for f, a := range o.features {
		got["d_"+a] = results.Plane(results.Gradient, f)
		for _, b := range o.features[f:] {
			got["d_"+a+"_"+b] = results.Plane(results.Hessian, pair)
			pair++
		}
	}
	for name, column := range expected {
		require.Equal(t, results.Len, column.Len())
		for q, want := range column.Numbers {
			switch {
			case name == "status":
				assert.Equal(t, column.Labels[q], results.Status[q].String(), "query %d", q)
			case math.IsNaN(want):
				assert.True(t, math.IsNaN(got[name][q]), "%s of query %d is %v, not missing", name, q, got[name][q])
			default:
				assert.InDelta(t, want, got[name][q], o.Tolerance*(1+math.Abs(want)), "%s of query %d", name, q)
			}
		}
	}
}
