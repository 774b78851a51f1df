package calibrate

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/internal/array"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/holdout"
	"github.com/gclpr/gclpr/solver"
)

// priorRows is how many rows' worth of the overall noise each window's own
// estimate is mixed with.
const priorRows = 5

// priorSites replaces it for intervals between sites. A window has few of them,
// and their residuals are swayed by the very site that is held out.
const priorSites = 20

// leastNoise keeps intervals finite where each site's readings are all equal.
const leastNoise = 1e-150

// Windows is what a part's leave-one-out residuals say about its targets'
// noise. Each slice has an entry a target.
type Windows struct {
	Variances    [][]float64 // one a row
	means        []float64   // of the variances; NaN if no row has a residual
	standardized []Standardized
	// intervalPrior is priorRows, or priorSites' worth of rows.
	intervalPrior float64
}

// Wants is what an engine with the Variances must compute for the methods of Windows.
const Wants = solver.WantNoise | solver.WantNEff

// NewWindows calibrates its intervals on whole sites, if it is given any.
func NewWindows(
	ctx context.Context, backend solver.Backend, problem *solver.Problem, s solver.Smoother, sites *holdout.Partition, o config.Options,
) (*Windows, error) {
	const stage = "measuring the noise"
	o.Advance(stage, 0, 2)
	fitted, err := solveHeldOut(ctx, backend, problem, solver.WantWeightNorm, s)
	if err != nil {
		return nil, err
	}
	n := &Windows{standardized: make([]Standardized, len(problem.Targets))}
	for t, target := range problem.Targets {
		variances := make([]float64, len(target))
		for row, prediction := range fitted.Plane(fitted.Value, t) {
			residual, norm := target[row]-prediction, fitted.WeightNorm[row]
			variances[row] = residual * residual / (1 + norm*norm)
		}
		n.add(variances)
	}
	o.Advance(stage, 1, 2)

	noisy := *problem
	noisy.Variances = n.Variances
	if sites != nil {
		bySite := noisy
		bySite.Groups = sites.Groups
		n.intervalPrior = priorSites * max(1, float64(problem.Rows())/float64(sites.Count))
		held, err := solveHeldOut(ctx, backend, &bySite, Wants|solver.WantWeightNorm, s)
		if err != nil {
			return nil, err
		}
		n.calibrate(problem.Targets, held, held)
	}
	if len(n.standardized[0]) == 0 { // no sites, or no window reaches past its own
		n.intervalPrior = priorRows
		s.Degree = 0 // the local noise needs only the window
		windows, err := solveHeldOut(ctx, backend, &noisy, Wants, s)
		if err != nil {
			return nil, err
		}
		n.calibrate(problem.Targets, fitted, windows)
	}
	o.Advance(stage, 2, 2)
	return n, nil
}

// solveHeldOut answers at every row, without that row's own group.
func solveHeldOut(ctx context.Context, backend solver.Backend, p *solver.Problem, want solver.Want, s solver.Smoother) (*solver.Results, error) {
	return solver.SolveOnce(ctx, backend, p, p.LeavingOut(array.Sequence(0, p.Rows())), want, s)
}

// calibrate standardises the residuals of held-out fits by their windows' noise.
func (n *Windows) calibrate(targets [][]float64, fitted, windows *solver.Results) {
	for t, target := range targets {
		n.standardized[t] = Standardize(target, fitted.Plane(fitted.Value, t), func(row int) float64 {
			return n.spread(windows, t, row, fitted.WeightNorm[row])
		})
	}
}

// add takes a target's variances. A row with no residual gets their mean.
func (n *Windows) add(variances []float64) {
	known := array.Gather(variances, array.Where(len(variances), func(row int) bool { return !math.IsNaN(variances[row]) }))
	mean, filler := math.NaN(), 0.0
	if len(known) > 0 {
		mean = stat.Mean(known, nil)
		filler = mean
	}
	for row, variance := range variances {
		if math.IsNaN(variance) {
			variances[row] = filler
		}
	}
	n.Variances, n.means = append(n.Variances, variances), append(n.means, mean)
}

// deviation is σ, the noise at one query.
func (n *Windows) deviation(r *solver.Results, t, q int, prior float64) float64 {
	return math.Sqrt(shrunk(r.NEff[q]*r.Noise[t*r.Len+q], r.NEff[q], n.means[t], prior))
}

// spread is the unit in which a new observation's error is measured.
func (n *Windows) spread(r *solver.Results, t, q int, weightNorm float64) float64 {
	return max(n.deviation(r, t, q, n.intervalPrior), leastNoise) * math.Sqrt(1+weightNorm*weightNorm)
}

// StandardErrors is σ times the norms of some equivalent weights.
func (n *Windows) StandardErrors(r *solver.Results, t int, norms []float64) []float64 {
	values := make([]float64, r.Len)
	for q, norm := range norms {
		values[q] = n.deviation(r, t, q, priorRows) * norm
	}
	return values
}

// Interval returns the bounds that this share of new observations lies between.
func (n *Windows) Interval(r *solver.Results, t int, level float64) (lower, upper []float64) {
	return n.standardized[t].Interval(r.Plane(r.Value, t), func(q int) float64 { return n.spread(r, t, q, r.WeightNorm[q]) }, level)
}

// UnseenSites returns the sites of some rows if the model is scored on new
// sites, and otherwise nil. Readings that share a place share their errors too,
// so the others at its site would make intervals between sites far too narrow.
func UnseenSites(t *dataset.Training, spec config.Spec, rows []int32) (*holdout.Partition, error) {
	sites := t.Sites()
	if !sites.Spatial || !sites.Repeat() {
		return nil, nil
	}
	heldOut, err := holdout.Of(t, spec)
	if err != nil || !sites.KeptWholeBy(heldOut.Groups) {
		return nil, err
	}
	return &holdout.Partition{Groups: array.Gather(sites.Groups, rows), Count: sites.Count}, nil
}
