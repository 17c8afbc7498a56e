package cases

import (
	"cmp"
	"fmt"

	"ork/recipes/config"
	"ork/recipes/textfile"
)

// picking follows a goal's `only` and `except`, so that a pattern that matches
// nothing is not passed over: a slip there would change what is held out.
type picking struct {
	key     string // of the split being read
	matched map[pattern]bool
	example string // an id, for messages
}

type pattern struct{ key, text string }

// wants reports whether the split being read takes a case. One that it leaves out is not checked.
func (l *loader) wants(rawID string) bool {
	if l.goal == nil || l.goal.Cases.Selection == nil {
		return true
	}
	id, _ := fileName(rawID)
	p, wanted := &l.picking, true
	if p.example = cmp.Or(p.example, id); p.matched == nil {
		p.matched = map[pattern]bool{}
	}
	for _, key := range []string{"cases", p.key} {
		pick := l.goal.Cases.Pick(key)
		for _, globs := range []config.Globs{pick.Only, pick.Except} {
			for i, text := range globs {
				if at := (pattern{key, text}); !p.matched[at] && globs[i:i+1].Match(id) {
					p.matched[at] = true
				}
			}
		}
		wanted = wanted && pick.Takes(id)
	}
	return wanted
}

func (l *loader) checkPatterns() {
	if l.mistakes.Len() > 0 || l.picking.example == "" {
		return
	}
	for _, key := range []string{"cases", "train", "heldout", "reserve"} {
		pick := l.goal.Cases.Pick(key)
		for _, globs := range []config.Globs{pick.Only, pick.Except} {
			for _, text := range globs {
				if !l.picking.matched[pattern{key, text}] {
					l.refuse(place{config.Path, l.goal.Line}, fmt.Sprintf("the pattern %s in `%s` of the goal %q matches no case's id", textfile.Quote(text), key, l.goal.Name),
						"correct it; ids there look like "+textfile.Quote(l.picking.example))
				}
			}
		}
	}
}
