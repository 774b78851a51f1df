package gclpr_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/kernels"
)

func contextOf(kind kernels.Kind, columns string) gclpr.Context {
	return gclpr.Context{Kind: kind, Columns: names(columns)}
}

func specOf(target, features string, contexts ...gclpr.Context) gclpr.Spec {
	return gclpr.Spec{Targets: names(target), Features: names(features), Contexts: contexts}
}

func localOf(target, features string, contexts ...gclpr.Context) gclpr.Spec {
	spec := specOf(target, features, contexts...)
	spec.Estimator = gclpr.Local
	return spec
}

func graphOf(t *testing.T, path string) *kernels.Graph {
	edges := publicData(t, path)
	return &kernels.Graph{From: edges["from"].Labels, To: edges["to"].Labels}
}

// splitError is the RMSE on the test rows, on the scale of the fit.
func splitError(t *testing.T, train, test gclpr.Table, spec gclpr.Spec) float64 {
	model := mustFit(t, train, spec)
	transformed := func(values []float64) []float64 {
		return generate(len(values), func(i int) float64 { return spec.Transform.Apply(values[i]) }).Numbers
	}
	rmse := rootMeanSquare(transformed(mustPredict(t, model, test).Values), transformed(test[spec.Targets[0]].Numbers))
	t.Logf("RMSE %.4f", rmse)
	return rmse
}

func fifthError(t *testing.T, path string, spec gclpr.Spec) float64 {
	data := publicData(t, path)
	return splitError(t, pickRows(data, func(row int) bool { return row%5 != 0 }), pickRows(data, func(row int) bool { return row%5 == 0 }), spec)
}

// foldError is the mean RMSE over folds that the fits know nothing about.
func foldError(t *testing.T, data gclpr.Table, spec gclpr.Spec, side func(row, fold int) (train, test bool), spoil func(gclpr.Table)) (mean float64) {
	for fold := range 5 {
		train := pickRows(data, func(row int) bool { in, _ := side(row, fold); return in })
		if spoil != nil {
			spoil(train)
		}
		mean += splitError(t, train, pickRows(data, func(row int) bool { _, in := side(row, fold); return in }), spec) / 5
	}
	t.Logf("mean RMSE %.4f", mean)
	return mean
}

func californiaError(t *testing.T, spec gclpr.Spec, spoil func(gclpr.Table)) float64 {
	data := publicData(t, "california/housing.csv")
	return foldError(t, data, spec, func(row, fold int) (train, test bool) {
		test = int(data["fold5"].Numbers[row]) == fold
		return !test, test
	}, spoil)
}

const (
	fourFeatures  = "MedInc,AveRooms,Latitude,Longitude"
	eightFeatures = fourFeatures + ",HouseAge,AveBedrms,Population,AveOccup"
)

func TestAccuracyAtThePapersSettings(t *testing.T) {
	spec := specOf("MedHouseVal", fourFeatures)
	spec.Scales, spec.Metric, spec.NoTune, spec.Neighbors = []float64{1.9, 2.474, 1, 1}, gclpr.Manhattan, true, 77
	assert.LessOrEqual(t, californiaError(t, spec, nil), 0.535)
	spec.Neighbors = 127
	spec.Contexts = []gclpr.Context{{Kind: kernels.Geo{}, Columns: names("Longitude,Latitude"), Scale: new(10.0), Kernel: gclpr.Gaussian}}
	assert.LessOrEqual(t, californiaError(t, spec, nil), 0.5152)
	spec.Neighbors, spec.Robust = 137, gclpr.RobustDensity
	assert.LessOrEqual(t, californiaError(t, spec, nil), 0.51)
	assert.LessOrEqual(t, californiaError(t, spec, func(train gclpr.Table) {
		for row := 0; row < rowCount(train); row += 25 {
			train["MedHouseVal"].Numbers[row] += 30
		}
	}), 0.60)
}

// The benchmark has every split and estimator; these are its quicker rows.
func TestAccuracyWhenTuned(t *testing.T) {
	geo := func(columns string) gclpr.Context { return contextOf(kernels.Geo{}, columns) }
	for name, c := range map[string]struct {
		limit float64
		rmse  func(t *testing.T) float64
	}{
		"rainfall": {300, func(t *testing.T) float64 {
			return fifthError(t, "rainfall/stations.csv", specOf("precip", "longitude,latitude,elevation", geo("longitude,latitude")))
		}},
		"sic97": {63, func(t *testing.T) float64 {
			return splitError(t, publicData(t, "sic97/train.csv"), publicData(t, "sic97/test.csv"), specOf("rainfall", "x,y"))
		}},
		"airfoil": {1.45, func(t *testing.T) float64 {
			return fifthError(t, "airfoil/airfoil.csv", specOf("sound_pressure", "frequency,angle_of_attack,chord_length,velocity,displacement_thickness"))
		}},
		"airports": {0.175, func(t *testing.T) float64 {
			return fifthError(t, "airports/nodes.csv",
				specOf("delay", "latitude,longitude,pagerank,betweenness,degree", contextOf(graphOf(t, "airports/routes.csv"), "iata")))
		}},
		"chickenpox": {0.8201, func(t *testing.T) float64 {
			data := publicData(t, "chickenpox/cases.csv")
			spec := localOf("y", "lag1,lag2,lag3,lag4", contextOf(graphOf(t, "chickenpox/edges.csv"), "county"))
			return foldError(t, data, spec, func(row, run int) (train, test bool) {
				week := int(data["week"].Numbers[row]) - (521 - 86*(5-run))
				return week < 0, 0 <= week && week < 86
			}, nil)
		}},
		"newyork": {0.45, func(t *testing.T) float64 {
			stations := publicData(t, "nyc/stations.csv")
			subway := &kernels.Snapped{
				Graph: *graphOf(t, "nyc/edges.csv"), Nodes: stations["id"].Labels,
				Longitudes: stations["longitude"].Numbers, Latitudes: stations["latitude"].Numbers,
			}
			spec := specOf("price", "minimum_nights,number_of_reviews,calculated_host_listings_count,availability_365",
				geo("longitude,latitude"), contextOf(kernels.Category{}, "room_type"), contextOf(subway, "longitude,latitude"))
			spec.Transform = gclpr.Log1p
			return fifthError(t, "nyc/listings.csv", spec)
		}},
		"bike": {44, func(t *testing.T) float64 {
			return fifthError(t, "bike/hour.csv", specOf("cnt", "temp,hum,windspeed,weathersit",
				contextOf(kernels.Cyclic{Period: 24}, "hr"), contextOf(kernels.Cyclic{Period: 7}, "weekday"),
				contextOf(kernels.Category{}, "workingday"), contextOf(kernels.Numeric{}, "instant")))
		}},
	} {
		t.Run(name, func(t *testing.T) { assert.LessOrEqual(t, c.rmse(t), c.limit) })
	}
}

func TestAccuracyAndIntervalsInCalifornia(t *testing.T) {
	data := publicData(t, "california/housing.csv")
	firstFold := func(row int) bool { return data["fold5"].Numbers[row] == 0 }
	model := mustFit(t, pickRows(data, not(firstFold)), specOf("MedHouseVal", eightFeatures, contextOf(kernels.Geo{}, "Longitude,Latitude")))
	test := pickRows(data, firstFold)
	p, observed := mustPredict(t, model, test, gclpr.Interval), test["MedHouseVal"].Numbers
	assert.LessOrEqual(t, rootMeanSquare(p.Values, observed), 0.425)
	assert.InDelta(t, 0.9, coverage(p, observed), 0.015)
	order := array.Sequence(0, len(observed))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(p.Values[a], p.Values[b]) })
	for rows := range slices.Chunk(order, len(order)/3) {
		third := &gclpr.Predictions{Series: []gclpr.Series{
			{Name: "lower", Values: array.Gather(p.Column("lower"), rows)}, {Name: "upper", Values: array.Gather(p.Column("upper"), rows)},
		}}
		assert.InDelta(t, 0.895, coverage(third, array.Gather(observed, rows)), 0.065)
	}
}
