package config

import "strings"

// Number reads a number that is not negative.
func (s Setting) Number(example string) float64 {
	s.form.p.probe.ask(s.field, Scalar{Kind: Number})
	x, ok := number(s.field.Value.Text)
	if !ok {
		s.form.p.wrong(s.field, "a number with no sign", example)
	}
	return x
}

// Bytes reads a size.
func (s Setting) Bytes(least int64) int64 { return s.form.p.size(s.field, least) }

// Command reads a command for the shell.
func (s Setting) Command(example string) string { return s.form.p.text(s.field, example) }

// Place reads the path of one folder, which need not exist yet.
func (s Setting) Place(example string) string {
	dir := s.form.p.path(s.field, example)
	if dir == "." || strings.ContainsAny(dir, wild) {
		s.form.p.wrong(s.field, "the path of one folder", example)
		return ""
	}
	return dir
}

// Hidden reads patterns for files that judge a run, and adds them to the goal's verifier.
func (s Setting) Hidden() Globs {
	at := map[string]int{}
	globs := s.form.p.globs(s.field, at)
	for _, pattern := range globs {
		s.form.at["verifier "+pattern] = at[s.Key+" "+pattern]
	}
	s.form.Goal.Verifier = append(s.form.Goal.Verifier, globs...)
	return globs
}

// Named reads a map whose keys are the user's own.
func (s Setting) Named(example string) []Setting { return s.within(s.form.p.entries(s.field, example)) }

// Items reads a list. One value is a list of one.
func (s Setting) Items() []Setting { return s.within(items(s.field)) }

func (s Setting) within(fields []field) []Setting {
	settings := make([]Setting, len(fields))
	for i, f := range fields {
		settings[i] = Setting{f.Key, s.form, f}
	}
	return settings
}
