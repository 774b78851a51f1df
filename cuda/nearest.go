//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gclpr/gclpr/solver"
)

// nearest is the method that lists each query's nearest rows. Its task's results
// hold only statuses.
type nearest struct {
	*task
	neighbors *solver.Neighbors
}

// listed is the length of a list on the device.
func (n nearest) listed() int { return min(n.neighbors.K, n.Rows) }

func (n nearest) needs() needs {
	const perHeapLevel, perRoot = 10, 20
	return needs{
		selected:        n.listed(),
		rowOperations:   n.searchOperations() + perHeapLevel*bits.Len(uint(n.listed())),
		solveOperations: perRoot * n.listed(),
		queriesPerWarp:  lanes,
		checkpointBytes: C.FIT_CHECKPOINT_BYTES,
		resultBytes:     n.listed() * (doubleBytes + sizeOf[int32]()),
	}
}

// Only a scan stages rows, and a plane is never scanned.
func (n nearest) kernels() []kernel {
	return []kernel{n.forShape("nearest", n.scanBytes())}
}

func (n nearest) scanBytes() int {
	if len(n.tree.dimensions) <= indexedDimensions {
		return 0
	}
	return n.tileBytes()
}

func (n nearest) describe(job *C.Job) {
	if n.scanBytes() == 0 {
		job.stage_rows = 0
	}
}

func (n nearest) layOut(c *chunk, s *stream) {
	c.job.results = reserve[float64](&s.output, n.listed()*c.count())
	c.job.nearest_rows = reserve[int32](&s.output, n.listed()*c.count())
}

// neighbor is an entry of a list.
type neighbor struct {
	distance float64
	row      int32
}

func (n nearest) unpack(c *chunk, output *buffer) {
	listed := n.listed()
	distances := pinned[float64](output, c.job.results, listed*c.count())
	rows := pinned[int32](output, c.job.nearest_rows, listed*c.count())
	if n.neighbors.K == 1 {
		copy(n.neighbors.Distances[c.first:], distances)
		copy(n.neighbors.Rows[c.first:], rows)
		return
	}
	list := make([]neighbor, listed)
	for q := range c.count() {
		for i := range list {
			list[i] = neighbor{distances[q*listed+i], rows[q*listed+i]}
		}
		slices.SortFunc(list, func(a, b neighbor) int { return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.row, b.row)) })
		toRows, toDistances := n.neighbors.Of(c.first + q)
		for i, entry := range list {
			toRows[i] = entry.row
			toDistances[i] = entry.distance
		}
	}
}
