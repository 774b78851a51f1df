package cpu

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/solver"
)

// Reference computes the estimator by brute force, line by line as
// docs/method.md defines it. It is what other back ends are checked against,
// so it stays short and is never optimised.
type Reference struct{}

// Name implements solver.Backend.
func (Reference) Name() string { return "reference" }

// Open implements solver.Backend.
func (Reference) Open(p *solver.Problem) (solver.Engine, error) { return newReference(p), nil }

// Inspect implements solver.Inspector.
func (Reference) Inspect(p *solver.Problem, b *solver.Batch, s solver.Smoother) []solver.Window {
	r := newReference(p)
	missing := b.Missing()
	windows := make([]solver.Window, b.Len)
	for q := range windows {
		if s.Kriging() {
			windows[q] = r.krige(b, missing, q, s).Window
		} else {
			windows[q] = r.fit(b, missing, q, s).Window
		}
	}
	return windows
}

type reference struct {
	*solver.Problem
	units    []float64
	whitener [][]float64
	closed   atomic.Bool
}

func newReference(p *solver.Problem) *reference {
	r := &reference{Problem: p, units: solver.Units(p.Features)}
	if p.Metric == solver.Mahalanobis {
		r.whitener = solver.Whitener(p)
	}
	return r
}

func (r *reference) Close() error {
	r.closed.Store(true)
	return nil
}

func (r *reference) With(o solver.Observations) (solver.Engine, error) {
	if r.closed.Load() {
		return nil, solver.ErrClosed
	}
	p, err := r.Problem.With(o)
	if err != nil {
		return nil, err
	}
	return newReference(p), nil
}

func (r *reference) Nearest(ctx context.Context, b *solver.Batch, k int) (*solver.Neighbors, error) {
	if r.closed.Load() {
		return nil, solver.ErrClosed
	}
	neighbors, err := solver.NewNeighbors(b.Len, k)
	if err != nil {
		return nil, err
	}
	missing := b.Missing()
	for q := range b.Len {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if missing != nil && missing[q] {
			continue
		}
		members := r.byDistance(b, q)
		rows, distances := neighbors.Of(q)
		for i, m := range members[:min(k, len(members))] {
			rows[i] = int32(m.Row)
			distances[i] = m.Distance
		}
	}
	return neighbors, nil
}

func (r *reference) Solve(
	ctx context.Context, b *solver.Batch, want solver.Want, smoothers ...solver.Smoother,
) ([]*solver.Results, error) {
	if r.closed.Load() {
		return nil, solver.ErrClosed
	}
	if err := r.CheckSmoothers(smoothers...); err != nil {
		return nil, err
	}
	missing := b.Missing()
	all := make([]*solver.Results, len(smoothers))
	for i, s := range smoothers {
		all[i] = solver.NewResults(b.Len, len(r.Features), len(r.Targets), want)
		for q := range b.Len {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			all[i].Status[q] = r.solve(all[i], b, missing, q, s)
		}
	}
	return all, nil
}

// solve writes one query's outputs, and returns its status.
func (r *reference) solve(out *solver.Results, b *solver.Batch, missing []bool, q int, s solver.Smoother) solver.Status {
	if s.Kriging() {
		fit := r.krige(b, missing, q, s)
		if fit.Status.HasValue() {
			r.reportKriging(out, b, q, fit)
		}
		return fit.Status
	}
	fit := r.fit(b, missing, q, s)
	if fit.Status.HasValue() {
		r.report(out, b, q, fit)
	}
	return fit.Status
}

// report writes the wanted outputs of one query.
func (r *reference) report(out *solver.Results, b *solver.Batch, q int, fit *localFit) {
	set := func(output []float64, plane int, value func() float64) {
		if output != nil {
			out.Plane(output, plane)[q] = value()
		}
	}
	features := len(r.Features)
	set(out.WeightNorm, 0, func() float64 { return floats.Norm(fit.equivalent, 2) })
	set(out.WeightSum, 0, func() float64 { return 1 })
	set(out.NEff, 0, fit.effectiveRows)
	set(out.Bandwidth, 0, func() float64 { return fit.Bandwidth })
	set(out.Leverage, 0, func() float64 { return equivalentOn(fit.Members, int(b.Rows[q])) })
	for k, term := range fit.kept {
		if 0 < term && term <= features {
			set(out.SlopeNorm, term-1, func() float64 { return floats.Norm(fit.hat.RawRowView(k), 2) * r.units[term-1] })
		}
	}
	for t, target := range r.Targets {
		y := atMembers(target, fit.Members)
		set(out.Value, t, func() float64 { return floats.Dot(fit.equivalent, y) })
		set(out.Noise, t, func() float64 { return stat.Mean(atMembers(r.Variances[t], fit.Members), fit.weights) })
		set(out.R2, t, func() float64 { return fit.rSquared(y) })
		set(out.Density, t, func() float64 {
			density := 0.0
			for i, w := range fit.weights {
				u := (y[i] - target[b.Rows[q]]) / b.DensityWidths[t]
				density += w * math.Exp(-u*u/2)
			}
			return density
		})
		for k, term := range fit.kept {
			derivative := func() float64 {
				return floats.Dot(fit.hat.RawRowView(k), y) * fit.basis.DerivativeFactor(term, r.units)
			}
			if pair := term - 1 - features; term > 0 && pair < 0 {
				set(out.Gradient, t*features+term-1, derivative)
			} else if term > 0 && pair < solver.Pairs(features) {
				set(out.Hessian, t*solver.Pairs(features)+pair, derivative)
			}
		}
	}
}
