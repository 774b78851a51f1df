package raster

import "math"

// LongitudeShifts are what may be added to a longitude to bring it into another
// file's range: some run from −180, others from 0, and some across the date line.
var LongitudeShifts = []float64{0, 360, -360}

// CouldBeDegrees reports whether every cell's centre is a possible longitude and
// latitude.
func (g Geometry) CouldBeDegrees() bool {
	const slack = 1e-9
	west, south, east, north := g.Bounds()
	return max(-west, east)-math.Abs(g.DX)/2 <= 360+slack && max(-south, north)-math.Abs(g.DY)/2 <= 90+slack
}
