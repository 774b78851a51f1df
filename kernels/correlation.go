package kernels

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Correlation is a correlation function ρ(D) of a scaled distance, for kriging.
type Correlation int

// The Matérn correlations of smoothness ν = 1/2, 3/2 and 5/2. The zero value
// is none of them.
const (
	Matern12 Correlation = iota + 1
	Matern32
	Matern52
)

var correlationNames = []string{"none", "exponential", "matern32", "matern52"}

// Correlations lists every correlation function, roughest first.
func Correlations() []Correlation { return []Correlation{Matern12, Matern32, Matern52} }

// ParseCorrelation finds a correlation function by its name, in any letter case.
func ParseCorrelation(name string) (Correlation, error) {
	i := slices.Index(correlationNames, strings.ToLower(name))
	if i < int(Matern12) {
		return 0, fmt.Errorf("unknown correlation %q: choose one of %s", name, strings.Join(correlationNames[Matern12:], ", "))
	}
	return Correlation(i), nil
}

func (c Correlation) String() string { return correlationNames[c] }

// Rate returns √(2ν), by which the distance is multiplied.
func (c Correlation) Rate() float64 { return math.Sqrt(float64(2*c - 1)) }

// Value returns ρ(D). With x = √(2ν)·D (Rasmussen and Williams 2006, section 4.2),
//
//	ν = 1/2: exp(−x)    ν = 3/2: (1 + x)·exp(−x)    ν = 5/2: (1 + x + x²/3)·exp(−x)
func (c Correlation) Value(distance float64) float64 {
	x := c.Rate() * distance
	decay := math.Exp(-x)
	switch {
	case c == Matern12 || decay == 0:
		return decay
	case c == Matern32:
		return (1 + x) * decay
	}
	return (1 + x + x*x/3) * decay
}

// Falloff returns −ρ′(D)/D, which turns an offset from the query into the slope
// of ρ along it. The exponential has a cusp at D = 0, where this is 0.
//
//	ν = 1/2: exp(−x)/D    ν = 3/2: 3·exp(−x)    ν = 5/2: 5/3·(1 + x)·exp(−x)
func (c Correlation) Falloff(distance float64) float64 {
	x := c.Rate() * distance
	decay := math.Exp(-x)
	switch {
	case decay == 0, c == Matern12 && distance == 0:
		return 0
	case c == Matern12:
		return decay / distance
	case c == Matern32:
		return 3 * decay
	}
	return 5 * (1 + x) * decay / 3
}
