package gclpr

import (
	"github.com/gclpr/gclpr/internal/dispatch"
	"github.com/gclpr/gclpr/solver"
)

// backend returns the back end for a job of about this many queries, which is
// 0 if that is not known.
func (o Options) backend(queries int64) (solver.Backend, error) {
	return dispatch.Choose(dispatch.Request{
		Backend: string(o.Backend), Devices: o.Devices, Threads: o.Threads, Notice: o.Notice, Expected: queries,
	})
}
