package config

import (
	"fmt"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

const score = "score"

// builtIns names the metrics whose meaning ork knows. Of these, only score is
// better when higher.
func builtIns() []string { return []string{"wall", "cpu", "memory", "tokens", "usd", score} }

func builtIn(name string) bool { return slices.Contains(builtIns(), name) }

// BuiltIn reports whether the metric is one that ork knows, and no `verify` need print.
func (m Metric) BuiltIn() bool { return builtIn(m.Name) }

// Drifts reports whether wins that each keep to the metric's tolerance could add up to more.
func (m Metric) Drifts() bool { return (!m.Improve || m.Each) && m.Tolerance > 0 }

func metricKeys() []string {
	return []string{"improve", "guard", "better", "deterministic", "generalize", "each"}
}

func (p *parser) metrics(f field, at map[string]int) []Metric {
	const most = 32
	entries := p.entries(f, "{wall: {improve: 2%}, memory: {guard: 10%}}")
	if len(entries) > most {
		p.refuse(f.Line, fmt.Sprintf("there are %d metrics, over the limit of %d", len(entries), most), "keep those that should decide a merge")
		return nil
	}
	var metrics []Metric
	seen := map[string]int{}
	for _, e := range entries {
		switch {
		case !p.name(e, "metric", seen):
		case knownDirection(e):
			metrics = p.addMetric(metrics, e, at)
		default:
			p.undirected = append(p.undirected, e)
		}
	}
	return metrics
}

func (p *parser) addMetric(metrics []Metric, f field, at map[string]int) []Metric {
	m := p.metric(f)
	if i := slices.IndexFunc(metrics, func(m Metric) bool { return m.Improve }); m.Improve && i >= 0 {
		p.refuse(f.Line, fmt.Sprintf("both %q and %q have `improve`", metrics[i].Name, m.Name), "improve one and `guard` the other, or make two goals")
	}
	at["metric "+m.Name] = f.Line
	if each, has := find(f.Value, "each"); has {
		at["metric "+m.Name+" each"] = each.Line
	}
	return append(metrics, m)
}

// knownDirection reports whether it is clear which way a metric is better.
func knownDirection(f field) bool {
	near, _ := textfile.Nearest(f.Key, builtIns())
	return builtIn(f.Key) || misspelled(f.Value, "better") && !strings.EqualFold(near, f.Key)
}

// refuseUndirected reports a metric that has no direction. measured names those that the
// goal's recipe brings.
func (p *parser) refuseUndirected(f field, measured []string) {
	known := slices.Concat(measured, builtIns())
	switch near, isNear := textfile.Nearest(f.Key, known); {
	case isNear:
		p.refuse(f.Line, fmt.Sprintf("unknown metric %q", f.Key), "did you mean `"+near+"`? One that `verify` prints needs a name of its own and `better`")
	case slices.Contains(metricKeys(), f.Key):
		p.refuse(f.Line, "`"+f.Key+"` stands where a metric's name should", "indent it under the name of a metric")
	default:
		p.refuse(f.Line, fmt.Sprintf("the metric %q has no `better`", f.Key),
			"add `better: higher` or `better: lower` if `verify` prints it, or use one of "+strings.Join(known, ", "))
	}
}

func (p *parser) metric(f field) Metric {
	m := Metric{Name: f.Key, Higher: f.Key == score, Generalize: true}
	for _, e := range p.keys(f, "{improve: 2%}", metricKeys()...) {
		switch e.Key {
		case "better":
			better := p.choice(e, "higher", "lower")
			if builtIn(m.Name) && better != "" && m.Higher != (better == "higher") {
				p.refuse(e.Line, fmt.Sprintf("`%s` is never better when %s", m.Name, better), "remove `better`")
			}
			m.Higher = better == "higher"
		case "deterministic":
			if m.Deterministic = p.boolean(e); m.Deterministic && slices.Contains([]string{"wall", "cpu", "memory"}, m.Name) {
				p.refuse(e.Line, "`"+m.Name+"` differs from run to run, so it cannot be deterministic", "remove `deterministic`")
			}
		case "generalize":
			m.Generalize = p.boolean(e)
		case "each":
			if m.Each = p.boolean(e); m.Each && m.Name == score {
				p.refuse(e.Line, "`score` is judged by its mean over cases, so it cannot have `each`", "remove `each`; to hold every case to the base's score, do not list `score`")
			}
		}
	}
	if e, _ := find(f.Value, "generalize"); isFalse(e.Value) && !m.Deterministic {
		p.refuse(e.Line, "`generalize: false` counts any gain on the cases, which noise alone would give", "add `deterministic: true` if a repeat gives the same number, or remove it")
	}
	p.claims(f.Value, &m)
	return m
}

// claims reads `improve` and `guard`, whose defaults depend on the rest of m.
func (p *parser) claims(n *textfile.Node, m *Metric) {
	var margin float64
	switch {
	case m.Name == score && m.Generalize:
		m.Tolerance = 0.10
	case !m.Deterministic:
		// Two checkouts of the same code can differ lastingly by a little.
		margin, m.Tolerance = 0.01, 0.05
	}
	if f, ok := find(n, "improve"); ok && !isFalse(f.Value) {
		m.Improve, m.Margin = true, p.fraction(f, margin)
		if m.Margin >= 1 && (!m.Higher || m.Name == score) {
			p.refuse(f.Line, fmt.Sprintf("%q cannot get better by %s", m.Name, f.Value.Text), "use a margin under 100%")
		}
	}
	if f, ok := find(n, "guard"); ok && isFalse(f.Value) {
		p.refuse(f.Line, "every metric is guarded, so `guard` cannot be off", "give it a wide tolerance, or remove the metric")
	} else if ok {
		if m.Tolerance = p.fraction(f, m.Tolerance); m.Tolerance >= 1 && m.Higher {
			p.refuse(f.Line, fmt.Sprintf("a tolerance of %s lets %q fall to nothing", f.Value.Text, m.Name), "use one under 100%")
		}
	}
}

func isFalse(n *textfile.Node) bool {
	value, ok := truth(n)
	return ok && !value
}

// fraction reads 2% or 0.02. True, or no value, stands for fallback.
func (p *parser) fraction(f field, fallback float64) float64 {
	p.probe.ask(f, Scalar{Kind: Fraction})
	if yes, _ := truth(f.Value); yes || f.Value.Null() {
		return fallback
	}
	text, percent := strings.CutSuffix(f.Value.Text, "%")
	if percent {
		text = strings.TrimSpace(text) + "e-2" // dividing would make 1.1% differ from 0.011
	}
	x, ok := number(text)
	switch {
	case !ok:
		p.wrong(f, "a percentage or a fraction, with no sign", "2.5%")
	case !percent && x >= 1:
		p.refuse(f.Line, fmt.Sprintf("`%s: %s` could be a percentage or a factor", f.Key, text), fmt.Sprintf("write %s%% if it is a percentage", text))
	default:
		return x
	}
	return 0
}

// JudgeEach turns `each` on for those of the goal's metrics that have one of
// these names, unless the file says otherwise.
func (f Form) JudgeEach(names ...string) {
	for i, m := range f.Goal.Metrics {
		if slices.Contains(names, m.Name) && !f.Has("metric "+m.Name+" each") {
			f.Goal.Metrics[i].Each = true
		}
	}
}

// Measures declares a metric that the recipe brings, so that a goal may list it with
// no `better`. Call it before reading the goal's Metrics.
func (f Form) Measures(name string, higher bool) {
	p, g := f.p, f.Goal
	p.measured = append(p.measured, name)
	listed := slices.IndexFunc(g.Metrics, func(m Metric) bool { return m.Name == name })
	if listed >= 0 && g.Metrics[listed].Higher != higher {
		f.Refuse("metric "+name, fmt.Sprintf("the `%s` recipe knows which way `%s` is better, and it is the other", g.Recipe, name), "remove `better`")
	}
	if i := slices.IndexFunc(p.undirected, func(e field) bool { return e.Key == name }); i >= 0 {
		g.Metrics = p.addMetric(g.Metrics, p.undirected[i], f.at)
		g.Metrics[len(g.Metrics)-1].Higher = higher
		p.undirected = slices.Delete(p.undirected, i, i+1)
	}
}
