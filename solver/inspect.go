package solver

// Inspector is a back end that can lay open single windows.
type Inspector interface {
	Backend
	// Inspect returns one window for each query of the batch.
	Inspect(p *Problem, b *Batch, s Smoother) []Window
}

// Window is how one prediction came about.
type Window struct {
	Status    Status
	Bandwidth float64
	// Members are the rows with a positive weight.
	Members []Member
	// Condition is the condition number of the kept terms' Gram matrix, or of
	// kriging's correlation matrix, scaled to a unit diagonal.
	Condition float64
	// Borderline says that a pivot or the guard's M lies within rounding of
	// its threshold, so that back ends may differ on the status.
	Borderline bool
}

// Member is one row of a window.
type Member struct {
	Row      int
	Distance float64 // D
	Kernel   float64 // K(D/h), or in kriging ρ(D)
	// Factors has each context's weight, which is 1 for a joined one.
	Factors []float64
	// Weight is w/Σw.
	Weight float64
	// Equivalent is the row's share l of the prediction Σl·y.
	Equivalent float64
}
