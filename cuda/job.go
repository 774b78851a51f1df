//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"math"
	"math/bits"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

const (
	// sharedBytes is the shared memory that a block may have on every GPU.
	sharedBytes = 48 << 10
	// stageBytes leaves room for 12 blocks on an H100's multiprocessor.
	stageBytes     = 12 << 10
	histogramBytes = C.BINS * lanes * 4
	doubleBytes    = 8
)

// describe fills in the job, apart from the addresses of its arrays.
func (c *chunk) describe() {
	c.job = C.Job{
		rows:              c.device.rows,
		tie_tolerance:     kernels.TieTolerance,
		negligible_weight: solver.NegligibleWeight,
		pivot_tolerance:   solver.PivotTolerance,
		flat_tolerance:    solver.FlatTolerance,
		neighbors:         C.int32_t(c.selected),
		queries:           C.int32_t(c.count()),
		excluding:         flag(c.queries.Exclude != nil),
		scan:              flag(c.scan),
		stage_rows:        C.int32_t(c.stageRows()),
		stage_points:      C.int32_t(c.stagePoints()),
		checkpoint_bytes:  C.int32_t(c.checkpointBytes),
		search_budget:     c.budget(c.searchOperations(), lanes),
		fit_budget:        c.budget(c.rowOperations, c.queriesPerWarp),
	}
	c.describeTiles()
	depth, share := c.guess()
	c.job.guess_depth = C.int32_t(depth)
	if !c.scan {
		c.job.guess_share = C.double(share)
	}
	for _, rows := range c.sparse {
		c.job.truncated |= flag(rows.truncated)
	}
	c.method.describe(&c.job)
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

// guess aims at about 1.5 k rows where they are evenly spread; see Job in job.h.
// A guess that falls short costs one more pass, and changes no result.
func (t *task) guess() (depth int, share float64) {
	const spareRows, shareOnLine, shareInSpace = 4, 0.4, 0.25
	wanted, axes := t.selected+spareRows, len(t.Axes)
	if axes == 0 || axes > indexedDimensions || t.Rows < 2*wanted {
		return 0, 0
	}
	depth = min(bits.Len(uint(t.Rows/wanted))-1, t.tree.depth)
	share = shareInSpace
	if axes == 1 {
		share = shareOnLine
	}
	return depth, share * math.Pow(float64(wanted)/float64(t.Rows>>depth), 2/float64(axes))
}

func (c *chunk) sorted() bool { return c.job.bucket_depth > 0 }

// stageRows is the records that a tile stages at once. It is 0 for records so
// wide that a warp's worth does not fit: they are read where they lie.
func (r *records) stageRows() int {
	rows := max(stageBytes/(r.stride()*doubleBytes), lanes)
	if histogramBytes+rows*r.stride()*doubleBytes+r.cornerBytes() > sharedBytes {
		return 0
	}
	return rows
}

func (r *records) cornerBytes() int { return 2 * len(r.tree.dimensions) * doubleBytes }

// tileBytes is the shared memory of Tile in tile.cuh.
func (r *records) tileBytes() int {
	if r.stageRows() == 0 {
		return 0
	}
	return r.stageRows()*r.stride()*doubleBytes + r.cornerBytes()
}

// stagePoints is the rows that the selection in float32 has room for, or 0 if it
// does not apply. It cannot pause, so they count against LaunchRows.
func (t *task) stagePoints() int {
	const perNeighbor, margin = 2, 384
	_, share := t.guess()
	euclidean := t.Manhattan == 0 && len(t.tree.dimensions) == len(t.Axes) && len(t.Axes) <= C.LEADING_AXES
	points := perNeighbor*t.selected + margin
	fits := histogramBytes+points*sizeOf[C.Point]()+t.cornerBytes() <= sharedBytes && (t.LaunchRows == 0 || points <= t.LaunchRows)
	if t.selected == 0 || share == 0 || !euclidean || !fits || t.queries.Exclude != nil {
		return 0
	}
	return points
}

// placingKernels deal the queries to slots. Only a sorted chunk needs more than the first.
var placingKernels = []kernel{
	{"place", "place_queries", eachTile, 0},
	{"place", "count_buckets", eachTile, 0},
	{"place", "sum_buckets", wholeChunk, 0},
	{"place", "place_sorted", eachTile, 0},
}
