package cpu

import "math"

// This file has the plain twins of the loops that form a window.

// measureGo sets each slot's squared distance along the columns, of which the
// first manhattan are summed before they are squared.
func measureGo(squares []vec, rows []int32, shared bool, scaledColumns []scaledColumn, manhattan int) {
	clear(squares)
	for a := range scaledColumns {
		column := scaledColumns[a].column
		origin := scaledColumns[a].origin.get()
		scale := scaledColumns[a].scale.get()
		for i := range squares {
			d := fetch(column, rows, shared, i).minus(origin).times(scale)
			if a >= manhattan {
				squares[i].set(squares[i].get().plus(d.times(d)))
				continue
			}
			sum := squares[i].get().plus(four{math.Abs(d.a), math.Abs(d.b), math.Abs(d.c), math.Abs(d.d)})
			if a == manhattan-1 {
				sum = sum.times(sum)
			}
			squares[i].set(sum)
		}
	}
}

// ranks is two values in each lane, and how many values are at or below the higher.
type ranks struct{ low, high, upTo vec }

// surveyGo finds the smallest value and the largest finite one, or 0.
func surveyGo(squares []vec, r *ranks) {
	for lane := range lanes {
		const infinite = 0x7ff << 52
		low := uint64(infinite)
		high := uint64(0)
		upTo := 0
		for i := range squares {
			raw := math.Float64bits(squares[i][lane])
			in := count(raw < infinite)
			low = min(low, raw)
			high = max(high, raw&-uint64(in))
			upTo = upTo + in
		}
		r.low[lane] = math.Float64frombits(low)
		r.high[lane] = math.Float64frombits(high)
		r.upTo[lane] = float64(upTo)
	}
}

// splitLane counts the values at or below a pivot, and returns the nearest on
// each side. It compares bits, which needs no branches.
func splitLane(squares []vec, lane int, pivot float64) (within, below, above float64) {
	limit := math.Float64bits(pivot)
	inside := 0
	largest := uint64(0)
	smallest := ^uint64(0)
	for i := range squares {
		raw := math.Float64bits(squares[i][uint(lane)%lanes])
		in := count(raw <= limit)
		inside += in
		largest, smallest = max(largest, raw&-uint64(in)), min(smallest, raw|-uint64(in))
	}
	return float64(inside), math.Float64frombits(largest), math.Float64frombits(smallest)
}

// selectRankGo lowers a survey's high to the value of a rank, if there are
// that many finite ones, by counting those below interpolated guesses.
func selectRankGo(squares []vec, rank *vec, r *ranks) {
	for lane, k := range rank {
		low, high, under, upTo := r.low[lane], r.high[lane], 0.0, r.upTo[lane]
		for try := 0; upTo > k && low < high; try++ {
			if under == k-1 {
				high = low
				break
			}
			guess := low + (high-low)*((k-under-1)/(upTo-under-1))
			if try > 4 && try%2 == 1 || !(guess < high) {
				guess = math.Float64frombits((math.Float64bits(low) + math.Float64bits(high)) / 2)
			}
			if within, below, above := splitLane(squares, lane, guess); within >= k {
				upTo, high = within, below
			} else {
				under, low = within, above
			}
		}
		r.high[lane] = high
	}
}

// keepBetweenGo copies the slots in which any lane is from low to high, with
// the other lanes made infinite. It counts those slots, and the values below low.
func keepBetweenGo(between, squares []vec, low, high, under *vec) (kept int) {
	var below [lanes]int
	for i := range squares {
		needed := 0
		for lane, square := range &squares[i] {
			inside := count(square >= low[lane]) & count(square <= high[lane])
			between[kept][lane] = [2]float64{math.Inf(1), square}[inside]
			below[lane] += count(square < low[lane])
			needed |= inside
		}
		kept += needed
	}
	for lane, number := range below {
		under[lane] = float64(number)
	}
	return kept
}

// keepSlotsGo moves the shared slots in which any lane is within its edge to
// the front, and returns their number.
func keepSlotsGo(squares []vec, keptRows, rows []int32, edge *vec) (kept int) {
	for i := range squares {
		s := squares[i]
		squares[kept], keptRows[kept] = s, rows[i]
		kept += count(s[0] <= edge[0]) | count(s[1] <= edge[1]) | count(s[2] <= edge[2]) | count(s[3] <= edge[3])
	}
	return kept
}
