package main

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"
)

// A panel is one chart of scores against seconds.
type panel struct {
	title  string
	points []point
}

type point struct {
	series         string
	seconds, score float64
}

func (p *panel) add(series string, seconds, score float64) {
	p.points = append(p.points, point{series, seconds, score})
}

// The sizes of a chart, in pixels.
const (
	panelWidth, panelHeight = 440, 290
	margin, legendHeight    = 44, 34
)

// seriesColours are Okabe and Ito's, which colour-blind readers can tell apart.
var seriesColours = []string{"#d55e00", "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#000000"}

// writeChart draws the panels as SVG, two to a row, with time on a log scale.
func writeChart(w io.Writer, panels []panel) error {
	out := bufio.NewWriter(w) // keeps any error for Flush
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n"+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n", 2*panelWidth, legendHeight+(len(panels)+1)/2*panelHeight)
	var names []string
	for _, p := range panels {
		for _, at := range p.points {
			if !slices.Contains(names, at.series) {
				names = append(names, at.series)
			}
		}
	}
	colours := map[string]string{}
	fmt.Fprintf(out, `<text x="%d" y="22" font-size="13">`, margin)
	for i, name := range names {
		colours[name] = seriesColours[i%len(seriesColours)]
		fmt.Fprintf(out, `<tspan dx="%d" fill="%s">● %s</tspan>`, min(i, 1)*12, colours[name], html.EscapeString(name))
	}
	fmt.Fprintln(out, "</text>")
	for i, p := range panels {
		fmt.Fprintf(out, `<g transform="translate(%d %d)">`+"\n", i%2*panelWidth, legendHeight+i/2*panelHeight)
		p.draw(out, names, colours)
		fmt.Fprintln(out, "</g>")
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}

func (p panel) draw(out io.Writer, names []string, colours map[string]string) {
	const left, right, top, bottom = margin, panelWidth - 20, 26, panelHeight - margin
	// The axes end on powers of ten and on tenths.
	soonest, latest, lowest, highest := math.Inf(1), math.Inf(-1), 10.0, 0.0
	for _, at := range p.points {
		decade := math.Floor(math.Log10(at.seconds))
		soonest, latest = min(soonest, decade), max(latest, decade+1)
		lowest, highest = min(lowest, math.Floor(10*at.score)), max(highest, math.Floor(10*at.score)+1)
	}
	x := func(decade float64) float64 { return left + (right-left)*(decade-soonest)/(latest-soonest) }
	y := func(tenths float64) float64 { return bottom - (bottom-top)*(tenths-lowest)/(highest-lowest) }

	fmt.Fprintf(out, `<text x="%d" y="16" font-weight="bold">%s</text>`+"\n", left, html.EscapeString(p.title))
	for decade := soonest; decade <= latest; decade++ {
		fmt.Fprintf(out, `<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%g s</text>`+"\n",
			x(decade), top, bottom, bottom+18, math.Pow10(int(decade)))
	}
	for tenths := lowest; tenths <= highest; tenths++ {
		fmt.Fprintf(out, `<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1f" text-anchor="end">%.1f</text>`+"\n",
			left, y(tenths), right, left-6, y(tenths)+4, tenths/10)
	}
	for _, name := range names {
		var line []string
		for _, at := range p.points {
			if at.series == name {
				px, py := x(math.Log10(at.seconds)), y(10*at.score)
				line = append(line, fmt.Sprintf("%.1f,%.1f", px, py))
				fmt.Fprintf(out, `<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, px, py, colours[name])
			}
		}
		fmt.Fprintf(out, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`+"\n", strings.Join(line, " "), colours[name])
	}
}
