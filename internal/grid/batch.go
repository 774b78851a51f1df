package grid

import (
	"context"
	"math"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/raster"
	"github.com/gclpr/gclpr/internal/tilestore"
	"github.com/gclpr/gclpr/kernels"
)

func (r *runner) predictBatch(ctx context.Context, w raster.Window) (t tilestore.Batch, err error) {
	skip, blank, err := r.screen(ctx, w)
	if blank || err != nil {
		t.Tally[tallyMasked] = uint32(w.Cells())
		return t, err
	}
	lattice, err := r.lattice(w)
	if err != nil {
		return t, err
	}
	lattice.Skip, lattice.MaxDistance = skip, r.MaxDistance
	p, err := r.predictor.PredictLattice(ctx, lattice)
	if err != nil {
		return t, err
	}
	masked := maskedCells(lattice, p.Status)
	r.noteUnseenLabels(lattice.Cells, masked)
	t.Tally = tally(p.Status, masked)
	if int(t.Tally[tallyMasked]) == w.Cells() {
		return t, nil
	}
	t.Tally[tallyBelow] = uint32(p.BelowObserved)
	for _, i := range r.series {
		t.Bands = append(t.Bands, bandValues(p.Series[i], masked))
	}
	return t, nil
}

// tally counts cells by status. Masked cells come back as missing. Statuses come
// in long runs, which are quicker to count than single cells.
func tally(status []gclpr.Status, masked []bool) (t tilestore.Tally) {
	for len(status) > 0 {
		n := 1
		for n < len(status) && status[n] == status[0] {
			n++
		}
		t[status[0]] += uint32(n)
		status = status[n:]
	}
	var count uint32
	for _, isMasked := range masked {
		if isMasked {
			count++
		}
	}
	t[gclpr.Missing] -= count
	t[tallyMasked] = count
	return t
}

func (r *runner) lattice(w raster.Window) (l gclpr.Lattice, err error) {
	l = gclpr.Lattice{X: r.X, Y: r.Y, Fixed: r.Fixed}
	l.Xs, l.Ys = r.Geometry.Centres(w)
	l.Cells, err = r.covariates.lattice(l.Xs, l.Ys)
	return l, err
}

// screen returns the mask's cells, and finds the batches that are wholly masked
// or out of reach without any work for each cell.
func (r *runner) screen(ctx context.Context, w raster.Window) (skip []bool, blank bool, err error) {
	if r.mask != nil {
		if skip, err = r.mask.Skip(w); skip == nil {
			return nil, true, err
		}
	}
	if r.MaxDistance > 0 {
		blank, err = r.outOfReach(ctx, w)
	}
	return skip, blank, err
}

// outOfReach reports whether a batch's middle cell is so far from any data that
// all its cells are past the maximum distance.
func (r *runner) outOfReach(ctx context.Context, w raster.Window) (bool, error) {
	middle, err := r.lattice(raster.Window{Col: w.Col + w.Width/2, Row: w.Row + w.Height/2, Width: 1, Height: 1})
	if err != nil {
		return false, err
	}
	radius := (float64(w.Width)*r.Geometry.DX - float64(w.Height)*r.Geometry.DY) / 2
	if r.covariates.frame.degrees {
		radius *= kernels.Geo{}.SphereRadius() * math.Pi / 180
	}
	middle.MaxDistance = r.MaxDistance + radius
	limited, err := r.predictor.PredictLattice(ctx, middle)
	if err != nil || limited.Status[0] != gclpr.Missing {
		return false, err
	}
	middle.MaxDistance = 0 // it may be missing for lack of an input instead
	unlimited, err := r.predictor.PredictLattice(ctx, middle)
	return err == nil && unlimited.Status[0] != gclpr.Missing, err
}

// maskedCells adds to the mask's cells those past the maximum distance, which
// are the ones that come back as missing although they have every input.
func maskedCells(l gclpr.Lattice, status []gclpr.Status) []bool {
	if l.MaxDistance == 0 {
		return l.Skip
	}
	masked := make([]bool, len(status))
	for i := range masked {
		masked[i] = status[i] == gclpr.Missing
	}
	for _, c := range l.Cells {
		for i := range masked {
			lacking := c.Numbers != nil && math.IsNaN(c.Numbers[i]) || c.Labels != nil && c.Labels[i] == ""
			masked[i] = masked[i] && !lacking || l.Skip != nil && l.Skip[i]
		}
	}
	return masked
}

// bandValues gives a status as its code, and as no-data in a masked cell.
func bandValues(series gclpr.Series, masked []bool) []float64 {
	if series.Status == nil {
		return series.Values
	}
	codes := make([]float64, len(series.Status))
	for i, status := range series.Status {
		if codes[i] = float64(status); masked != nil && masked[i] {
			codes[i] = math.NaN()
		}
	}
	return codes
}
