package cpu

import "unsafe"

// The columns of a list of candidates.
const (
	rowColumn = iota
	costColumn
	firstAxisColumn
)

// candidates is a list of rows with their joined costs and their points.
type candidates struct {
	count, dims int
	// columns lie stride apart. Rows are kept as the bits of float32 values,
	// so that one loop can filter every column.
	columns []float32
	stride  int
	corners []float32 // empty until box is called
}

func (c *candidates) reset(dims, stride int) {
	c.dims, c.stride, c.corners = dims, stride, c.corners[:0]
	c.columns = resized(c.columns, (firstAxisColumn+dims)*stride)
}

// column returns a column, padded to whole vectors.
func (c *candidates) column(number int) []float32 {
	return c.columns[number*c.stride:][:(c.count+vectorRows-1)&^(vectorRows-1)]
}

func (c *candidates) rows() []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(&c.columns[rowColumn])), c.count)
}

func (c *candidates) pad() {
	for number := costColumn; number < firstAxisColumn+c.dims; number++ {
		padded(c.columns[number*c.stride:][:c.count])
	}
}

// fill takes the rows that a finder found.
func (c *candidates) fill(f *finder) {
	c.reset(f.dims, f.count+2*vectorRows)
	found := f.rows[:f.count]
	costs := c.columns[costColumn*c.stride:]
	limit := f.limit()
	clear(costs[:len(found)])
	if len(f.walks) > 0 {
		f.costs = totalCosts(f.costs, f.walks, found, limit)
		for i, cost := range f.costs {
			costs[i] = asSquare(cost * f.frameScale * f.frameScale)
		}
	}
	c.count = len(found)
	copy(c.rows(), found)
	for axis := range c.dims {
		column := c.column(firstAxisColumn + axis)
		for i, row := range found {
			column[i] = f.coordinate(int(row), axis)
		}
	}
	c.pad()
}

// filter takes those of another list whose keys are within a bound.
func (c *candidates) filter(from *candidates, keys []float32, bound float32, onlyRows bool) {
	c.reset(from.dims, from.stride)
	if onlyRows {
		c.count = filter(c.columns, from.columns, 1, c.stride, keys, bound)
		return
	}
	c.count = filter(c.columns, from.columns, firstAxisColumn+c.dims, c.stride, keys, bound)
	c.pad()
}

// box returns the lower and then the upper corner of the points.
func (c *candidates) box() []float32 {
	if len(c.corners) == 0 {
		c.corners = resized(c.corners, 2*c.dims)
		for axis := range c.dims {
			c.corners[axis], c.corners[c.dims+axis] = extent(c.column(firstAxisColumn + axis))
		}
	}
	return c.corners
}
