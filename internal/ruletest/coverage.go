package ruletest

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"

	"github.com/pulwark/pulwark/internal/engine"
)

// Coverage says which lines of the given rules and libraries their Rego tests reach. Tests do not count.
type Coverage []FileCoverage

// FileCoverage counts the lines of one file that can be evaluated.
type FileCoverage struct {
	File    string
	Covered int
	Missed  []int
}

func coverageOf(report cover.Report, modules map[string]*ast.Module) Coverage {
	var coverage Coverage
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		missed := linesIn(report.Files[name].NotCovered)
		covered := slices.DeleteFunc(linesIn(report.Files[name].Covered), func(line int) bool { return slices.Contains(missed, line) })
		coverage = append(coverage, FileCoverage{name, len(covered), missed})
	}
	return coverage
}

func linesIn(ranges []cover.Range) []int {
	var lines []int
	for _, each := range ranges {
		for line := each.Start.Row; line <= each.End.Row; line++ {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// Percent returns the share of all lines that is covered, rounded down to a tenth. With no lines it is 0.
func (c Coverage) Percent() float64 {
	covered, all := 0, 0
	for _, file := range c {
		covered, all = covered+file.Covered, all+file.Covered+len(file.Missed)
	}
	return math.Floor(1000*float64(covered)/float64(max(all, 1))) / 10
}

// Write lists the files that have lines which no test reaches, and the total.
func (c Coverage) Write(w io.Writer) {
	for _, file := range c {
		if len(file.Missed) > 0 {
			fmt.Fprintf(w, "%5.1f%% %s: not reached: %s\n", Coverage{file}.Percent(), engine.Printable(file.File), spans(file.Missed))
		}
	}
	fmt.Fprintf(w, "coverage: %.1f%% of lines\n", c.Percent())
}

// spans writes rising numbers as "3-5, 9".
func spans(lines []int) string {
	var parts []string
	for len(lines) > 0 {
		last := 0
		for last+1 < len(lines) && lines[last+1] == lines[last]+1 {
			last++
		}
		part := strconv.Itoa(lines[0])
		if last > 0 {
			part += "-" + strconv.Itoa(lines[last])
		}
		parts, lines = append(parts, part), lines[last+1:]
	}
	return strings.Join(parts, ", ")
}
