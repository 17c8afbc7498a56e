package report

import (
	"fmt"
	"math"
	"strconv"

	"ork/checks/gate"
)

const none = "-"

// Finite returns v as a report holds it: nil where JSON has no such number.
func Finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// columns names the cells of a row.
func columns() []string {
	return []string{"metric", "claim", "base", "head", "effect", "interval", "pairs", "verdict"}
}

func (m Metric) row() []string {
	claim := "gain over " + m.size(m.Margin)
	if m.Claim == gate.Guard {
		claim = "loss within " + m.size(m.Margin)
	}
	if m.Each && m.Claim == gate.Guard {
		claim += " on each"
	} else if m.Each {
		claim += " on any, loss within " + m.size(m.Tolerance)
	}
	return []string{m.Name, claim, m.value(m.Base), m.value(m.Head), m.Signed(m.Effect), m.interval(), strconv.Itoa(m.Pairs), string(m.State)}
}

// Summary gives the effect with its interval, as in "wall +12.0% [+8.1%, +15.3%]".
func (m Metric) Summary() string { return m.Name + " " + m.Bounded() }

// Bounded is Summary without the name.
func (m Metric) Bounded() string {
	if m.Low == nil && m.High == nil {
		return m.Signed(m.Effect)
	}
	return m.Signed(m.Effect) + " " + m.interval()
}

func (m Metric) interval() string {
	if m.Low == nil && m.High == nil {
		return none
	}
	low, high := "-inf", "+inf"
	if m.Low != nil {
		low = m.Signed(m.Low)
	}
	if m.High != nil {
		high = m.Signed(m.High)
	}
	return "[" + low + ", " + high + "]"
}

// Signed writes an effect in the metric's terms.
func (m Metric) Signed(effect *float64) string {
	switch {
	case effect == nil:
		return none
	case m.Absolute:
		return fmt.Sprintf("%+.3f", *effect+0) // adding 0 turns -0 into 0
	default:
		return fmt.Sprintf("%+.1f%%", *effect*100+0)
	}
}

func (m Metric) size(x float64) string {
	if m.Absolute {
		return short(x)
	}
	return short(x*100) + "%"
}

func (m Metric) change() string {
	if *m.Effect < 0 {
		return m.size(-*m.Effect) + " worse"
	}
	return m.size(*m.Effect) + " better"
}

// Value writes a number of a metric, which may be judged on each case, in the unit that suits it.
func Value(metric string, each bool, v float64) string {
	return Metric{Name: metric, Each: each}.value(&v)
}

func (m Metric) value(v *float64) string {
	switch {
	case v == nil:
		return none
	case m.Name == "wall" || m.Name == "cpu":
		return Seconds(*v)
	case m.Name == "time" && m.Each: // a benchmark's; a verifier's own may be in any unit
		return Seconds(*v)
	case m.Name == "memory":
		return short(*v/(1<<20)) + " MiB"
	default:
		return strconv.FormatFloat(*v, 'g', 6, 64)
	}
}

// Seconds writes a time in the unit that suits it.
func Seconds(s float64) string {
	switch {
	case s > 0 && s < 1e-6:
		return short(s*1e9) + " ns"
	case s > 0 && s < 1e-3:
		return short(s*1e6) + " µs"
	case s > 0 && s < 1:
		return short(s*1000) + " ms"
	case s < 600:
		return short(s) + " s"
	case s < 3600:
		return short(s/60) + " min"
	default:
		return short(s/3600) + " h"
	}
}

// short writes three significant figures, or the whole part if that has more.
func short(x float64) string {
	if math.Abs(x) >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
