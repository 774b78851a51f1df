package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/raster"
	"github.com/gclpr/gclpr/kernels"
)

// A model's metadata remembers the CRS of the rasters that it was fitted with,
// the columns that were coordinates in it, and those that the rasters supplied.
const (
	crsKey          = "raster.crs"
	axesKey         = "raster.axes"
	columnKeyPrefix = "raster.column."
)

// frame is the one CRS in which the axes and all rasters must be. A file that
// states none is taken to be in it.
type frame struct {
	crs          raster.CRS
	name, source string // of the first to state one
	degrees      bool   // the axes are a geo context's longitude and latitude
}

func joinAxes(x, y string) string { return strings.ToLower(x + "," + y) }

func newFrame(spec gclpr.Spec, x, y string) (*frame, error) {
	f := &frame{}
	for _, c := range spec.Contexts {
		if _, isGeo := c.Kind.(kernels.Geo); !isGeo || len(c.Columns) != 2 {
			continue
		}
		if joinAxes(y, x) == joinAxes(c.Columns[0], c.Columns[1]) {
			return nil, callErrorf("--axes takes longitude first: write --axes %s,%s", y, x)
		}
		f.degrees = f.degrees || slices.EqualFunc(c.Columns, []string{x, y}, strings.EqualFold)
	}
	switch spec.Metadata[axesKey] {
	case joinAxes(x, y):
		f.name, f.source = spec.Metadata[crsKey], "the raster that the model was fitted with"
		f.crs, _ = raster.ParseCRS(f.name) // a custom CRS is remembered by name only
	case joinAxes(y, x):
		return nil, callErrorf("the model was fitted with the axes the other way round: write --axes %s,%s", y, x)
	}
	return f, nil
}

// admit checks a source's CRS against those that came before.
func (f *frame) admit(source string, crs raster.CRS) error {
	switch name := crs.String(); {
	case name == "":
	case f.degrees && !crs.Geographic():
		return fmt.Errorf("CRS mismatch: %s is in %s, but the axes are a geo context's longitude and latitude; use %s, with gdalwarp or ogr2ogr -t_srs for a file",
			source, name, raster.WGS84)
	case f.name == "":
		f.crs, f.name, f.source = crs, name, source
	case name != f.name:
		return fmt.Errorf("CRS mismatch: %s is in %s, but %s is in %s; make them agree, with gdalwarp or ogr2ogr -t_srs for a file",
			source, name, f.source, f.name)
	case f.crs == nil:
		f.crs = crs
	}
	return nil
}

// place gives the grid its CRS, and checks that its rows are on Earth.
func (f *frame) place(g raster.Geometry) (raster.Georeference, error) {
	ref := raster.Georeference{Geometry: g, CRS: f.crs}
	if f.degrees && f.name == "" {
		ref.CRS = raster.WGS84
	}
	const pole = 90 + 1e-9
	_, south, _, north := g.Bounds()
	if half := -g.DY / 2; (f.degrees || ref.CRS.Geographic()) && (south+half < -pole || north-half > pole) {
		return ref, callErrorf("the grid's bounds %s reach past latitude 90, so they look swapped or projected: give west,south,east,north in degrees", g)
	}
	return ref, nil
}
