package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// This file reads kriging's matrix from the parameter "pairs", a *tabledPairs.

const (
	slotPlaceBytes  = 16
	blockPlaceBytes = tileSide * slotPlaceBytes
)

func pairsField(name string) Mem { return field(number("pairs"), "tabledPairs_"+name) }

// blockPlaces turns a block's number into the address of its places.
func blockPlaces(block integer) integer {
	IMUL3Q(U8(blockPlaceBytes), block, block)
	ADDQ(clone(pairsField("places")), block)
	return block
}

func commonPlacesEnd() integer { return blockPlaces(clone(pairsField("common"))) }

func placesEnd() integer {
	return address(indexed(clone(pairsField("places")), clone(pairsField("places").Offset(sliceLength)), 4))
}

func place(block integer, slot, lane int) integer {
	r := GP64()
	MOVL(at(block, slot*slotPlaceBytes+4*lane), r.As32())
	return r
}

func tableRow(block integer, slot, lane int) integer {
	r := place(block, slot, lane)
	IMULQ(clone(pairsField("stride")), r)
	LEAQ(indexed(clone(pairsField("values")), r, 8), r)
	return r
}

// fetchTile reads the tile of a block in a common block's column, with 1 lane of places or 4.
func fetchTile(columns []integer, block integer, lanes int) [][]vector {
	values := make([][]vector, tileSide)
	for r := range tileSide {
		for lane := range lanes {
			row := place(block, r, lane)
			for c, column := range columns {
				value := fetch(column, []integer{row})
				if lane == 0 {
					values[c] = append(values[c], value)
				} else {
					VBLENDPD(U8(1<<lane), value, values[c][r], values[c][r])
				}
			}
		}
	}
	return values
}

// eachLeftTile reads the tiles under a common block's diagonal, from the top down.
func eachLeftTile(column integer, use func(values [][]vector)) {
	columns := []integer{tableRow(column, 0, 0), tableRow(column, 1, 0), tableRow(column, 2, 0)}
	block := address(at(column, blockPlaceBytes))
	until := func(end integer, lanes int) {
		while(block, end, func() {
			use(fetchTile(columns, block, lanes))
			advance(blockPlaceBytes, block)
		})
	}
	until(commonPlacesEnd(), 1)
	until(placesEnd(), 4)
}

// diagonal is a tile on the matrix's diagonal, with its block's places.
type diagonal struct {
	tile, places integer
	below        integer // the bytes to the tile under it
}

func firstDiagonal() diagonal {
	return diagonal{tile: base("matrix"), places: clone(pairsField("places")), below: clone(U32(tileBytes))}
}

// until repeats a body along the diagonal, up to a block's places.
func (d diagonal) until(end integer, body func()) {
	while(d.places, end, func() {
		body()
		advance(tileBytes, d.below)
		ADDQ(d.below, d.tile)
		advance(blockPlaceBytes, d.places)
	})
}

// downwards returns a tile that starts on the diagonal, and a step to the one under it.
func (d diagonal) downwards() (tile integer, step func()) {
	tile, below := clone(d.tile), clone(d.below)
	return tile, func() {
		ADDQ(below, tile)
		advance(tileBytes, below)
	}
}

func copyLeftPairs() {
	d := firstDiagonal()
	d.until(commonPlacesEnd(), func() {
		tile, step := d.downwards()
		eachLeftTile(d.places, func(values [][]vector) {
			step()
			storeTiles(oneBlock{tile}, values)
		})
	})
}

func copyOtherPairs() {
	d := firstDiagonal()
	d.until(commonPlacesEnd(), func() {
		for c := range tileSide - 1 {
			copyRows(d.tile, d.places, c+1, c, []integer{tableRow(d.places, c, 0)})
		}
	})
	end := placesEnd()
	d.until(end, func() {
		for c := range tileSide {
			var columns []integer
			for lane := range 4 {
				columns = append(columns, tableRow(d.places, c, lane))
			}
			copyRows(d.tile, d.places, c+1, c, columns)
			tile, step := d.downwards()
			block := address(at(d.places, blockPlaceBytes))
			while(block, end, func() {
				step()
				copyRows(tile, block, 0, c, columns)
				advance(blockPlaceBytes, block)
			})
		}
	})
}

// copyRows fills a tile's column c from a row on, given the table's row for 1 lane or for 4.
func copyRows(tile, block integer, first, c int, columns []integer) {
	for r := first; r < tileSide; r++ {
		values := fetch(columns[0], []integer{place(block, r, 0)})
		for lane := 1; lane < len(columns); lane++ {
			VBLENDPD(U8(1<<lane), fetch(columns[lane], []integer{place(block, r, lane)}), values, values)
		}
		VMOVUPD(values, at(tile, tileOffset(r, c)))
	}
}
