package gclpr_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gclpr/gclpr"
)

func TestASpecSurvivesJSON(t *testing.T) {
	mixture := splitBySign()
	mixture.Mixture.Smoothing = new(0.0)
	for _, spec := range []gclpr.Spec{everythingModel(t).Spec(), mixture, {Contexts: learnedOn("x")}, {}} {
		text, err := json.Marshal(spec)
		require.NoError(t, err)
		var read gclpr.Spec
		require.NoError(t, json.Unmarshal(text, &read))
		assert.Equal(t, spec, read)
	}
}

func TestJSONThatIsNoSpecIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		`unknown field "neighbours"`: `{"neighbours": 3}`,
		`unknown field "column"`:     `{"contexts": [{"kind": "geo", "column": "x"}]}`,
		`"moon" is not registered`:   `{"contexts": [{"kind": "moon", "columns": ["x"]}]}`,
	} {
		err := json.Unmarshal([]byte(text), new(gclpr.Spec))
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*gclpr.SettingError), want)
	}
}

func TestFitLeavesTheCallersSpecAlone(t *testing.T) {
	build := func() gclpr.Spec {
		return gclpr.Spec{Targets: names("v"), Features: names("y"), Contexts: learnedOn("x"), NoTune: true}
	}
	spec := build()
	assert.NotEqual(t, spec, mustFit(t, twoRegimes(30, 1), spec).Spec())
	assert.Equal(t, build(), spec)
}
