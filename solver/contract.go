// Package solver defines the estimator's inputs and outputs, and the contract
// that every back end meets. docs/method.md gives the definition in full.
package solver

import (
	"context"
	"errors"

	"github.com/gclpr/gclpr/kernels"
)

// Limits on a problem's shape.
const (
	MaxDegree   = 3
	MaxFeatures = 64
	MaxTerms    = 128
	// MaxMagnitude is the largest usable input: squares must stay finite.
	MaxMagnitude = 1e100
)

// Thresholds of the estimator.
const (
	// NegligibleWeight is the share of a window's largest weight at or below
	// which a weight is zero. In kriging it is the weight itself.
	NegligibleWeight = 1e-16
	// PivotTolerance is the share of its diagonal entry that a Cholesky pivot
	// must exceed for its term to be kept.
	PivotTolerance = 1e-7
	// FlatTolerance is the share of the squared weighted mean of the target
	// that its weighted variance must exceed for R2 to have a value.
	FlatTolerance = 1e-24
)

// Backend is one way to compute the estimator.
type Backend interface {
	Name() string
	// Open indexes or uploads a valid problem. Neither side changes the
	// problem afterwards.
	Open(p *Problem) (Engine, error)
}

// ErrClosed is what a closed engine answers.
var ErrClosed = errors.New("the engine is closed")

// Engine answers queries on one problem. It is safe for concurrent use, and a
// query's result does not depend on the rest of its batch beyond rounding.
type Engine interface {
	// Solve returns one Results for each smoother. Smoothers given together
	// may share their search. A batch may have any size, zero included.
	// It refuses what Problem.CheckSmoothers does.
	Solve(ctx context.Context, b *Batch, want Want, smoothers ...Smoother) ([]*Results, error)
	// Nearest returns each query's k nearest rows in D. Of rows at one distance,
	// the lowest come first.
	Nearest(ctx context.Context, b *Batch, k int) (*Neighbors, error)
	// With returns an engine on the same index, with other observations. Each
	// engine is closed on its own, in any order.
	With(o Observations) (Engine, error)
	// Close makes the other methods return ErrClosed. It may be called again.
	Close() error
}

// Metric is the norm of the features' scaled differences.
type Metric int

// The metrics. Mahalanobis ignores the scales, except that an infinite one
// still keeps its feature out of the window.
const (
	Euclidean Metric = iota
	Manhattan
	Mahalanobis
)

// Problem is the observations and the geometry among them. Every slice of
// values has one finite entry a row.
type Problem struct {
	Features [][]float64
	Scales   []float64 // one a feature: positive, or infinite
	Metric   Metric
	Contexts []Context
	// Targets share each window and factorisation.
	Targets [][]float64
	// Variances, one slice a target, is needed only for WantNoise.
	Variances [][]float64
	// Weights is each row's case weight times its robust weight, all
	// positive; nil stands for ones.
	Weights []float64
	// Groups is what Batch.Exclude refers to; nil stands for the row numbers.
	Groups []int32
}

// Rows returns the number of observations.
func (p *Problem) Rows() int { return len(p.Targets[0]) }

// Context is one context of a problem.
type Context struct {
	Space  kernels.Space
	Values [][]float64
	Scale  float64 // 0 is exact selection; infinite is off
	// Factor says that the context reweights the window by Kernel. Otherwise
	// it is joined, and helps to choose the window.
	Factor bool
	Kernel kernels.Shape
}

// Smoother is the settings that can change without a new index.
type Smoother struct {
	Degree int
	Kernel kernels.Shape
	// Neighbors is k, which may exceed the number of rows; if it is 0,
	// Bandwidth is the fixed h.
	Neighbors int
	Bandwidth float64
	Ridge     float64
	Guard     float64 // infinite is off

	// Correlation, unless zero, selects simple kriging about a mean of 0 in
	// place of the local polynomial. Of the above, only Neighbors then counts.
	Correlation kernels.Correlation
	// Nugget is τ², as a ratio to the variance of the correlated part.
	Nugget float64
}

// Cut reports whether the window ends at h.
func (s Smoother) Cut() bool { return s.Neighbors > 0 || s.Kernel.Compact() }

// Status says how far to trust a prediction.
type Status uint8

// The statuses. An engine gives the last that applies, and never Far.
const (
	OK      Status = iota
	Reduced        // the rank rule dropped a term
	Guarded        // the prediction was pulled toward the window's mean
	Empty          // no row has a positive weight
	Missing        // the query lacks an input
	Far            // in place of OK: the query is further from the data than any error was measured

	// Statuses is their number.
	Statuses = iota
)

func (s Status) String() string {
	return [...]string{"ok", "reduced", "guarded", "empty", "missing", "far"}[s]
}

// HasValue reports whether a query with this status has a prediction.
func (s Status) HasValue() bool { return s != Empty && s != Missing }
