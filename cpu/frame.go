package cpu

import (
	"math"
	"slices"

	"github.com/gclpr/gclpr/solver"
)

const (
	// extentBits places the rows within ±2³⁰, which leaves float32 squares
	// room on both sides.
	extentBits = 30
	// farthest is the largest coordinate of a query that can be searched for.
	farthest = 1e14
	// saturated stands for every larger finite squared distance.
	saturated = 1e37
	// epsilon is twice float32's rounding error.
	epsilon = 1.2e-7
)

// frame maps the axes to the float32 points in which the search works. The
// search only narrows down candidates, so it allows for its own rounding, and
// windows are then formed from the original numbers.
type frame struct {
	dims, manhattan    int // dims is at least 1: with no axes, all points are 0
	centre, axisScales []float64
	frameScale         float64 // a distance in the frame over the true one
	relative           float64 // bounds the relative error of a distance
}

func newFrame(plan *solver.Plan) frame {
	f := frame{dims: max(1, len(plan.Axes)), manhattan: plan.Manhattan}
	f.relative = epsilon * float64(f.dims+len(plan.Lookups)+4) / 2
	extent := 0.0
	for _, axis := range plan.Axes {
		column := plan.Columns[axis.Column]
		centre := roughMedian(column)
		largest := 0.0
		for _, value := range column {
			if offset := math.Abs(value - centre); offset > largest {
				largest = offset
			}
		}
		f.centre = append(f.centre, centre)
		extent = max(extent, largest*axis.InverseScale)
	}
	_, exponent := math.Frexp(extent)
	f.frameScale = math.Ldexp(1, min(extentBits-exponent, 200))
	if !(extent < 1e150) {
		f.frameScale = math.NaN() // no query has a place, so each looks at every row
	}
	for _, axis := range plan.Axes {
		f.axisScales = append(f.axisScales, axis.InverseScale*f.frameScale)
	}
	return f
}

func roughMedian(column []float64) float64 {
	var sample [15]float64
	for i := range sample {
		sample[i] = column[i*len(column)/len(sample)]
	}
	slices.Sort(sample[:])
	return sample[len(sample)/2]
}

func (f *frame) place(axis int, value float64) float32 {
	return float32((value - f.centre[axis]) * f.axisScales[axis])
}

// points returns the plan's rows, one point after another.
func (f *frame) points(plan *solver.Plan, threads int) []float32 {
	points := allocate[float32](plan.Rows * f.dims)
	inParts(threads, plan.Rows, func(from, to int) {
		for a, axis := range plan.Axes {
			for i, value := range plan.Columns[axis.Column][from:to] {
				points[(from+i)*f.dims+a] = f.place(a, value)
			}
		}
	})
	return points
}

// slack is the error of distances from a point: at most absolute plus
// relative times the distance.
type slack struct{ absolute, relative float64 }

// slackAt returns the slack at a point whose coordinates' sizes sum to size.
func (f *frame) slackAt(size float64) slack { return slack{1.1*epsilon*size + 1e-17, f.relative} }

// above turns a computed distance into a bound on the true one, or the reverse.
func (s slack) above(distance float64) float64 { return distance*(1+s.relative) + s.absolute }

// widen returns the largest computed squared distance that a row within reach
// can have, given that of the k-th nearest. Both leave out an exact part, base.
func (s slack) widen(r reach, kth, base float64) float64 {
	const ties = 1 + 3e-9
	d := s.above(math.Sqrt(kth))
	square := d*d + base
	if r.plus > 0 {
		square += r.plus * (r.plus + 2*math.Sqrt(square))
	}
	d = s.above(math.Sqrt((square+r.plusSquare)*ties - base))
	return d * d
}

// inFrame returns a reach in the frame's units.
func (f *frame) inFrame(r reach) reach {
	return reach{r.k, r.plus * f.frameScale, r.plusSquare * f.frameScale * f.frameScale}
}

// asBound rounds a limit on squared distances. No infinite one is within it.
func asBound(square float64) float32 {
	if square < saturated/2 {
		return float32(square)
	}
	return math.MaxFloat32
}

// asSquare rounds a squared distance, keeping a finite one finite.
func asSquare(square float64) float32 {
	if square > saturated && square <= math.MaxFloat64 {
		return saturated
	}
	return float32(square)
}
