package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"appooc/internal/meter"
)

func (l *lab) printf(format string, args ...any) {
	if l.err == nil {
		_, err := fmt.Fprintf(l.out, format, args...)
		l.check(err)
	}
}

func (l *lab) heading(title string) { l.printf("\n## %s\n", title) }

func (l *lab) note(format string, args ...any) { l.printf("\n"+format+"\n", args...) }

// table starts a table whose first column is text and the rest figures.
func (l *lab) table(columns ...any) {
	l.printf("\n")
	l.row(columns...)
	l.printf("|---|%s\n", strings.Repeat("--:|", len(words(columns))-1))
}

// row prints a row at once, so that a long run shows its results as it goes.
func (l *lab) row(cells ...any) { l.printf("| %s |\n", strings.Join(words(cells), " | ")) }

// costColumns head the cells that process.costs returns.
var costColumns = []string{"Seconds", "Peak memory", "Major faults", "Read", "Written"}

func (p process) costs() []string {
	return []string{seconds(p.seconds), size(p.PeakResident), fmt.Sprint(p.MajorFaults), size(p.BytesRead), size(p.BytesWritten)}
}

func seconds(s float64) string {
	switch {
	case s < 1:
		return fmt.Sprintf("%.3f", s)
	case s < 10:
		return fmt.Sprintf("%.2f", s)
	}
	return fmt.Sprintf("%.1f", s)
}

func size(bytes uint64) string { return humanize.IBytesN(bytes, 3) }

func count[N uint32 | uint64 | float64](n N) string { return meter.Count(float64(n)) }

func ratio[N uint64 | float64](a, b N) string {
	if b == 0 {
		return ""
	}
	return fmt.Sprintf("%.2fx", float64(a)/float64(b))
}

func percent(part, whole float64) string { return fmt.Sprintf("%.1f%%", 100*part/whole) }

func score(s float64) string { return fmt.Sprintf("%.4f", s) }

// code shows a command's arguments in a cell.
func code(args ...any) string { return "`" + strings.Join(words(args), " ") + "`" }
