package edgelist

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// decimalMark is what is known about the way a file writes fractions. It matters for 1,234 and 1.234, where the mark
// could also group thousands.
type decimalMark uint8

const (
	markUnknown    decimalMark = iota // 1.234 is a fraction, 1,5 too, and 1,234 is refused
	markEither                        // both are fractions: a file with semicolons that has shown neither
	markPointSeen                     // commas are refused
	markCommaSeen                     // 1,234 is a fraction, and 1.234 is refused
	markPointGiven                    // by the user, so commas group thousands
	markCommaGiven
)

var (
	groupedByCommas = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
)

// findDecimalMark looks for a weight that can be read only one way.
func findDecimalMark(weights []string, sep byte, given string) decimalMark {
	switch given {
	case ".":
		return markPointGiven
	case ",":
		return markCommaGiven
	}
	for _, w := range weights {
		switch n, ok := scanDecimal([]byte(w)); {
		case !ok || n.mark == 0 || n.mayGroup:
		case n.mark == ',':
			return markCommaSeen
		default:
			return markPointSeen
		}
	}
	if sep == ';' {
		return markEither
	}
	return markUnknown
}

// decimal is a number of the form 12, 12.5 or 12,5, with or without an exponent.
type decimal struct {
	value    float64
	mark     byte
	mayGroup bool // the mark could separate thousands
}

func scanDecimal(text []byte) (d decimal, ok bool) {
	var digits uint64
	at, places := -1, 0
	text, exponent, scientific := cutExponent(text)
	for i, c := range text {
		switch {
		case c-'0' > 9:
			if at >= 0 || c != '.' && c != ',' || len(text) == 1 {
				return d, false
			}
			at, d.mark = i, c
		case digits < 1e18:
			digits = digits*10 + uint64(c-'0')
			if at >= 0 {
				places++
			}
		case at < 0:
			return d, false
		}
	}
	d.value = float64(digits)
	if places > exponent {
		d.value /= math.Pow10(places - exponent)
	} else if places < exponent {
		d.value *= math.Pow10(exponent - places)
	}
	d.mayGroup = places == 3 && at >= 1 && at <= 3 && text[0] != '0' && !scientific
	return d, len(text) > 0 && places < 200
}

// cutExponent removes an exponent as printf writes it: e-07.
func cutExponent(text []byte) (rest []byte, exponent int, ok bool) {
	n := len(text) - len("e-07")
	if n < 1 || text[n]|0x20 != 'e' || text[n+1] != '+' && text[n+1] != '-' || text[n+2]-'0' > 9 || text[n+3]-'0' > 9 {
		return text, 0, false
	}
	exponent = int(text[n+2]-'0')*10 + int(text[n+3]-'0')
	if text[n+1] == '-' {
		exponent = -exponent
	}
	return text[:n], exponent, true
}

// weight parses a weight, which is zero or a positive, finite float32.
func (m decimalMark) weight(text []byte) (float32, error) {
	d, ok := scanDecimal(text)
	switch {
	case !ok || d.mark == ',' && m == markPointGiven || d.mark == '.' && m == markCommaGiven && d.mayGroup:
		return m.unusualWeight(text)
	case d.mark == ',' && (m == markPointSeen || m == markUnknown && d.mayGroup), d.mark == '.' && m == markCommaSeen && d.mayGroup:
		return 0, errDecimalMark(text)
	}
	return checkWeight(d.value)
}

func errDecimalMark(text []byte) error {
	return fmt.Errorf("the weight %s has a mark that may separate thousands or decimals; pass --decimal . or --decimal ,", show(text))
}

// unusualWeight takes signs, exponents and grouped thousands.
func (m decimalMark) unusualWeight(text []byte) (float32, error) {
	s := string(bytes.TrimSpace(text))
	if strings.ContainsAny(s, ".,") && !strings.ContainsAny(s, "eE") {
		byCommas, byPoints := groupedByCommas.MatchString(s), groupedByPoints.MatchString(s)
		switch {
		case byCommas && m == markPointGiven:
			s = strings.ReplaceAll(s, ",", "")
		case byPoints && m == markCommaGiven:
			s = strings.ReplaceAll(s, ".", "")
		case byCommas || byPoints:
			return 0, errDecimalMark(text)
		}
	}
	if m != markPointGiven && m != markPointSeen {
		s = strings.Replace(s, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(s, 64)
	switch {
	case s == "" || s == `\N`:
		return 0, errors.New("the weight is missing; --weight none ignores weights")
	case err != nil && !errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("the weight %s is not a number; --weight picks another column, or none", show(text))
	}
	return checkWeight(value)
}

func checkWeight(value float64) (float32, error) {
	if value >= math.SmallestNonzeroFloat32 && value <= math.MaxFloat32 || value == 0 {
		return float32(value), nil
	}
	fault := "beyond the range of a 32-bit float"
	switch {
	case math.IsNaN(value):
		fault = "not a number"
	case math.IsInf(value, 0):
		fault = "infinite"
	case value < 0:
		fault = "negative"
	}
	return 0, fmt.Errorf("the weight %g is %s; --weight none ignores weights", value, fault)
}

var number = regexp.MustCompile(`^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$`)

func isNumber(text string) bool {
	return text != "" && text[0] <= '9' && (isDigits(text) || number.MatchString(text))
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
}

var date = regexp.MustCompile(`^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d)`)

// isoDate, unlike date, matches no address or position on a chromosome.
var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d($|[ T])`)

// looksLikeTime reports whether a column holds dates, years, Unix times or a clock that only goes up.
func looksLikeTime(cells []string) bool {
	var times, years, rises, falls int
	previous := 0.0
	for _, cell := range cells {
		v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		switch {
		case err != nil && date.MatchString(cell), v >= 1e8 && v < 1e19, v >= 19000101 && v <= 21001231 && isDigits(cell):
			times++
		case v >= 1900 && v <= 2100 && isDigits(cell):
			years++
		}
		if v > previous && isDigits(cell) {
			rises++
		} else if v < previous {
			falls++
		}
		previous = v
	}
	n := len(cells)
	return 2*times > n || n > 1 && years == n || n >= 100 && falls == 0 && 2*rises > n
}
