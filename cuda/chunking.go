//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"sync"
	"time"

	"github.com/gclpr/gclpr/solver"
)

const (
	// chunkTime is the aim for a chunk's kernels: far above the cost of launching,
	// and short enough that streams and devices finish a batch together.
	chunkTime = 50 * time.Millisecond
	// chunkOperations is what a slow GPU does in that time. It sizes the first chunk.
	chunkOperations = 2e9
	largestChunk    = 1 << 20
	fastestGrowth   = 4
	// warpsToShare, for each multiprocessor, makes a launch's idle end a small part of it.
	warpsToShare = 64
	// indexedDimensions is the most for which the index is known to beat a scan.
	indexedDimensions = 4
)

type chunkingKey struct {
	device   *resident
	smoother solver.Smoother
	want     solver.Want
	needs    needs
	reach    int
}

// chunking is what has been learnt about one kind of task on one device: how many
// queries to take at once, and whether to search the index or scan.
type chunking struct {
	mutex sync.Mutex
	size  int // what time allows
	least int // fewer would leave the device idle, and end no sooner
	most  int // what memory and the length of a launch allow
	// leastShare is the smallest piece worth cutting only to give other streams work.
	leastShare int

	rows      int
	scan      bool
	comparing bool
	tried     bool       // the way that is not in use has had its trial
	seconds   [2]float64 // a query, by the index and by a scan; 0 until measured
}

func (t *task) chunkingOn(d *resident) *chunking {
	key := chunkingKey{d, t.smoother, t.want, t.needs, t.reach}
	known, ok := t.chunkings.Load(key)
	if !ok {
		known, _ = t.chunkings.LoadOrStore(key, t.firstChunking(d))
	}
	return known.(*chunking)
}

func (t *task) firstChunking(d *resident) *chunking {
	const passes = 2
	dims := len(t.tree.dimensions)
	p := &chunking{rows: t.Rows, least: d.gpu.Multiprocessors * t.queriesPerWarp, comparing: dims > indexedDimensions}
	p.leastShare = p.least * warpsToShare
	if !d.gpu.Watchdog {
		p.least *= warpsToFill
	}
	window := t.Rows
	if t.selected > 0 && !p.comparing {
		window = t.selected
	} else if t.selected > 0 {
		p.scan = t.Rows>>dims < t.selected // the index would open nearly every leaf
	}
	p.size = int(chunkOperations / (passes*float64(window)*float64(t.rowOperations) + float64(t.solveOperations)))
	queryBytes := doubleBytes*(2*t.stride()+2) + sizeOf[C.Neighborhood]() + sizeOf[C.Window]() + t.checkpointBytes + t.resultBytes
	p.most = min(max(d.chunkBytes/queryBytes, 1), t.mostPerLaunch(d.gpu), largestChunk)
	return p
}

// next returns the size of a chunk, which need not pass a fair share of its
// batch, and whether it should scan.
func (p *chunking) next(share int) (size int, scan bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	scan = p.scan
	if p.comparing && !p.tried && p.seconds[flag(p.scan)] > 0 {
		p.tried, scan = true, !scan
	}
	return min(max(min(p.size, max(share, p.leastShare)), p.least), p.most), scan
}

// shrink lowers the size after a chunk did not fit.
func (p *chunking) shrink(count int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.most = min(p.most, max(count/2, 1))
}

// learn takes in a finished chunk.
func (p *chunking) learn(count int, scanned bool, visited int64, elapsed time.Duration) {
	// An index that visits less than this share of the rows needs no rival.
	const clearWin = 0.25
	p.mutex.Lock()
	defer p.mutex.Unlock()
	seconds := max(elapsed, time.Microsecond).Seconds() / float64(count)
	if p.comparing {
		p.seconds[flag(scanned)] = seconds
		index, scan := p.seconds[0], p.seconds[1]
		switch {
		case !scanned && float64(visited) < clearWin*float64(count)*float64(p.rows):
			p.comparing, p.scan = false, false
		case index > 0 && scan > 0:
			p.comparing, p.scan = false, scan < index
		}
	}
	// A batch's short last chunk leaves the device idle, and says little.
	if scanned != p.scan || count < p.size/2 && elapsed < chunkTime {
		return
	}
	growth := fastestGrowth
	if p.comparing {
		growth = 1 // rivals must be timed at the same size
	}
	p.size = min(int(chunkTime.Seconds()/seconds), growth*max(count, p.size), largestChunk)
}
