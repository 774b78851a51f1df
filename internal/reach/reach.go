// Package reach finds the cells of a lattice that lie far from every observation.
package reach

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/gclpr/gclpr/cpu"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/internal/dataset"
	"github.com/gclpr/gclpr/internal/setting"
	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// block is the side of the squares of cells that are first judged whole.
const block = 16

// Finder measures on any two columns of a model's rows. It is safe for concurrent use.
type Finder struct {
	training *dataset.Training
	spec     config.Spec
	threads  int

	lock    sync.Mutex
	indexes map[[2]string]*index // by the names of two axes
}

// New returns a finder, which builds each index when it is first needed.
func New(t *dataset.Training, spec config.Spec, threads int) *Finder {
	return &Finder{training: t, spec: spec, threads: threads, indexes: map[[2]string]*index{}}
}

// Close frees the indexes.
func (f *Finder) Close() (err error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, index := range f.indexes {
		err = errors.Join(err, index.engine.Close())
	}
	return err
}

type index struct {
	engine solver.Engine
	space  kernels.Block
}

func (f *Finder) indexOn(x, y string) (_ *index, err error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if known, ok := f.indexes[[2]string{x, y}]; ok {
		return known, nil
	}
	values := f.training.Data.Numbers([]string{x, y})
	if values[0] == nil || values[1] == nil {
		return nil, setting.Errorf("a maximum distance needs both axes, %q and %q, to be inputs of the model", x, y)
	}
	built := &index{space: kernels.Euclidean(2)}
	if dataset.InDegrees(f.spec, x, y) {
		built.space = kernels.Geo{}
	}
	built.engine, err = cpu.Backend{Threads: f.threads}.Open(&solver.Problem{
		Targets: values[:1], Contexts: []solver.Context{{Space: built.space, Values: values, Scale: 1}},
	})
	if err != nil {
		return nil, err
	}
	f.indexes[[2]string{x, y}] = built
	return built, nil
}

func (r *index) nearest(ctx context.Context, xs, ys []float64, skip []bool) ([]float64, error) {
	batch := &solver.Batch{
		Len: len(xs) * len(ys), Width: len(xs), Skip: skip,
		Contexts: [][]solver.Column{{solver.AlongX(xs, len(ys)), solver.AlongY(ys, len(xs))}},
	}
	found, err := r.engine.Nearest(ctx, batch, 1)
	if err != nil {
		return nil, err
	}
	return found.Distances, nil
}

// Beyond marks the skipped cells and those past the lattice's MaxDistance. Only
// the blocks that straddle that distance are measured cell by cell.
func (f *Finder) Beyond(ctx context.Context, l dataset.Lattice, skip []bool) ([]bool, error) {
	if !(l.MaxDistance > 0) {
		return nil, setting.Errorf("the maximum distance is %g: it must be positive", l.MaxDistance)
	}
	r, err := f.indexOn(l.X, l.Y)
	if err != nil {
		return nil, err
	}
	limit, stretch := l.MaxDistance, 1.0
	if radius := r.space.SphereRadius(); radius > 0 {
		limit, stretch = 2*radius*math.Sin(min(limit/(2*radius), math.Pi/2)), radius*math.Pi/180
	}
	middleXs, halfWidths := blockMiddles(l.Xs)
	middleYs, halfHeights := blockMiddles(l.Ys)
	fromMiddle, err := r.nearest(ctx, middleXs, middleYs, nil)
	if err != nil {
		return nil, err
	}
	beyond := make([]bool, len(l.Xs)*len(l.Ys))
	copy(beyond, skip)
	settled := make([]bool, len(beyond))
	for y := range l.Ys {
		for x := range l.Xs {
			across, down := x/block, y/block
			cell := y*len(l.Xs) + x
			distance := fromMiddle[down*len(middleXs)+across]
			slack := stretch * (halfWidths[across] + halfHeights[down])
			beyond[cell] = beyond[cell] || distance-slack > limit
			settled[cell] = beyond[cell] || distance+slack <= limit
		}
	}
	distances, err := r.nearest(ctx, l.Xs, l.Ys, settled)
	for cell, distance := range distances {
		beyond[cell] = beyond[cell] || !settled[cell] && distance > limit
	}
	return beyond, err
}

func blockMiddles(values []float64) (middles, halfSizes []float64) {
	for chunk := range slices.Chunk(values, block) {
		low, high := slices.Min(chunk), slices.Max(chunk)
		middles, halfSizes = append(middles, (low+high)/2), append(halfSizes, (high-low)/2)
	}
	return middles, halfSizes
}
