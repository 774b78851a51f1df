//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

const (
	// mostThreadTerms is the most whose Gram matrix fits in a thread's registers.
	mostThreadTerms = 10
	// sharedBytes is the shared memory that a block may have on every GPU.
	sharedBytes = 48 << 10
	// stageBytes leaves room for 12 blocks on an H100's multiprocessor.
	stageBytes     = 12 << 10
	histogramBytes = C.BINS * lanes * 4
	doubleBytes    = 8
)

// describe fills in the job, apart from the addresses of its arrays.
func (c *chunk) describe() {
	s, job := c.smoother, &c.job
	*job = C.Job{
		rows:          c.device.rows,
		tie_tolerance: kernels.TieTolerance, negligible_weight: solver.NegligibleWeight,
		pivot_tolerance: solver.PivotTolerance, flat_tolerance: solver.FlatTolerance,
		bandwidth: C.double(s.Bandwidth), ridge: C.double(s.Ridge), guard: C.double(s.Guard),
		kernel: C.int32_t(s.Kernel), neighbors: C.int32_t(min(s.Neighbors, c.Rows)), term_count: C.int32_t(c.terms()),
		queries: C.int32_t(c.count()), scan: flag(c.scan), stage_rows: C.int32_t(c.stageRows()),
	}
	c.describeTiles()
	c.describeGuess()
	for _, rows := range c.sparse {
		job.truncated |= flag(rows.truncated)
	}
	job.shared_workspace, job.checkpoint_bytes = flag(c.workspaceBytes() <= sharedBytes), C.int32_t(c.checkpointBytes())
	job.search_allowance = c.allowance(c.searchOperations(), lanes)
	job.fit_allowance = c.allowance(c.fitOperations(), c.fitsPerWarp())
	for o, output := range c.results.Outputs()[:len(job.first_plane)] {
		if job.first_plane[o] = -1; len(output.Planes) > 0 {
			job.first_plane[o] = job.planes
			job.planes += C.int32_t(len(output.Planes) / c.results.Len)
		}
	}
}

func (c *chunk) describeTiles() {
	const queriesPerBucket, deepestBuckets = 8, 15
	job, width, count := &c.job, c.queries.Width, c.count()
	tiles := ceilDiv(count, lanes)
	if width > 0 {
		job.width, job.first_x = C.int32_t(width), C.int32_t(c.first%width)
	}
	if width >= C.TILE_WIDTH && job.first_x == 0 && count >= C.TILE_HEIGHT*width {
		job.tiled = 1
		tiles = ceilDiv(width, C.TILE_WIDTH) * ceilDiv(count, C.TILE_HEIGHT*width)
	} else if tiles > 1 && !c.scan {
		job.bucket_depth = C.int32_t(min(bits.Len(uint(count/queriesPerBucket)), c.tree.depth, deepestBuckets))
	}
	job.slots = C.int32_t(tiles * lanes)
}

// describeGuess aims at about 1.5 k rows where they are evenly spread. A guess
// that falls short costs one more pass, and changes no result.
func (c *chunk) describeGuess() {
	const spareRows, shareOnLine, shareInSpace = 4, 0.4, 0.25
	wanted, axes := int(c.job.neighbors)+spareRows, len(c.Axes)
	if c.scan || axes == 0 || axes > indexedDimensions || c.Rows < 2*wanted {
		return
	}
	depth := min(bits.Len(uint(c.Rows/wanted))-1, c.tree.depth)
	share := shareInSpace
	if axes == 1 {
		share = shareOnLine
	}
	share *= math.Pow(float64(wanted)/float64(c.Rows>>depth), 2/float64(axes))
	c.job.guess_depth, c.job.guess_share = C.int32_t(depth), C.double(share)
}

func (c *chunk) sorted() bool { return c.job.bucket_depth > 0 }

// stageRows is the records that a tile stages at once. It is 0 for records so
// wide that a warp's worth does not fit: they are read where they lie.
func (c *chunk) stageRows() int {
	rows := max(stageBytes/(c.stride()*doubleBytes), lanes)
	if histogramBytes+c.tileBytes(rows) > sharedBytes {
		return 0
	}
	return rows
}

// tileBytes is the shared memory of Tile in tile.cuh.
func (c *chunk) tileBytes(rows int) int {
	if rows == 0 {
		return 0
	}
	return (rows*c.stride() + 2*len(c.tree.dimensions)) * doubleBytes
}

// workspaceBytes is what Warp in fit_warp.cu needs.
func (t *task) workspaceBytes() int {
	terms := t.terms()
	return (terms*(terms+1)/2 + 3*terms + (terms+1)*C.TERM_STRIDE) * doubleBytes
}

// checkpointBytes is what a slot needs to pause in either kernel.
func (t *task) checkpointBytes() int {
	terms := t.terms()
	if terms > mostThreadTerms {
		return lanes*C.FIT_CHECKPOINT_BYTES + t.workspaceBytes()
	}
	return max(C.SEARCH_CHECKPOINT_BYTES, C.FIT_CHECKPOINT_BYTES+(terms*(terms+1)/2+terms)*doubleBytes)
}

func (c *chunk) termTable() []C.Term {
	basis := solver.NewBasis(c.Features, c.smoother.Degree)
	table := make([]C.Term, len(basis))
	for t := 1; t < len(basis); t++ {
		table[t] = C.Term{
			derivative_factor: C.double(basis.DerivativeFactor(t, c.Units)),
			parent:            C.int32_t(basis[t].Parent), feature: C.int32_t(basis[t].Feature),
		}
	}
	return table
}

// resumedLaunches is how many of the last launches can pause: the search and the fit.
const resumedLaunches = 2

// launches lists the chunk's kernels, in order.
func (c *chunk) launches() []launch {
	tiles, tileBytes := int(c.job.slots)/lanes, c.tileBytes(int(c.job.stage_rows))
	launches := []launch{{"place", "place_queries", tiles, 0}}
	if c.sorted() {
		launches = append(launches,
			launch{"place", "count_buckets", tiles, 0}, launch{"place", "sum_buckets", 1, 0}, launch{"place", "place_sorted", tiles, 0})
	}
	launches = append(launches, launch{"window", "find_windows", tiles, histogramBytes + tileBytes})

	fit := launch{"fit_warp", "fit_warp", int(c.job.slots), 0}
	switch terms := c.terms(); {
	case terms == 1:
		fit = threadFit(0, 0, tiles, tileBytes)
	case terms <= mostThreadTerms:
		fit = threadFit(c.Features, c.smoother.Degree, tiles, tileBytes)
	case c.job.shared_workspace != 0:
		fit.sharedBytes = c.workspaceBytes()
	}
	return append(launches, fit)
}

func threadFit(features, degree, tiles, sharedBytes int) launch {
	name := fmt.Sprintf("fit_%d_%d", features, degree)
	return launch{name, name, tiles, sharedBytes}
}
