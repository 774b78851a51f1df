package gclpr_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

func Example() {
	ctx := context.Background()
	data := gclpr.Table{
		"area":  gclpr.Numbers([]float64{50, 60, 70, 80, 90, 100, 110, 120}),
		"price": gclpr.Numbers([]float64{150, 170, 190, 210, 230, 250, 270, 290}),
	}
	model, err := gclpr.Fit(ctx, data, gclpr.Spec{Targets: []string{"price"}, Features: []string{"area"}}, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	queries := gclpr.Table{"area": gclpr.Numbers([]float64{85})}
	p, err := model.Predict(ctx, queries, gclpr.PredictOptions{With: []gclpr.Output{gclpr.Gradient}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f, %v, %.1f a square metre\n", p.Values[0], p.Status[0], p.Column("d_area")[0])
	// Output: 220, ok, 2.0 a square metre
}

func ExamplePredictor_PredictLattice() {
	ctx := context.Background()
	data := gclpr.Table{
		"x": gclpr.Numbers([]float64{0, 4, 0, 4}), "y": gclpr.Numbers([]float64{0, 0, 4, 4}),
		"height": gclpr.Numbers([]float64{0, 4, 40, 44}),
	}
	spec := gclpr.Spec{Targets: []string{"height"}, Features: []string{"x", "y"}, Bandwidth: 10, NoTune: true}
	model, err := gclpr.Fit(ctx, data, spec, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	predictor, err := model.Open(ctx, gclpr.PredictOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer predictor.Close()
	tile, err := predictor.PredictLattice(ctx, gclpr.Lattice{X: "x", Xs: []float64{1, 2, 3}, Y: "y", Ys: []float64{2, 1}})
	fmt.Printf("%.0f %v\n", tile.Values, err)
	// Output: [21 22 23 11 12 13] <nil>
}

// wave is 200 readings of a sine.
func wave() gclpr.Table {
	xs, ys := make([]float64, 200), make([]float64, 200)
	for i := range xs {
		xs[i] = float64(i) / 20
		ys[i] = math.Sin(xs[i]) + 0.1*math.Sin(float64(i*i)) // the second term stands for noise
	}
	return gclpr.Table{"x": gclpr.Numbers(xs), "y": gclpr.Numbers(ys)}
}

func ExampleFit() {
	// The degree is given. The window, kernel, scale and ridge are tuned.
	spec := gclpr.Spec{Targets: []string{"y"}, Features: []string{"x"}, Degree: new(2)}
	model, err := gclpr.Fit(context.Background(), wave(), spec, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("degree", *model.Spec().Degree, "with a tuned window:", model.Spec().Neighbors > 0)
	fmt.Printf("held-out error %.1f\n", model.Summary().Targets[0].RMSE)
	// Output:
	// degree 2 with a tuned window: true
	// held-out error 0.1
}

func ExampleModel_Predict() {
	ctx := context.Background()
	model, err := gclpr.Fit(ctx, wave(), gclpr.Spec{Targets: []string{"y"}, Features: []string{"x"}}, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	queries := gclpr.Table{"x": gclpr.Numbers([]float64{math.Pi / 2, math.NaN()})}
	p, err := model.Predict(ctx, queries, gclpr.PredictOptions{With: []gclpr.Output{gclpr.Interval}, Level: 0.95})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %v\n", p.Values, p.Status)
	fmt.Println("the interval holds 1:", p.Column("lower")[0] < 1 && 1 < p.Column("upper")[0])
	// Output:
	// [1 NaN] [ok missing]
	// the interval holds 1: true
}

func ExampleModel_Explain() {
	ctx := context.Background()
	data := gclpr.Table{"x": gclpr.Numbers([]float64{0, 4, 20}), "y": gclpr.Numbers([]float64{10, 30, 0})}
	spec := gclpr.Spec{Targets: []string{"y"}, Features: []string{"x"}, Neighbors: 3, NoTune: true}
	model, err := gclpr.Fit(ctx, data, spec, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	columns, err := model.Explain(ctx, gclpr.Table{"x": gclpr.Numbers([]float64{1})}, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, column := range columns {
		if column.Name == "prediction" || column.Name == "observed" || column.Name == "equivalent_weight" {
			fmt.Printf("%s %.2f\n", column.Name, column.Numbers)
		}
	}
	// Output:
	// prediction [15.00 15.00]
	// observed [10.00 30.00]
	// equivalent_weight [0.75 0.25]
}

func ExampleCrossValidate() {
	spec := gclpr.Spec{Targets: []string{"y"}, Features: []string{"x"}, Validation: gclpr.Validation{Folds: 4}}
	scores, err := gclpr.CrossValidate(context.Background(), wave(), spec, gclpr.PredictOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: an error of %.1f on %d rows\n", scores.Scheme, scores.RMSE, scores.Scored)
	// Output: 4 random folds: an error of 0.1 on 200 rows
}

func ExampleLoad() {
	spec := gclpr.Spec{Targets: []string{"y"}, Features: []string{"x"}, NoTune: true}
	model, err := gclpr.Fit(context.Background(), wave(), spec, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		log.Fatal(err)
	}
	loaded, err := gclpr.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Summary().Rows, loaded.Fingerprint() == model.Fingerprint())
	// Output: 200 true
}

func ExampleSpec_UnmarshalJSON() {
	text := `{"targets": ["price"], "features": ["area"], "scales": ["inf"],
		"contexts": [{"kind": "geo", "columns": ["lon", "lat"], "scale": 10}]}`
	var spec gclpr.Spec
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.Scales, spec.Contexts, spec.Check())
	// Output: [+Inf] [geo lon,lat] <nil>
}

// Ratio is a caller's own context: the distance is the logarithm of a ratio.
type Ratio struct{}

func (Ratio) Name() string   { return "ratio" }
func (Ratio) Labelled() bool { return false }

func (Ratio) Bind([]kernels.Column) (kernels.Space, error) { return ratioSpace{1}, nil }

type ratioSpace struct{ kernels.Euclidean }

func (ratioSpace) Encode(columns []kernels.Column) [][]float64 {
	logs := make([]float64, columns[0].Len())
	for row, value := range columns[0].Numbers {
		logs[row] = math.Log(value)
	}
	return [][]float64{logs}
}

func ExampleContext_own() {
	kernels.Register(Ratio{}) // so that model files can hold it
	ctx := context.Background()
	data := gclpr.Table{"dose": gclpr.Numbers([]float64{1, 10, 100}), "effect": gclpr.Numbers([]float64{1, 2, 3})}
	model, err := gclpr.Fit(ctx, data, gclpr.Spec{
		Targets: []string{"effect"}, Neighbors: 1, NoTune: true,
		Contexts: []gclpr.Context{{Kind: Ratio{}, Columns: []string{"dose"}}},
	}, gclpr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		log.Fatal(err)
	}
	if model, err = gclpr.Load(&file); err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(ctx, gclpr.Table{"dose": gclpr.Numbers([]float64{40})}, gclpr.PredictOptions{})
	fmt.Println(p.Values, err) // by ratio, 40 is nearer to 100 than to 10
	// Output: [3] <nil>
}
