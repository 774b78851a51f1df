package raster

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// GeoKeys, and the values of theirs that matter here.
const (
	keyModelType          = 1024
	keyCitation           = 1026
	keyGeographic         = 2048
	keyGeographicCitation = 2049
	keyProjected          = 3072
	keyProjectedCitation  = 3073

	modelProjected  = 1
	modelGeographic = 2
	firstEPSGCode   = 1024
	userDefined     = 32767
)

// GeoKey is one entry of a GeoKey directory. Only one form of value is set.
type GeoKey struct {
	ID      uint16
	Short   uint16    `json:",omitempty"`
	Doubles []float64 `json:",omitempty"`
	Text    []byte    `json:",omitempty"`
}

// CRS is a horizontal coordinate reference system, kept as its GeoKeys so that
// one with no EPSG code can be copied too. It is empty when unknown.
type CRS []GeoKey

// WGS84 is longitude and latitude as GPS gives them.
var WGS84 = EPSG(4326)

// EPSG returns the CRS with the given code.
func EPSG(code uint16) CRS {
	if isGeographicCode(code) {
		return CRS{{ID: keyModelType, Short: modelGeographic}, {ID: keyGeographic, Short: code}}
	}
	return CRS{{ID: keyModelType, Short: modelProjected}, {ID: keyProjected, Short: code}}
}

// ParseCRS reads the form EPSG:N.
func ParseCRS(s string) (CRS, error) {
	digits, _ := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(s)), "EPSG:")
	code, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || code < firstEPSGCode || code >= userDefined {
		return nil, fmt.Errorf("want EPSG:N with N from %d to %d, such as EPSG:4326", firstEPSGCode, userDefined-1)
	}
	return EPSG(uint16(code)), nil
}

func (c CRS) short(id uint16) uint16 {
	for _, key := range c {
		if key.ID == id {
			return key.Short
		}
	}
	return 0
}

// Stated reports whether the keys name a system at all.
func (c CRS) Stated() bool { return c.short(keyModelType) != 0 || c.short(keyProjected) != 0 }

// Geographic reports whether coordinates are longitude and latitude.
func (c CRS) Geographic() bool { return c.short(keyModelType) == modelGeographic }

// String names the CRS, so that equal names mean the same system. It is empty
// for an unknown one.
func (c CRS) String() string {
	if len(c) == 0 {
		return ""
	}
	code := c.short(keyProjected)
	if c.Geographic() {
		code = c.short(keyGeographic)
	}
	if code != 0 && code != userDefined {
		return fmt.Sprintf("EPSG:%d", code)
	}
	sum := sha256.New()
	for _, key := range c {
		switch key.ID {
		case keyCitation, keyGeographicCitation:
		case keyProjectedCitation:
			// With no model type, this holds the whole definition as WKT.
			if c.short(keyModelType) == userDefined {
				sum.Write(key.Text)
			}
		default:
			fmt.Fprintf(sum, "%d %d %.10g;", key.ID, key.Short, key.Doubles)
		}
	}
	return fmt.Sprintf("custom CRS %x", sum.Sum(nil)[:4])
}
