package gclpr_test

import (
	"io"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/kernels"
)

type unregistered struct{ kernels.Numeric }

func (unregistered) Name() string { return "unregistered" }

func TestWrongCallsAreSettingErrors(t *testing.T) {
	data := surface(30, 1)
	spec := surfaceSpec()
	spec.Contexts = []gclpr.Context{{Kind: unregistered{}, Columns: names("v2")}}
	data["v2"] = data["v"]
	model := mustFit(t, data, spec)
	failure := func(_ any, err error) error { return err }
	predict := func(table gclpr.Table, o gclpr.PredictOptions) error {
		return failure(model.Predict(t.Context(), table, o))
	}
	lattice := func(change func(*gclpr.Lattice)) error {
		l := gclpr.Lattice{X: "x", Y: "y", Xs: []float64{0, 1}, Ys: []float64{0}, Fixed: gclpr.Table{"v2": values(3)}}
		change(&l)
		return failure(predictLattice(t, model, l))
	}
	ragged := gclpr.Table{"x": data["x"], "y": values(1), "v": data["v"], "v2": data["v"]}
	require.NoError(t, lattice(func(*gclpr.Lattice) {}))
	for _, c := range []struct {
		want string
		err  error
	}{
		{"does not have 30 rows", failure(gclpr.Fit(t.Context(), ragged, spec, gclpr.Options{}))},
		{"does not have 30 rows", failure(gclpr.CrossValidate(t.Context(), ragged, spec, gclpr.PredictOptions{}))},
		{"does not have 30 rows", failure(model.Explain(t.Context(), ragged, gclpr.Options{}))},
		{"does not have 30 rows", predict(ragged, gclpr.PredictOptions{})},
		{"must hold numbers", predict(gclpr.Table{"x": gclpr.Labels(names("a"))}, gclpr.PredictOptions{})},
		{"level 90", predict(data, gclpr.PredictOptions{Level: 90})},
		{"unknown output", predict(data, gclpr.PredictOptions{With: []gclpr.Output{gclpr.Responsibilities}})},
		{"unknown backend", predict(data, gclpr.PredictOptions{Options: gclpr.Options{Backend: "tpu"}})},
		{"at least one cell", lattice(func(l *gclpr.Lattice) { l.Xs = nil })},
		{"one Skip entry for each", lattice(func(l *gclpr.Lattice) { l.Skip = []bool{true} })},
		{"has 2 rows, not 1", lattice(func(l *gclpr.Lattice) { l.Fixed["v2"] = values(1, 2) })},
		{"must be positive", lattice(func(l *gclpr.Lattice) { l.MaxDistance = -1 })},
		{"not registered", model.Save(io.Discard)},
	} {
		assert.ErrorContains(t, c.err, c.want)
		assert.ErrorAs(t, c.err, new(*gclpr.SettingError), c.want)
	}
}

func TestAClosedPredictorRefusesQueries(t *testing.T) {
	data := twoRegimes(40, 1)
	for _, c := range []struct {
		spec    gclpr.Spec
		backend gclpr.Backend
	}{{surfaceSpec(), gclpr.CPU}, {surfaceSpec(), gclpr.Reference}, {splitBySign(), gclpr.Auto}} {
		predictor, err := mustFit(t, data, c.spec).Open(t.Context(), gclpr.PredictOptions{Options: gclpr.Options{Backend: c.backend}})
		require.NoError(t, err)
		require.NoError(t, predictor.Close())
		require.NoError(t, predictor.Close())
		_, err = predictor.Predict(t.Context(), data)
		assert.ErrorAs(t, err, new(*gclpr.SettingError))
		_, err = predictor.PredictLattice(t.Context(), gclpr.Lattice{X: "x", Y: "y", Xs: []float64{1}, Ys: []float64{0}})
		assert.ErrorContains(t, err, "closed")
	}
}

// Under the race detector, this covers all that a model and a predictor compute at first use.
func TestAModelAndAPredictorMayBeShared(t *testing.T) {
	data := twoRegimes(60, 1)
	fitted := mustFit(t, data, gclpr.Spec{Targets: names("v"), Features: names("x,y"), Contexts: learnedOn("x"), NoTune: true})
	want := mustPredict(t, fitted, data, gclpr.Interval)
	model := reloaded(t, fitted)
	predictor, err := model.Open(t.Context(), gclpr.PredictOptions{})
	require.NoError(t, err)
	defer predictor.Close()
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			got, err := model.Predict(t.Context(), data, gclpr.PredictOptions{With: []gclpr.Output{gclpr.Interval}})
			assert.NoError(t, err)
			assert.Equal(t, want, got)
			_, err = predictor.PredictLattice(t.Context(), gclpr.Lattice{X: "x", Y: "y", Xs: []float64{1}, Ys: []float64{0}, MaxDistance: 1})
			assert.NoError(t, err)
		})
	}
	callers.Wait()
}
