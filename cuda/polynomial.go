//go:build cuda

package cuda

// #include "job.h"
import "C"

import (
	"fmt"

	"github.com/gclpr/gclpr/solver"
)

const (
	// mostThreadTerms is the most whose Gram matrix fits in a thread's registers.
	mostThreadTerms = 10
	// mostPlaneDegree is the highest that has a kernel for a plane.
	mostPlaneDegree = 2
)

// polynomial is the method of the local polynomial.
type polynomial struct{ planes }

func (p polynomial) terms() int { return solver.Terms(p.Features, p.smoother.Degree) }

// workspaceBytes is what Warp in fit_warp.cu needs.
func (p polynomial) workspaceBytes() int {
	terms := p.terms()
	return (terms*(terms+1)/2 + 3*terms + (terms+1)*C.TERM_STRIDE) * doubleBytes
}

func (p polynomial) needs() needs {
	terms := p.terms()
	n := needs{
		selected:        min(p.smoother.Neighbors, p.Rows),
		rowOperations:   p.searchOperations() + terms*(terms+5)/2, // its terms, and its share of the matrix and vector
		queriesPerWarp:  lanes,
		checkpointBytes: max(C.SEARCH_CHECKPOINT_BYTES, C.FIT_CHECKPOINT_BYTES+(terms*(terms+1)/2+terms)*doubleBytes),
		resultBytes:     p.count() * doubleBytes,
	}
	if terms > mostThreadTerms {
		n.queriesPerWarp = 1
		n.checkpointBytes = lanes*C.FIT_CHECKPOINT_BYTES + p.workspaceBytes()
	}
	return n
}

func (p polynomial) kernels() []kernel {
	return append(p.selectionKernels(), p.forShape("window", p.tileBytes()), p.fitKernel())
}

func (p polynomial) fitKernel() kernel {
	module := fmt.Sprintf("fit_%d_%d", p.Features, p.smoother.Degree)
	if p.terms() == 1 {
		module = "fit_0_0"
	}
	switch {
	case p.terms() <= mostThreadTerms && p.smoother.Degree <= mostPlaneDegree:
		return p.forShape(module, p.tileBytes())
	case p.terms() <= mostThreadTerms:
		return named(module, eachTile, p.tileBytes())
	case p.workspaceBytes() <= sharedBytes:
		return named("fit_warp", eachQuery, p.workspaceBytes())
	}
	return named("fit_warp", eachQuery, 0)
}

func (p polynomial) describe(job *C.Job) {
	p.planes.describe(job)
	s := p.smoother
	job.kernel = C.int32_t(s.Kernel)
	job.bandwidth = C.double(s.Bandwidth)
	job.ridge = C.double(s.Ridge)
	job.guard = C.double(s.Guard)
	job.term_count = C.int32_t(p.terms())
	job.shared_workspace = flag(p.workspaceBytes() <= sharedBytes)
}

func (p polynomial) layOut(c *chunk, s *stream) {
	p.planes.layOut(c, s)
	c.job.terms = put(&s.input, p.termTable())
	c.job.density_widths = put(&s.input, p.queries.DensityWidths)
	c.job.windows = reserve[C.Window](&s.scratch, int(c.job.slots))
}

func (p polynomial) termTable() []C.Term {
	basis := solver.NewBasis(p.Features, p.smoother.Degree)
	table := make([]C.Term, len(basis))
	for t := 1; t < len(basis); t++ {
		table[t] = C.Term{
			derivative_factor: C.double(basis.DerivativeFactor(t, p.Units)),
			parent:            C.int32_t(basis[t].Parent), feature: C.int32_t(basis[t].Feature),
		}
	}
	return table
}
