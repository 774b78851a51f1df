package cpu

import "math"

// lanes is the number of queries that are fitted side by side.
const lanes = 4

// vec holds one number for each query of a quad.
type vec [lanes]float64

func splat(value float64) vec { return vec{value, value, value, value} }

var (
	zeros = vec{}
	ones  = splat(1)
)

// slots lists a quad's rows: one a slot if they are shared, else one a lane.
type slots struct {
	rows   []int32
	shared bool
}

func (s slots) width() int { return lanes - (lanes-1)*count(s.shared) }

func (s slots) len() int {
	if s.shared {
		return len(s.rows)
	}
	return len(s.rows) / lanes
}

func (s slots) part(from, to int) slots {
	return slots{s.rows[from*s.width() : to*s.width()], s.shared}
}

func (s slots) row(slot, lane int) int32 {
	if s.shared {
		return s.rows[slot]
	}
	return s.rows[slot*lanes+lane]
}

// four is a vec that the compiler keeps in registers, for the plain twins.
type four struct{ a, b, c, d float64 }

func (v *vec) get() four  { return four{v[0], v[1], v[2], v[3]} }
func (v *vec) set(x four) { v[0], v[1], v[2], v[3] = x.a, x.b, x.c, x.d }

func (x four) plus(y four) four  { return four{x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d} }
func (x four) minus(y four) four { return four{x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d} }
func (x four) times(y four) four { return four{x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d} }
func (x four) over(y four) four  { return four{x.a / y.a, x.b / y.b, x.c / y.c, x.d / y.d} }

func (x four) cubed() four {
	return four{x.a * x.a * x.a, x.b * x.b * x.b, x.c * x.c * x.c, x.d * x.d * x.d}
}
func (x four) root() four {
	return four{math.Sqrt(x.a), math.Sqrt(x.b), math.Sqrt(x.c), math.Sqrt(x.d)}
}

// dot returns each lane's sum of products.
func dot(a, b []vec) (products vec) {
	var sum four
	for i := range a {
		sum = sum.plus(a[i].get().times(b[i].get()))
	}
	products.set(sum)
	return products
}

// fetch returns a column's values in one slot.
func fetch(column []float64, rows []int32, shared bool, slot int) four {
	if shared {
		value := column[rows[slot]]
		return four{value, value, value, value}
	}
	r := rows[slot*lanes:]
	return four{column[r[0]], column[r[1]], column[r[2]], column[r[3]]}
}
