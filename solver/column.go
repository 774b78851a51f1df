package solver

// Mapped returns a function of the column. One that follows a single axis of a
// lattice still does, and costs one call for each value on that axis.
func (c Column) Mapped(function func(float64) float64) Column {
	apply := func(values []float64) []float64 {
		mapped := make([]float64, len(values))
		for i, value := range values {
			mapped[i] = function(value)
		}
		return mapped
	}
	switch {
	case c.Separable() && allOnes(c.Down):
		return Column{Across: apply(c.Across), Down: c.Down}
	case c.Separable() && allOnes(c.Across):
		return Column{Across: c.Across, Down: apply(c.Down)}
	}
	return Column{Values: apply(c.All())}
}
