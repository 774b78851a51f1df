package cpu

// This file has the plain twin of the loop that sums a plane's moments.

// planeRow is a row's offsets from the query, its weight, and that times its target.
type planeRow struct{ x, y, w, wt float64 }

// planePlaces has, for degrees 1 and 2, where the layout keeps each of the sums
// of lowMoments and then highMoments.
var planePlaces = [...][]int{
	1: {0, 1, 2, 4, 5, 7, 3, 6, 8},
	2: {0, 1, 2, 3, 4, 5, 6, 10, 12, 7, 8, 13, 14, 15, 16, 9, 11, 17, 19, 18, 20},
}

// sumPlaneGo adds the moments of two features and a target, in the order of
// their layout at degree 1 or 2. Only the features have an origin. It makes
// several passes over a few rows, so that each pass's sums stay in registers.
func sumPlaneGo(moments, weights []vec, rows []int32, shared bool, scaledColumns []scaledColumn, degree int) {
	const chunk = 128
	var staged [chunk]planeRow
	var sums [21]float64
	all := slots{rows, shared}
	for from := 0; from < len(weights); from += chunk {
		to := min(from+chunk, len(weights))
		for lane := range uint(lanes) {
			part := staged[:stagePlane(staged[:], weights[from:to], all.part(from, to), scaledColumns, lane)]
			lowMoments(&sums, part)
			if degree == 2 {
				highMoments(&sums, part)
			}
			for i, place := range planePlaces[degree] {
				moments[place][lane] += sums[i]
			}
		}
	}
}

// stagePlane lists one lane's rows that have a weight, and returns their number.
func stagePlane(staged []planeRow, weights []vec, members slots, scaledColumns []scaledColumn, lane uint) (kept int) {
	xs, x0, y0 := scaledColumns[0].column, scaledColumns[0].origin[lane], scaledColumns[1].origin[lane]
	ys := scaledColumns[1].column[:len(xs)]
	ts := scaledColumns[2].column[:len(xs)]
	width := uint(members.width())
	at := lane % width
	for slot := range weights {
		row, w := members.rows[at], weights[slot][lane]
		staged[kept] = planeRow{xs[row] - x0, ys[row] - y0, w, w * ts[row]}
		kept, at = kept+count(w > 0), at+width
	}
	return kept
}

func lowMoments(sums *[21]float64, rows []planeRow) {
	var s, x, y, xx, xy, yy, t, tx, ty float64
	for i := range rows {
		r := &rows[i]
		wx, wy := r.w*r.x, r.w*r.y
		s, x, y, xx, xy, yy = s+r.w, x+wx, y+wy, xx+wx*r.x, xy+wx*r.y, yy+wy*r.y
	}
	for i := range rows {
		r := &rows[i]
		t, tx, ty = t+r.wt, tx+r.wt*r.x, ty+r.wt*r.y
	}
	*(*[9]float64)(sums[:]) = [...]float64{s, x, y, xx, xy, yy, t, tx, ty}
}

func highMoments(sums *[21]float64, rows []planeRow) {
	var xxx, xxy, xxxx, xxxy, xxyy, txx float64
	for i := range rows {
		r := &rows[i]
		xx := r.x * r.x
		wxxx, wxxy := r.w*xx*r.x, r.w*xx*r.y
		xxx, xxy, xxxx, xxxy, xxyy, txx = xxx+wxxx, xxy+wxxy, xxxx+wxxx*r.x, xxxy+wxxx*r.y, xxyy+wxxy*r.y, txx+r.wt*xx
	}
	*(*[6]float64)(sums[9:]) = [...]float64{xxx, xxy, xxxx, xxxy, xxyy, txx}
	var xyy, yyy, xyyy, yyyy, txy, tyy float64
	for i := range rows {
		r := &rows[i]
		wyy, wty := r.w*r.y*r.y, r.wt*r.y
		wyyy := wyy * r.y
		xyy, yyy, xyyy, yyyy, txy, tyy = xyy+wyy*r.x, yyy+wyyy, xyyy+wyyy*r.x, yyyy+wyyy*r.y, txy+wty*r.x, tyy+wty*r.y
	}
	*(*[6]float64)(sums[15:]) = [...]float64{xyy, yyy, xyyy, yyyy, txy, tyy}
}
