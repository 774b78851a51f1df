package solver

import (
	"encoding/binary"
	"math"

	"github.com/gclpr/gclpr/kernels"
)

// Lookup gives each pair of a query's code and a row's code a cost, which may
// be infinite: a term of D² if it is joined, and −ln K if it is a factor.
type Lookup struct {
	Joined bool
	// Codes has each row's code, in [0, Count).
	Codes []int32
	Count int
	// Rest is the cost of the codes that a whole walk does not reach. It may
	// be lower than some costs on the walk.
	Rest float64
	// Single says that a walk reaches only its own start, at cost 0.
	Single bool

	context int
	source  Context
	space   kernels.Lookup
	encode  func(inputs []Column) []int32
}

func newLookup(index int, c Context) Lookup {
	return buildLookup(index, c, c.Space.(kernels.Lookup), func(inputs []Column) []int32 {
		values := inputs[0].All()
		codes := make([]int32, len(values))
		for i, value := range values {
			codes[i] = kernels.NoCode
			if Usable(value) {
				codes[i] = int32(value)
			}
		}
		return codes
	})
}

// newExactLookup lowers a block at scale 0: rows at one place share a code.
func newExactLookup(index int, c Context, block kernels.Block) Lookup {
	places := NewPlaces()
	places.Add(Coordinates(block, c.Values))
	return buildLookup(index, c, kernels.Levels(places.Count()), func(inputs []Column) []int32 {
		return places.Find(Coordinates(block, allValues(inputs)))
	})
}

func buildLookup(index int, c Context, space kernels.Lookup, encode func([]Column) []int32) Lookup {
	l := Lookup{
		Joined: !c.Factor, Codes: encode(Listed(c.Values)), Count: space.Codes(),
		context: index, source: c, space: space, encode: encode,
	}
	l.Rest = l.cost(space.Rest())
	l.Single = isCategory(space)
	for row, code := range l.Codes {
		if code == kernels.NoCode { // such rows share one further code, which no walk reaches
			l.Codes[row] = int32(space.Codes())
			l.Count = space.Codes() + 1
		}
	}
	return l
}

func (l *Lookup) cost(distance float64) float64 {
	u := kernels.Scaled(distance, l.source.Scale)
	if l.Joined {
		return u * u
	}
	multiplier, exponent := l.source.Kernel.Split(u)
	if multiplier == 1 {
		return exponent
	}
	return -math.Log(multiplier)
}

// Walker visits a look-up's codes, cheapest first. One goroutine uses it at a
// time, and it may hold memory in proportion to the number of codes.
type Walker struct {
	lookup *Lookup
	walker kernels.Walker
	live   bool
}

// NewWalker returns a walker for the look-up.
func (l *Lookup) NewWalker() *Walker { return &Walker{lookup: l, walker: l.space.NewWalker()} }

// Start begins a walk at a query's code.
func (w *Walker) Start(code int32) {
	w.live = code != kernels.NoCode
	if w.live {
		w.walker.Start(code)
	}
}

// Next returns the next code and its cost. When ok is false, every code that
// was not returned costs Rest. Until then, such a code costs either Rest or
// at least as much as the last one.
func (w *Walker) Next() (code int32, cost float64, ok bool) {
	if !w.live {
		return 0, 0, false
	}
	code, distance, ok := w.walker.Next()
	cost = w.lookup.cost(distance)
	// From here on, walking would tell nothing new.
	exhausted := math.IsInf(cost, 1) && math.IsInf(w.lookup.Rest, 1)
	w.live = ok && !exhausted
	return code, cost, w.live
}

// Places numbers the distinct points among columns of coordinates.
type Places struct {
	codes map[string]int32
}

// NewPlaces returns an empty set of places.
func NewPlaces() Places { return Places{map[string]int32{}} }

// Count returns the number of places.
func (p Places) Count() int { return len(p.codes) }

// Add returns each row's code, and gives new places new codes.
func (p Places) Add(columns [][]float64) []int32 { return p.number(columns, true) }

// Find returns each row's code, or kernels.NoCode.
func (p Places) Find(columns [][]float64) []int32 { return p.number(columns, false) }

func (p Places) number(columns [][]float64, add bool) []int32 {
	codes := make([]int32, len(columns[0]))
	var key []byte
	for row := range codes {
		key = key[:0]
		for _, column := range columns {
			value := column[row]
			if value == 0 {
				value = 0 // −0 is the same place
			}
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(value))
		}
		code, known := p.codes[string(key)]
		switch {
		case known:
		case add:
			code = int32(len(p.codes))
			p.codes[string(key)] = code
		default:
			code = kernels.NoCode
		}
		codes[row] = code
	}
	return codes
}
