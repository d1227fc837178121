package main

import (
	"fmt"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth, margin         = 760, 20
	titleHeight                = 64
	barHeight, barGap, caseGap = 14, 3, 18
	barLeft, longestBar        = 250, 440
)

const chartHead = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>Admission requests a second</title>
<rect width="%[1]d" height="%[2]d" rx="6" fill="#fff"/>
<text x="%[3]d" y="28" font-size="16" font-weight="600">Admission requests a second, on the same %[4]d rules</text>
<text x="%[3]d" y="46" fill="#59636e">Longer is better. Each case is scaled to its fastest server. TLS, %[5]d connections.</text>
`

const chartBar = `<text x="%[1]d" y="%[2]d" text-anchor="end" fill="#59636e">%[3]s</text>` +
	`<rect x="%[4]d" y="%[5]d" width="%.1[6]f" height="%[7]d" fill="%[8]s"/><text x="%.1[9]f" y="%[2]d">%[10]s</text>
`

// chart draws the throughput of the three servers that judge.
func (c *comparison) chart() string {
	colours := [...]string{pulwark: "#0969da", gatekeeper: "#6e7781", opa: "#afb8c1"}
	var bars strings.Builder
	y := titleHeight
	for _, cc := range c.cases {
		fmt.Fprintf(&bars, `<text x="%d" y="%d" font-weight="600">%s</text>`+"\n", margin, y+barHeight-barGap, cc.name)
		fastest := max(cc.tallies[pulwark].rate(), cc.tallies[gatekeeper].rate(), cc.tallies[opa].rate())
		for _, server := range []int{pulwark, opa, gatekeeper} {
			const padding = 6
			rate := cc.tallies[server].rate()
			width := longestBar * rate / fastest
			fmt.Fprintf(&bars, chartBar, barLeft-padding, y+barHeight-barGap, serverNames[server],
				barLeft, y, width, barHeight, colours[server], barLeft+width+padding, whole(rate))
			y += barHeight + barGap
		}
		y += caseGap
	}
	return fmt.Sprintf(chartHead, chartWidth, y, margin, len(c.set.rules), c.connections) + bars.String() + "</svg>\n"
}
