// Package cpu holds two back ends that need no cgo: the plain reference, and
// the tuned engine, which works in two stages.
//
// The search finds candidates: every row of a query's window, and perhaps a few
// more. It works in float32, and widens each bound by its own worst rounding error.
// The fit forms the window from those candidates and solves it, in float64 from the
// original numbers. It takes a quad of four queries at a time, one in each lane of
// a vector. So a guess in the search can cost time, but never changes a window.
//
// # Index
//
// Open builds a k-d tree with no pointers: leaves of 16 rows, and nodes of 8
// children whose boxes are tested in one vector. It copies the columns in the
// tree's order, so a window's rows lie close in memory. With a joined category or
// graph, a second tree holds the rows in order of code; if windows draw on both
// trees and there are at most 8 columns, they are stored in both orders. On Linux,
// large arrays ask for huge pages. With keeps the trees and columns, and copies only
// the new targets, weights and groups.
//
// # Search
//
// A batch is cut into runs of near queries: tiles in Z order for a lattice, and
// otherwise queries sorted by the leaf that they fall in. A worker takes one run at
// a time, and checks for cancellation after each quad. Concurrent calls share the
// engine's workers and their scratch memory.
//
//   - A single query starts from the last query's radius, and starts again without
//     it if that finds too few rows.
//   - Queries much closer together than their windows are wide share one search, up
//     to 1,024 of them. Its list is filtered for each quarter of the group, down to a
//     quad, by a bound (region.go) that stays tight far from a cluster. This needs
//     the Euclidean or Mahalanobis metric, equal joined codes and no group left out.
//   - With many axes, where a sample of searches each reads over a sixth of the rows,
//     every row is measured once for all four queries of a quad.
//   - If windows hold over a fifth of the rows, every row is a candidate.
//   - A Gaussian or exponential kernel that is not cut off stops where weights fall
//     to 1e-16 of the largest.
//   - A joined category searches the query's own level, then all others if they are
//     within reach.
//   - A joined graph or table of up to 1,500 codes keeps each start's whole walk. It
//     visits codes nearest first, or the spatial tree if a window spans many codes.
//   - A larger graph walks outward in shells (Δ-stepping), only as far as the window.
//     Near nodes have near numbers.
//   - Nodes whose rows are all left out are passed over, so a held-out square costs
//     about its outline.
//   - Several smoothers search once, for the widest. Those that differ only in ridge
//     or guard also share their moments.
//
// # Fit
//
// The bandwidth is the k-th smallest distance, found by counting the rows below
// interpolated guesses; among many rows, a sample narrows the range first. Only the
// Gram matrix's distinct moments are summed, centred on the query: in registers for
// two features at degree 1 or 2, and otherwise through a design held in the
// first-level cache. Cholesky runs across the lanes, and the rank rule masks a term
// out of one lane. One target is a further row of the factorisation. For several,
// the equivalent weights are formed once, and each target is one dot product.
//
// # Kriging
//
// Each lane lists only its own members, since the cost grows as k³, and those of all
// four lanes come first. A quad with shared candidates copies its correlations from
// a table of the rows used last, about 2.5·k of them, and computes only new rows' pairs.
// Cholesky runs across the lanes, in 3 × 3 tiles held in registers. The correlations
// with the query and one target are factored along with it. Several targets, slopes
// and the outputs that describe the weights take triangular solves.
//
// # Ties
//
// A site is the rows that have the same inputs. They enter a window together, so with
// a category as the only input a window is a whole class. If a sample shows that the
// usual site has over twice a window's rows, the engine searches an index of sites,
// and fits each as one row with its sums of weights and moments. Running sums from
// both ends of a site give those with any rows left out, so leave-one-out takes
// linear time too. A query is solved row by row if only some of a site's rows have a
// negligible weight.
//
// # Assembly
//
// The module in asmgen generates the inner loops with avo, and translates them to
// NEON. Each has a plain twin, in scan.go or a lanes_*.go file, which defines what it
// does. To add a loop, write nameGo there, register its generator with
// function("name", ...), and call name.
//
//	go generate ./cpu                          # rewrites every .s file, and the declarations
//	go test ./cpu                              # the conformance suite, on the assembly and the twins
//	GCLPR_SEEDS=500 go test ./cpu              # more random cases, some of 150,000 rows
//	go test -run '^$' -bench Solve ./cpu       # processor time a query, for each workload
//	go test -run '^$' -bench Peak -cpu 1 ./cpu # one core's FMA peak, and the share reached
package cpu
