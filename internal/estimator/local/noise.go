package local

import (
	"context"
	"sync"

	"github.com/gclpr/gclpr/internal/calibrate"
	"github.com/gclpr/gclpr/internal/config"
	"github.com/gclpr/gclpr/solver"
)

// noiseCache keeps the noise model from its first use on. Most fits never need
// one, and it costs two passes over every row.
type noiseCache struct {
	sync.Mutex
	model *calibrate.Windows
}

func (f *fit) noise(ctx context.Context, backend solver.Backend, part int, o config.Options) (*calibrate.Windows, error) {
	cache := &f.noises[part]
	cache.Lock()
	defer cache.Unlock()
	if cache.model != nil {
		return cache.model, nil
	}
	sites, err := calibrate.UnseenSites(f.training, f.spec, f.parts[part].Rows)
	if err != nil {
		return nil, err
	}
	cache.model, err = calibrate.NewWindows(ctx, backend, f.problem(part), f.settings[part].Smoother, sites, o)
	return cache.model, err
}
