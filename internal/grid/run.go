package grid

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/geotiff"
	"github.com/gclpr/gclpr/internal/gridfile"
	"github.com/gclpr/gclpr/internal/mask"
	"github.com/gclpr/gclpr/internal/raster"
	"github.com/gclpr/gclpr/internal/tilestore"
)

// Run predicts the grid and writes it. If an earlier run of the same job was
// cut short, it carries on from there.
func Run(ctx context.Context, job Job) (Summary, error) {
	r := &runner{Job: job}
	defer r.close()
	for _, step := range []func() error{r.check, r.openSources, r.fingerprint} {
		if err := step(); err != nil {
			return Summary{}, err
		}
	}
	r.noteGridOutsideData()
	r.watchLabels()
	if err := r.openPredictor(ctx); err != nil {
		return Summary{}, err
	}
	if summary, done := r.finishedPiece(); done {
		r.notice("%s is already finished", r.Output)
		return summary, nil
	}
	out := output{path: r.Output, format: r.format, header: r.header, restart: r.Restart, stage: "predicting cells", options: r.Predict.Options}
	return out.write(ctx, func(w *tilestore.Writer, wrote func(raster.Window, tilestore.Tally)) error {
		return w.Fill(ctx, r.predictBatch, wrote)
	})
}

// runner is a job with its files open.
type runner struct {
	Job
	format     gridfile.Format
	header     tilestore.Header
	covariates *Covariates
	mask       mask.Mask // nil without one
	predictor  *gclpr.Predictor
	watches    []*labelWatch
	series     []int // of the predictions, one for each band
}

func (r *runner) close() {
	if r.predictor != nil {
		r.predictor.Close()
	}
	if r.mask != nil {
		r.mask.Close()
	}
	if r.covariates != nil {
		r.covariates.Close()
	}
}

func (r *runner) check() (err error) {
	if r.format, err = gridfile.For(r.Output); err != nil {
		return callErrorf("-o %s: %v", r.Output, err)
	}
	_, isPicture := r.format.(gridfile.Picture)
	switch {
	case isPicture && r.Shard.Given():
		return callErrorf("--shard cannot write a picture: write .tif pieces, and merge those into a .png")
	case !(r.MaxDistance >= 0) || math.IsInf(r.MaxDistance, 0):
		return callErrorf("--max-distance must be a positive number")
	}
	return r.checkInputs(r.Model.Spec().Inputs())
}

// openSources opens the rasters and the mask, and settles where the grid is.
func (r *runner) openSources() (err error) {
	var like raster.Georeference
	if r.Like != "" {
		if like, err = geotiff.Template(r.Like); err != nil {
			return err
		}
		r.Geometry = like.NorthUp()
	}
	r.header.Geometry, r.header.Bands = r.Geometry, make([]raster.Band, 1)
	if err := r.header.Check(); err != nil {
		return callErrorf("%v", err)
	}
	if r.covariates, err = OpenCovariates(r.Model.Spec(), r.X, r.Y, r.Rasters, r.notice); err != nil {
		return err
	}
	frame := r.covariates.frame
	if err := frame.admit(r.Like, like.CRS); err != nil {
		return err
	}
	if err := frame.admit("--crs", r.CRS); err != nil {
		return err
	}
	if r.Mask != "" {
		if err := r.openMask(frame); err != nil {
			return err
		}
	}
	r.header.Georeference, err = frame.place(r.Geometry)
	return err
}

func (r *runner) openMask(frame *frame) (err error) {
	if r.mask, err = mask.Open(r.Mask, r.Geometry, frame.degrees); err != nil {
		return err
	}
	if err := frame.admit(r.Mask, r.mask.CRS()); err != nil {
		return err
	}
	for w := range r.header.Batches() {
		if skip, err := r.mask.Skip(w); skip != nil || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s keeps no cell of the grid %s: check that both are in the same coordinates", r.Mask, r.Geometry)
}

func digest(value any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", value)))
}

// fingerprint records all that decides the values, apart from the layout.
func (r *runner) fingerprint() (err error) {
	sources := map[string]string{
		"model":          r.Model.Fingerprint(),
		"--axes":         digest([]string{r.X, r.Y}),
		"--set":          digest(r.Fixed),
		"--max-distance": digest(r.MaxDistance),
		"--level":        digest(r.Predict.Level),
	}
	r.header.Sources = sources
	if sources["--raster"], err = r.covariates.fingerprint(r.Geometry); err == nil && r.mask != nil {
		sources["--mask"], err = r.mask.Fingerprint()
	}
	return err
}

// openPredictor builds the index, and lays out a band for each output.
func (r *runner) openPredictor(ctx context.Context) (err error) {
	options := r.Predict
	options.Expected = int64(r.Geometry.Width) * int64(r.Geometry.Height) / int64(max(1, r.Shard.Count))
	if r.predictor, err = r.Model.Open(ctx, options); err != nil {
		return err
	}
	h := &r.header
	h.Captions.Title, h.Captions.X, h.Captions.Y = r.Model.Spec().Targets[0], r.X, r.Y
	h.Storage = r.format.Storage()
	h.Shard = r.Shard
	r.selectBands()
	if err := h.Check(); err != nil {
		return callErrorf("%v", err)
	}
	return nil
}

// selectBands lets the format choose among the predictions' series.
func (r *runner) selectBands() {
	var all []raster.Band
	for _, series := range r.predictor.Header() {
		band := raster.Band{Name: series.Name}
		if series.Status != nil {
			band.Codes = statusNames()
		}
		all = append(all, band)
	}
	r.series = r.format.Select(all, r.Status)
	r.header.Bands = nil
	for _, i := range r.series {
		r.header.Bands = append(r.header.Bands, all[i])
	}
	if asked := len(gridfile.GeoTIFF{}.Select(all, r.Status)); len(r.series) < asked {
		r.notice("a picture shows one output, here %s; write a .tif for all %d", all[0].Name, asked)
	}
}

// finishedPiece spares a scheduler's retry the work of a piece that is there.
func (r *runner) finishedPiece() (Summary, bool) {
	if !r.Shard.Given() || r.Restart {
		return Summary{}, false
	}
	piece, err := tilestore.Open(r.Output)
	if err != nil {
		return Summary{}, false
	}
	defer piece.Close()
	summary, _ := summarise(piece)
	return summary, piece.Shard == r.Shard && piece.Difference(r.header) == ""
}
