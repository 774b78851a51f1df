package cpu

import (
	"math"

	"github.com/gclpr/gclpr/kernels"
	"github.com/gclpr/gclpr/solver"
)

// The right-hand sides that are factored along with the matrix.
const (
	correlationSide = iota
	targetSide
	spareSide // a tile has room for it
)

// kriger does simple kriging for a quad; see reference.krige for the definition.
type kriger struct {
	*quad
	task     *task
	jacobian [][]float64 // of the plan
	// separating are the categories that add to the distance between two members.
	separating      []*lookup
	separatingCosts []float64

	edgeSquare vec // h²
	// active marks the lanes whose results are being computed.
	active [lanes]bool
	// tied says that each lane's members count as one observation. The weights
	// are then their shares of it, and tiedInverse is one over its K.
	tied        bool
	tiedInverse vec

	// If the candidates are shared, the first common members are in every lane,
	// and used lists the candidates that are a member in any.
	common       int
	used         []int32
	sources      []int32 // after the common blocks, each member's place in used
	memberRows   []int32
	memberSquare []vec

	matrix []tile
	tables [kernels.Matern52 + 1]correlationTable
	pairs  tabledPairs
	// Scratch.
	partial, places            []int32
	points, correlations, side []vec
	falloffs, sums             []vec
}

func newKriger(q *quad) *kriger {
	k := &kriger{quad: q, jacobian: q.plan.Jacobian(), sums: make([]vec, len(q.targets))}
	for _, l := range q.joined {
		if l.Separates() {
			k.separating = append(k.separating, l)
			k.separatingCosts = append(k.separatingCosts, l.Rest)
		}
	}
	return k
}

// krige writes one smoother's results. It leaves the candidates as they are.
func (k *kriger) krige(t *task) {
	k.task = t
	var finiteRows vec
	k.nearest, k.edgeSquare, finiteRows = k.rank(t.Neighbors + 1)

	// Each lane goes to one of two passes. No square is within an edge of −1.
	usual, tied := splat(-1), splat(-1)
	for lane, query := range k.queries {
		t.out.Status[query] = solver.Empty
		switch square := k.edgeSquare[lane]; {
		case finiteRows[lane] <= float64(t.Neighbors):
			k.edgeSquare[lane] = math.Inf(1)
			usual[lane] = math.MaxFloat64
		case k.nearest[lane] >= square*innerEdge:
			tied[lane] = finite(square * outerEdge)
		default:
			usual[lane] = square * innerEdge
		}
	}
	if tied != splat(-1) {
		k.edge = tied
		k.krigeTied()
	}
	if usual != splat(-1) {
		k.edge = usual
		k.krigeUsual()
	}
}

func (k *kriger) krigeUsual() {
	k.tied = false
	if k.candidates.shared {
		k.takeShared()
	} else {
		k.takeSeparate()
	}
	if !k.weighMembers() {
		return
	}
	blocks := len(k.distances) / tileSide
	k.matrix = resizedAligned(k.matrix, firstTile(blocks+1))
	k.correlateMembers(blocks)
	k.setNuggets()
	sides := k.matrix[firstTile(blocks):]
	k.setSides(vecsOf(sides[:blocks]))
	sides[blocks] = tile{}
	widestCholesky(k.matrix, blocks, &k.pairs)
	k.reportFactored(vecsOf(sides[:blocks]), &sides[blocks][correlationSide])
}

// krigeTied takes the rows at the nearest distance as one observation, their
// weighted mean, whose weight is the total of theirs.
func (k *kriger) krigeTied() {
	k.tied = true
	k.members, k.distances = k.candidates, k.squares
	if !k.weighMembers() {
		return
	}
	weights := k.window.weights
	for i := range weights {
		for lane, weight := range weights[i] {
			if !(weight > solver.NegligibleWeight) {
				weights[i][lane] = 0
			}
		}
	}
	if k.merger != nil {
		k.merger.weighAll()
	}
	for lane := range lanes {
		total := 0.0
		for i := range weights {
			total += weights[i][lane]
		}
		for i := range weights {
			weights[i][lane] /= total
		}
		k.tiedInverse[lane] = 1 / (1 + k.task.RowNugget(total))
	}
	k.reportTied()
}

// weighMembers finds the members' weights and their correlations with the query.
// It reports whether any lane has a member that counts.
func (k *kriger) weighMembers() (found bool) {
	largest := k.weighAbsolutely()
	for lane, weight := range largest {
		k.active[lane] = weight > solver.NegligibleWeight
		if k.active[lane] {
			k.task.out.Status[k.queries[lane]] = solver.OK
			found = true
		}
	}
	k.correlations = resized(k.correlations, len(k.distances))
	k.correlate(k.correlations, k.distances)
	return found
}

func (k *kriger) correlate(values, squares []vec) {
	widestCorrelate(values, squares, int(k.task.Correlation), k.task.Correlation.Rate())
}

// correlateMembers fills the matrix with the members' correlations with each other,
// but for those that the factorisation reads from a table.
func (k *kriger) correlateMembers(blocks int) {
	// A table takes each pair once for all lanes, so it pays while they have
	// no more than twice a lane's rows between them.
	if k.candidates.shared && len(k.used) <= 2*k.task.Neighbors {
		table := &k.tables[k.task.Correlation]
		k.partial = table.placesOf(k, k.partial)
		k.places = resized(k.places, len(k.sources))
		whole, places, placeOf := k.common-k.common%tileSide, k.places, k.partial
		for n, place := range placeOf[:whole] {
			places[n*lanes] = place
		}
		for i, source := range k.sources[whole*lanes:] {
			places[whole*lanes+i] = placeOf[source]
		}
		k.pairs = tabledPairs{values: table.values, stride: table.stride, places: places, common: k.common / tileSide}
		copyOtherPairs(k.matrix, &k.pairs)
		return
	}
	k.pairs.common = 0
	size := blocks * tileSide
	k.points = resized(k.points, (len(k.axes)+len(k.separating))*size)
	gatherScaled(k.points, k.members.rows, false, k.axes)
	for c, l := range k.separating {
		codes := k.points[(len(k.axes)+c)*size:]
		for i, row := range k.members.rows {
			codes[uint(i)/lanes][uint(i)%lanes] = float64(l.codes[row])
		}
	}
	pairSquares(k.matrix, blocks, k.points, len(k.axes), k.separatingCosts)
	pairs := vecsOf(k.matrix[:firstTile(blocks)])
	k.correlate(pairs, pairs)
}

func (k *kriger) setNuggets() {
	t := nuggetTaper{nugget: splat(k.task.RowNugget(1)), nearest: k.nearest}
	atEdge := [1]vec{k.edgeSquare}
	k.correlate(atEdge[:], atEdge[:])
	for lane, square := range k.edgeSquare {
		t.unexplained[lane] = 1 - atEdge[0][lane]
		t.inverseRange[lane] = finite(1 / (square - k.nearest[lane]))
	}
	setDiagonal(k.matrix, k.distances, k.window.weights, &t)
}

// setSides writes the right-hand sides, tileSide vecs a member.
func (k *kriger) setSides(sides []vec) {
	for i := range k.correlations {
		sides[i*tileSide+correlationSide] = k.correlations[i]
	}
	target, common := []scaledColumn{{column: k.targets[0]}}, k.pairs.common*tileSide
	gather(sides[targetSide:], tileSide, k.used[:common], true, target)
	if common < len(k.correlations) {
		gather(sides[common*tileSide+targetSide:], tileSide, k.members.rows[common*lanes:], false, target)
	}
}

// solve replaces x, which has a vec a member, by K⁻¹x.
func (k *kriger) solve(x []vec) {
	if !k.tied {
		solveLower(k.matrix, x)
		solveUpper(k.matrix, x)
		return
	}
	mean := dot(k.window.weights, x)
	scale := mean.get().times(k.tiedInverse.get())
	for i := range x {
		x[i].set(k.window.weights[i].get().times(scale))
	}
}
