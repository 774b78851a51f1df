package cpu

import "math"

const (
	// sampleEvery and fewestSampled say when and how selection uses a sample.
	sampleEvery   = 16
	fewestSampled = 512
)

// selector finds each lane's k-th smallest square.
type selector struct{ scratch []vec }

// lower lowers a survey's high to the k-th smallest, if so many are finite.
// Among many squares, a sample shows which few can be it.
func (s *selector) lower(squares []vec, k int, r *ranks) {
	rank := splat(float64(k))
	if len(squares) >= fewestSampled {
		s.scratch = resized(s.scratch, len(squares))
		low, high := s.bracket(squares, k)
		var under vec
		var between ranks
		kept := s.scratch[:keepBetween(s.scratch, squares, &low, &high, &under)]
		survey(kept, &between)
		caught := true
		for lane, total := range r.upTo {
			rank[lane] = min(float64(k), total) - under[lane]
			caught = caught && (total == 0 || 1 <= rank[lane] && rank[lane] <= between.upTo[lane])
		}
		if caught {
			selectRank(kept, &rank, &between)
			r.high = between.high
			return
		}
		rank = splat(float64(k))
	}
	selectRank(squares, &rank, r)
}

// bracket returns values that are very likely on each side of the k-th.
func (s *selector) bracket(squares []vec, k int) (low, high vec) {
	const deviations = 3
	sample := s.scratch[:len(squares)/sampleEvery]
	for i := range sample {
		sample[i] = squares[i*sampleEvery]
	}
	share := min(1, float64(k)/float64(len(squares)))
	expected := share * float64(len(sample))
	margin := 1 + deviations*math.Sqrt(expected*(1-share))
	var all ranks
	survey(sample, &all)
	at := func(rank float64) vec {
		r := all
		ranks := splat(rank)
		selectRank(sample, &ranks, &r)
		return r.high
	}
	if rank := math.Floor(expected - margin); rank >= 1 {
		low = at(rank)
	}
	rank := math.Ceil(expected + margin)
	high = at(rank)
	for lane, finite := range all.upTo {
		if rank > finite {
			high[lane] = math.MaxFloat64
		}
	}
	return low, high
}
