package grid

import (
	"fmt"
	"strings"

	"github.com/gclpr/gclpr"
	"github.com/gclpr/gclpr/internal/gridfile"
	"github.com/gclpr/gclpr/internal/tilestore"
)

// A batch's tally counts cells by status, and then these.
const (
	statuses    = int(gclpr.Missing) + 1
	tallyMasked = statuses
	tallyBelow  = statuses + 1
)

// Summary counts a grid's cells, those of earlier runs included.
type Summary struct {
	ByStatus      [statuses]int64 // of the first target
	Masked        int64
	BelowObserved int64 // predictions below the smallest observed target
}

func (s *Summary) add(t tilestore.Tally) {
	for status := range s.ByStatus {
		s.ByStatus[status] += int64(t[status])
	}
	s.Masked += int64(t[tallyMasked])
	s.BelowObserved += int64(t[tallyBelow])
}

// Cells counts all the cells.
func (s Summary) Cells() int64 {
	cells := s.Masked
	for _, n := range s.ByStatus {
		cells += n
	}
	return cells
}

func (s Summary) String() string {
	var parts []string
	for status, n := range s.ByStatus {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, gclpr.Status(status)))
		}
	}
	if s.Masked > 0 {
		parts = append(parts, fmt.Sprintf("%d %s", s.Masked, gridfile.MaskedLabel))
	}
	text := fmt.Sprintf("%d cells", s.Cells())
	if s.Cells() == 1 {
		text = "1 cell"
	}
	if parts != nil {
		text += ": " + strings.Join(parts, ", ")
	}
	if s.BelowObserved > 0 {
		text += fmt.Sprintf("; %d predicted below the smallest observed target", s.BelowObserved)
	}
	return text
}

// summarise sums up the batches that a store holds, and counts their cells.
func summarise(store *tilestore.Store) (held Summary, cells int) {
	for batch, tally := range store.Tallies() {
		held.add(tally)
		cells += batch.Cells()
	}
	return held, cells
}

func statusNames() []string {
	names := make([]string, statuses)
	for status := range names {
		names[status] = gclpr.Status(status).String()
	}
	return names
}
