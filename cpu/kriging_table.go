package cpu

import (
	"math/bits"
	"slices"
)

const (
	// tableWindows is how many windows' worth of rows a table holds. A larger one
	// is emptied less often, but each new row costs a pair with every row in it.
	tableWindows  = 2.5
	tableHashBits = 12
)

// correlationTable holds the correlations among the rows that were used last.
// Near queries share nearly all their rows, so few are new to it.
type correlationTable struct {
	rows []int32 // at each place
	// values has the correlation of places i and j at i·stride + j.
	values []float64
	stride int
	// places has, by a row's hash, the place where it may be.
	places *[1 << tableHashBits]uint16
	// Scratch.
	lacking       []int32
	scaledColumns []scaledColumn
	pairs         []vec
}

// placesOf lists the place of each row that a kriger uses, and adds those
// that the table lacks. If they might not fit, it is emptied first.
func (t *correlationTable) placesOf(k *kriger, places []int32) []int32 {
	t.reserve(int(tableWindows * float64(k.task.Neighbors)))
	if t.scaledColumns == nil {
		t.scaledColumns = slices.Clone(k.axes)
	}
	places = resized(places, len(k.used))
	t.lacking = resized(t.lacking, len(k.used))
	lacking, rows, known := t.lacking[:0], t.rows[:cap(t.rows)], len(t.rows)
	for first := 0; first < len(k.used); first += maskBits {
		marks := t.lookUp(places[first:], k.used[first:min(first+maskBits, len(k.used))])
		for ; marks != 0; marks &= marks - 1 {
			lacking = append(lacking, int32(first+bits.TrailingZeros64(marks)))
		}
	}
	if len(lacking) == 0 {
		return places
	}
	if known+len(lacking) > len(rows) {
		known, lacking = 0, lacking[:len(k.used)]
		for i := range lacking {
			lacking[i] = int32(i)
		}
	}
	for n, i := range lacking {
		row := k.used[i]
		places[i] = int32(known + n)
		*t.placeOf(row) = uint16(known + n)
		rows[known+n] = row
	}
	t.rows = rows[:known+len(lacking)]
	for first := known; first < len(t.rows); first += lanes {
		t.correlate(k, min(first, len(rows)-lanes))
	}
	return places
}

// lookUp sets the places of some rows, and marks those that the table lacks.
func (t *correlationTable) lookUp(places, some []int32) (marks uint64) {
	rows, known := t.rows[:cap(t.rows)], len(t.rows)
	places = places[:len(some)]
	for i, row := range slices.Backward(some) { // with no branch, which would mispredict
		place := int(*t.placeOf(row))
		places[i] = int32(place)
		marks = 2*marks + uint64(count(place >= known)|count(rows[place] != row))
	}
	return marks
}

func (t *correlationTable) reserve(rows int) {
	const lineRows = 8 // in a line of the cache
	if rows <= cap(t.rows) {
		return
	}
	// An odd number of lines spreads a column over the sets of the cache.
	t.stride = ((rows+lineRows-1)/lineRows | 1) * lineRows
	t.rows = make([]int32, 0, t.stride)
	t.values = resizedAligned(t.values, t.stride*t.stride)
	t.places = new([1 << tableHashBits]uint16)
}

// placeOf uses Fibonacci hashing. A collision only makes a row be added again.
func (t *correlationTable) placeOf(row int32) *uint16 {
	return &t.places[uint32(row)*0x9e3779b9>>(32-tableHashBits)]
}

// correlate fills in the pairs of four rows, a lane each, with each other and all before them.
func (t *correlationTable) correlate(k *kriger, first int) {
	rows := t.rows[:(first+2*lanes-1)&^(lanes-1)] // whole vecs
	last := rows[first:]
	for a := range t.scaledColumns {
		t.scaledColumns[a].origin.set(fetch(t.scaledColumns[a].column, last, false, 0))
	}
	t.pairs = resized(t.pairs, len(rows))
	measure(t.pairs, rows, true, t.scaledColumns, 0)
	for _, l := range k.separating {
		a, b, c, d := l.codes[last[0]], l.codes[last[1]], l.codes[last[2]], l.codes[last[3]]
		for i, row := range rows {
			code := l.codes[row]
			costs := fromBits(bitsIf(l.Rest, code != a), bitsIf(l.Rest, code != b), bitsIf(l.Rest, code != c), bitsIf(l.Rest, code != d))
			t.pairs[i].set(t.pairs[i].get().plus(costs))
		}
	}
	k.correlate(t.pairs, t.pairs)
	storeSymmetric(t.values, t.stride, first, t.pairs)
}
