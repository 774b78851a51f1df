package main

import (
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// planeMoments lists the sums of a fit on x and y with target t, at degrees 1
// and 2, in the order of the engine's layout.
var planeMoments = [][]string{
	strings.Fields("w wx wy wt wxx wxy wtx wyy wty"),
	strings.Fields("w wx wy wxx wxy wyy wt wxxx wxxy wxyy wtx wyyy wty wxxxx wxxxy wxxyy wtxx wxyyy wtxy wyyyy wtyy"),
}

// planePasses divides them into loops whose sums fit in the registers. A sum
// is of one value or of a product of two, and a value extends a shorter one.
var planePasses = [][]string{
	{"w wx wy wx·x wx·y wy·y wt wt·x wt·y"},
	{
		"w wx wxx wxx·x wxx·y wx·y wy wyy wyy·x wyy·y",
		"wt wt·x wt·y wt·xx wt·xy wt·yy wxx·xx wxx·xy wxx·yy wyy·xy wyy·yy",
	},
}

func sumPlane() {
	choose(number("degree"), 1, len(planePasses), func(degree int) {
		eachRowMode(func(reader rowReader) {
			for _, pass := range planePasses[degree-1] {
				planePass(rowReader{clone(reader.pointer), reader.shared}, strings.Fields(pass), planeMoments[degree-1])
			}
		})
	})
}

func planePass(reader rowReader, recipes, moments []string) {
	weights := base("weights")
	sums := several(len(recipes), zero)
	scaledColumn := base("scaledColumns")
	scaledColumns, columns := map[string]integer{}, map[string]integer{}
	for _, name := range []string{"x", "y", "t"} {
		scaledColumns[name] = scaledColumn
		columns[name] = clone(field(scaledColumn, "scaledColumn_column"))
		scaledColumn = address(field(scaledColumn, "scaledColumn__size"))
	}
	eachVec(length("weights"), 2, []integer{weights}, func(offset, _ int) {
		rows, known := reader.next(1)[0], map[string]vector{}
		var value func(name string) vector
		value = func(name string) vector {
			switch last := len(name) - 1; {
			case known[name] != nil:
			case name == "t":
				known[name] = fetch(columns[name], rows)
			case last == 0:
				known[name] = apply(VSUBPD, fetch(columns[name], rows), field(scaledColumns[name], "scaledColumn_origin"))
			case name[0] == 'w' && known[name[:last]] == nil:
				known[name] = apply(VMULPD, value(name[1:]), at(weights, offset))
			default:
				known[name] = apply(VMULPD, value(name[:last]), value(name[last:]))
			}
			return known[name]
		}
		for i, recipe := range recipes {
			if left, right, isProduct := strings.Cut(recipe, "·"); isProduct {
				VFMADD231PD(value(left), value(right), sums[i])
			} else if recipe == "w" {
				VADDPD(at(weights, offset), sums[i], sums[i])
			} else {
				VADDPD(value(recipe), sums[i], sums[i])
			}
		}
	})
	first := base("moments")
	for i, recipe := range recipes {
		letters := strings.Split(strings.ReplaceAll(recipe[1:], "·", ""), "")
		slices.Sort(letters)
		var moment Op = at(first, vectorBytes*slices.Index(moments, "w"+strings.Join(letters, "")))
		VMOVUPD(apply(VADDPD, sums[i], moment), moment)
	}
}
