package gclpr

import (
	"cmp"
	"math"
	"slices"

	"github.com/gclpr/gclpr/internal/setting"
)

// SettingError says that a call was wrong, as opposed to its data or the machine.
type SettingError = setting.Error

func settingErrorf(format string, values ...any) error { return setting.Errorf(format, values...) }

// Check reports the first fault that can be found without any data.
func (s Spec) Check() error {
	method, err := s.method()
	if err != nil {
		return err
	}
	return cmp.Or(s.checkColumns(), s.checkBounds(), s.Validation.check(), method.check(s))
}

func (s Spec) checkColumns() error {
	if len(s.Targets) == 0 {
		return settingErrorf("no target: name the column to predict")
	}
	for _, c := range s.Contexts {
		if c.Kind == nil || len(c.Columns) == 0 || slices.Contains(c.Columns, "") {
			return settingErrorf("a context needs a kind and named columns")
		}
	}
	if err := cmp.Or(checkNames("target", s.Targets), checkNames("feature", s.Features)); err != nil {
		return err
	}
	inputs := s.Inputs()
	if len(inputs) == 0 {
		return settingErrorf("nothing to predict from: name features, contexts or both")
	}
	for _, input := range inputs {
		if slices.Contains(s.Targets, input.Name) {
			return settingErrorf("%q is both a target and an input: remove it from the features and contexts", input.Name)
		}
	}
	return nil
}

func checkNames(role string, names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if name == "" {
			return settingErrorf("a %s has an empty name", role)
		}
		if seen[name] {
			return settingErrorf("%s %q is named twice", role, name)
		}
		seen[name] = true
	}
	return nil
}

func (s Spec) checkBounds() error {
	low, high := valueOr(s.Min, 0), valueOr(s.Max, 0)
	switch {
	case !finite(low) || !finite(high):
		return settingErrorf("min and max must be finite: leave one out for no bound")
	case s.Min != nil && s.Max != nil && low >= high:
		return settingErrorf("min %g is not below max %g", low, high)
	}
	return checkChoice("transform", s.Transform, Log, Log1p, Sqrt)
}

// checkChoice passes an empty value, which stands for the default.
func checkChoice[T ~string](name string, value T, choices ...T) error {
	return setting.CheckChoice(name, value, choices...)
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
