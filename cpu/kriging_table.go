package cpu

import "unsafe"

const (
	// tableWindows is how many windows' worth of rows a table holds. A larger one
	// is emptied less often, but each new row costs a pair with every row in it.
	tableWindows  = 3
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
	rulers []ruler
}

// placesOf appends the place of each row that a kriger uses, and adds those
// that the table lacks. If they might not fit, it is emptied first.
func (t *correlationTable) placesOf(k *kriger, places []int32) []int32 {
	t.reserve(tableWindows * k.task.Neighbors)
	lacking := 0
	for _, row := range k.used {
		place := int(*t.placeOf(row))
		if place >= len(t.rows) || t.rows[place] != row {
			place = -1
			lacking++
		}
		places = append(places, int32(place))
	}
	emptied := len(t.rows)+lacking > cap(t.rows)
	if emptied {
		t.rows = t.rows[:0]
	}
	for i, row := range k.used {
		if emptied || places[i] < 0 {
			places[i] = int32(len(t.rows))
			t.add(k, row)
		}
	}
	return places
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

// add correlates a row with all the others, which fill the lanes four at a time.
func (t *correlationTable) add(k *kriger, row int32) {
	place := len(t.rows)
	*t.placeOf(row) = uint16(place)
	t.rows = append(t.rows, row)

	t.rulers = append(t.rulers[:0], k.axes...)
	for a := range t.rulers {
		t.rulers[a].origin = splat(t.rulers[a].column[row])
	}
	values := t.values[place*t.stride:][:t.stride]
	squares := unsafe.Slice((*vec)(values), place/lanes+1)
	measure(squares, t.rows[:len(squares)*lanes], false, t.rulers, 0)
	for _, l := range k.separating {
		costs, code := [2]float64{0, l.Rest}, l.codes[row]
		for i, other := range t.rows {
			values[i] += costs[count(l.codes[other] != code)]
		}
	}
	k.correlate(squares, squares)
	column, stride := t.values[place:], t.stride
	for i, value := range values[:place] {
		column[i*stride] = value
	}
}
