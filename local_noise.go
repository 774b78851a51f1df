package gclpr

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gclpr/gclpr/internal/array"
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

// noiseModel is what a part's leave-one-out residuals say about its targets'
// noise. Each slice has an entry a target.
type noiseModel struct {
	variances [][]float64 // one a row
	means     []float64   // of the variances; NaN if no row has a residual
	// standardized is the residuals over their own expected spread, in order.
	standardized [][]float64
	// intervalPrior is priorRows, or priorSites' worth of rows.
	intervalPrior float64
}

// noiseCache keeps the noise model from its first use on. Most fits never need
// one, and it costs two passes over every row.
type noiseCache struct {
	sync.Mutex
	model *noiseModel
}

func (e *local) noiseModel(ctx context.Context, backend solver.Backend, p *part, o Options) (*noiseModel, error) {
	p.noise.Lock()
	defer p.noise.Unlock()
	if p.noise.model != nil {
		return p.noise.model, nil
	}
	flattery, err := e.flattery(ctx, backend, o)
	if err != nil {
		return nil, err
	}
	sites, err := e.unseenSites(p)
	if err != nil {
		return nil, err
	}
	n, err := newNoiseModel(ctx, backend, p, sites, o)
	if err != nil {
		return nil, err
	}
	for _, variances := range n.variances {
		floats.Scale(flattery, variances)
	}
	floats.Scale(flattery, n.means)
	p.noise.model = n
	return n, nil
}

// unseenSites returns the sites of the part's rows if the model is scored on new
// sites, and otherwise nil. Readings that share a place share their errors too,
// so a reading's own twins would make intervals between sites far too narrow.
func (e *local) unseenSites(p *part) (*partition, error) {
	sites := e.training.sites()
	if !sites.spatial || !sites.repeat() {
		return nil, nil
	}
	heldOut, err := e.training.partition(e.spec)
	if err != nil || !sites.keptWholeBy(heldOut) {
		return nil, err
	}
	return new(sites.restrict(p.rows)), nil
}

// newNoiseModel calibrates its intervals on whole sites, if it is given any.
func newNoiseModel(ctx context.Context, backend solver.Backend, p *part, sites *partition, o Options) (*noiseModel, error) {
	const stage = "measuring the noise"
	o.progress(stage, 0, 2)
	problem, s := p.problem(), p.settings.Smoother
	fitted, err := solveHeldOut(ctx, backend, problem, solver.WantWeightNorm, s)
	if err != nil {
		return nil, err
	}
	n := &noiseModel{standardized: make([][]float64, len(p.targets))}
	for t, target := range problem.Targets {
		variances := make([]float64, len(target))
		for row, prediction := range fitted.Plane(fitted.Value, t) {
			residual, norm := target[row]-prediction, fitted.WeightNorm[row]
			variances[row] = residual * residual / (1 + norm*norm)
		}
		n.add(variances)
	}
	o.progress(stage, 1, 2)

	noisy := *problem
	noisy.Variances = n.variances
	if sites != nil {
		bySite := noisy
		bySite.Groups, n.intervalPrior = sites.groups, priorSites*max(1, float64(len(p.rows))/float64(sites.count))
		held, err := solveHeldOut(ctx, backend, &bySite, noiseWants|solver.WantWeightNorm, s)
		if err != nil {
			return nil, err
		}
		n.calibrate(problem.Targets, held, held)
	}
	if len(n.standardized[0]) == 0 { // no sites, or no window reaches past its own
		n.intervalPrior = priorRows
		s.Degree = 0 // the local noise needs only the window
		windows, err := solveHeldOut(ctx, backend, &noisy, noiseWants, s)
		if err != nil {
			return nil, err
		}
		n.calibrate(problem.Targets, fitted, windows)
	}
	o.progress(stage, 2, 2)
	return n, nil
}

// solveHeldOut answers at every row, without that row's own group.
func solveHeldOut(ctx context.Context, backend solver.Backend, p *solver.Problem, want solver.Want, s solver.Smoother) (*solver.Results, error) {
	return solver.SolveOnce(ctx, backend, p, p.LeavingOut(everyRow(p.Rows())), want, s)
}

// calibrate standardises the residuals of held-out fits by their windows' noise.
func (n *noiseModel) calibrate(targets [][]float64, fitted, windows *solver.Results) {
	for t, target := range targets {
		residuals := make([]float64, len(target))
		for row, prediction := range fitted.Plane(fitted.Value, t) {
			residuals[row] = (target[row] - prediction) / n.spread(windows, t, row, fitted.WeightNorm[row])
		}
		n.standardized[t] = array.Sorted(residuals)
	}
}

// add takes a target's variances. A row with no residual gets their mean.
func (n *noiseModel) add(variances []float64) {
	known := array.Gather(variances, rowsWhere(len(variances), func(row int) bool { return !math.IsNaN(variances[row]) }))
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
	n.variances, n.means = append(n.variances, variances), append(n.means, mean)
}

// deviation is σ, the noise at one query.
func (n *noiseModel) deviation(r *solver.Results, t, q int, prior float64) float64 {
	return math.Sqrt((r.NEff[q]*r.Noise[t*r.Len+q] + prior*n.means[t]) / (r.NEff[q] + prior))
}

// spread is the unit in which a new observation's error is measured.
func (n *noiseModel) spread(r *solver.Results, t, q int, weightNorm float64) float64 {
	return max(n.deviation(r, t, q, n.intervalPrior), leastNoise) * math.Sqrt(1+weightNorm*weightNorm)
}

// standardErrors is σ times the norms of some equivalent weights.
func (n *noiseModel) standardErrors(r *solver.Results, t int, norms []float64) []float64 {
	values := make([]float64, r.Len)
	for q, norm := range norms {
		values[q] = n.deviation(r, t, q, priorRows) * norm
	}
	return values
}

// quantiles returns the value that this share of new observations lies below.
func (n *noiseModel) quantiles(r *solver.Results, t int, share float64) []float64 {
	z := array.Quantile(n.standardized[t], share)
	values := make([]float64, r.Len)
	for q, prediction := range r.Plane(r.Value, t) {
		values[q] = prediction + z*n.spread(r, t, q, r.WeightNorm[q])
	}
	return values
}

func blankUnanswered(values []float64, statuses []Status) {
	for q, status := range statuses {
		if !status.HasValue() {
			values[q] = math.NaN()
		}
	}
}
