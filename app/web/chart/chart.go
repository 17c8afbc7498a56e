// Package chart lays plots out for a template to draw as SVG.
//
// Positions are percentages of the plot's size. So a plot stretches to any width,
// while its text and dots keep theirs.
package chart

import (
	"slices"
	"strconv"
	"strings"
)

// Plot is one picture. Each Class names a style of the page's.
type Plot struct {
	About  string // in words, for those who can't see it
	XTitle string
	YTitle string

	XTicks, YTicks, Rules []Mark
	Bands, Lines          []Shape
	Sticks                []Stick
	Dots                  []Mark
	Legend                []Mark

	x, y Scale
}

// Mark is something at a point.
type Mark struct{ X, Y, Class, Text string }

// Stick is an upright line.
type Stick struct{ X, From, To, Class string }

// Shape is a line through points, or the area within them.
type Shape struct{ Points, Class string }

// Point is in the scales' units.
type Point struct{ X, Y float64 }

// New returns an empty plot.
func New(about string, x, y Scale) *Plot { return &Plot{About: about, x: x, y: y} }

func (p *Plot) across(x float64) string { return percent(p.x.share(x)) }
func (p *Plot) down(y float64) string   { return percent(1 - p.y.share(y)) }

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) }

// XAxis labels these places along the bottom, but for repeats.
func (p *Plot) XAxis(title string, ticks []float64, label func(float64) string) {
	p.XTitle = title
	for _, x := range ticks {
		p.XTicks = append(p.XTicks, Mark{X: p.across(x), Text: label(x)})
	}
	p.XTicks = slices.CompactFunc(p.XTicks, func(a, b Mark) bool { return a.Text == b.Text })
}

// YAxis labels the scale's ticks along the side.
func (p *Plot) YAxis(title string, label func(float64) string) {
	p.YTitle = title
	for _, y := range p.y.Ticks() {
		p.YTicks = append(p.YTicks, Mark{Y: p.down(y), Text: label(y)})
	}
}

// Rule draws a level across the plot.
func (p *Plot) Rule(y float64, class string) {
	p.Rules = append(p.Rules, Mark{Y: p.down(y), Class: class})
}

// Line joins points.
func (p *Plot) Line(points []Point, class string) {
	p.Lines = append(p.Lines, Shape{p.path(points), class})
}

// Band shades what lies between two lines.
func (p *Plot) Band(low, high []Point) {
	back := slices.Clone(high)
	slices.Reverse(back)
	p.Bands = append(p.Bands, Shape{Points: p.path(slices.Concat(low, back))})
}

func (p *Plot) path(points []Point) string {
	var b strings.Builder
	for _, at := range points {
		b.WriteString(p.across(at.X) + "," + p.down(at.Y) + " ")
	}
	return b.String()
}

// Stick joins two heights.
func (p *Plot) Stick(x, from, to float64, class string) {
	p.Sticks = append(p.Sticks, Stick{p.across(x), p.down(from), p.down(to), class})
}

// Dot marks a point. A pointer that rests on it shows the text.
func (p *Plot) Dot(at Point, class, text string) {
	p.Dots = append(p.Dots, Mark{p.across(at.X), p.down(at.Y), class, text})
}

// Explain adds a class to the legend.
func (p *Plot) Explain(class, text string) {
	p.Legend = append(p.Legend, Mark{Class: class, Text: text})
}
