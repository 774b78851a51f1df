package cpu

import (
	"math"
	"math/bits"
	"slices"
)

// count is 1 for true. It compiles without a branch.
func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func abs32(value float32) float32 { return math.Float32frombits(math.Float32bits(value) &^ (1 << 31)) }

// sortable returns an integer that sorts as the value does.
func sortable(value float32) uint32 {
	raw := math.Float32bits(value)
	return raw ^ (uint32(int32(raw)>>31) | 1<<31)
}

// selectKey moves the key of the given rank to that place, with the smaller
// keys before it. The keys must be distinct.
func selectKey(keys []uint64, rank int) {
	for tries := 4 * bits.Len(uint(len(keys))); len(keys) > 1; tries-- {
		if tries == 0 {
			slices.Sort(keys)
			return
		}
		last := len(keys) - 1
		chosen := choosePivot(keys, rank)
		pivot := keys[chosen]
		keys[chosen] = keys[last]
		smaller := 0
		for i, key := range keys[:last] {
			keys[i], keys[smaller] = keys[smaller], key
			smaller += count(key < pivot)
		}
		keys[last], keys[smaller] = keys[smaller], pivot
		switch {
		case rank == smaller:
			return
		case rank < smaller:
			keys = keys[:smaller]
		default:
			keys, rank = keys[smaller+1:], rank-smaller-1
		}
	}
}

// choosePivot returns the place of a key that is likely to be near the rank.
func choosePivot(keys []uint64, rank int) int {
	const smallestSampled = 256
	if len(keys) < smallestSampled {
		a, b, c := keys[0], keys[len(keys)/2], keys[len(keys)-1]
		median := max(min(a, b), min(max(a, b), c))
		return max(count(median == b)*(len(keys)/2), count(median == c)*(len(keys)-1))
	}
	size := int(math.Sqrt(float64(len(keys))))
	step := len(keys) / size
	for i := range size {
		keys[i], keys[i*step] = keys[i*step], keys[i]
	}
	// Leaning to the middle leaves the rank in the shorter part.
	chosen := rank * size / len(keys)
	chosen += 2 * (count(chosen < size/3) - count(chosen > 2*size/3))
	selectKey(keys[:size], chosen)
	return chosen
}

// cutoff returns one of the values such that at least k of them, and unless
// they tie not many more, are at or below it. The values must be finite and
// not negative, with room for padding after them.
func cutoff(values []float32, k int) float32 {
	under := 0
	upTo := len(values) // how many are below low, and at or below high
	values = padded(values)
	low, high := extent(values)
	spare := k/16 + 1
	for try := 0; upTo > k+spare && low < high; try++ {
		guess := low + (high-low)*(float32(k+spare/2-under)-0.5)/float32(upTo-under-1)
		if try > 2 && try%2 == 1 || !(guess < high) { // interpolation crawls on skewed values
			guess = math.Float32frombits((math.Float32bits(low) + math.Float32bits(high)) / 2)
		}
		if within, below, above := partition(values, guess); within >= k {
			upTo, high = within, below
		} else {
			under, low = within, above
		}
	}
	return high
}

// padded extends values to a whole number of vectors with NaN.
func padded(values []float32) []float32 {
	length := len(values)
	*(*[vectorRows]float32)(values[length : length+vectorRows]) = padding
	return values[:(length+vectorRows-1)&^(vectorRows-1)]
}

var padding = [vectorRows]float32{nan32, nan32, nan32, nan32, nan32, nan32, nan32, nan32}
