package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Lag makes lists of pull requests answer as of now, until it is turned off.
// All other answers, and git, stay current.
func (s *Server) Lag(on bool) {
	defer s.lock()()
	for _, r := range s.repos {
		if r.listed = nil; on {
			r.listed = []*Pull{}
			for _, p := range r.pulls {
				r.listed = append(r.listed, new(*p))
			}
		}
	}
}

func (r *Repo) getPull(p *Pull, c *call) reply {
	o := r.fullPullJSON(p)
	if r.behind(c.token.login(), p) {
		o["mergeable_state"] = "behind"
	}
	return ok(o)
}

func (r *Repo) listPulls(c *call) reply {
	query := c.URL.Query()
	state, head, base := cmp.Or(query.Get("state"), "open"), query.Get("head"), query.Get("base")
	var items []object
	pulls := r.pulls
	if r.listed != nil {
		pulls = r.listed
	}
	for _, p := range slices.Backward(pulls) {
		// GitHub ignores a head that does not name its owner.
		if (state == "all" || state == apiState(p)) && (base == "" || base == p.Base) &&
			(!strings.Contains(head, ":") || head == r.label(p)) {
			items = append(items, r.pullJSON(p))
		}
	}
	if query.Get("direction") == "asc" {
		slices.Reverse(items)
	}
	return r.s.page(c, "", items)
}

func (r *Repo) createPull(c *call) reply {
	var in struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if !c.decode(&in) {
		return invalid("a field has the wrong type")
	}
	if c.token.workflow != nil && r.settings.NoWorkflowPulls {
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	}
	if in.Draft && r.settings.NoDrafts {
		return invalid("Draft pull requests are not supported in this repository.")
	}
	p := &Pull{Author: c.token.login(), Branch: strings.TrimPrefix(in.Head, r.Owner+":"), Base: in.Base, Title: in.Title, Body: in.Body, Draft: in.Draft}
	if err := r.open(p); err != nil {
		return invalid(err.Error())
	}
	return created(r.fullPullJSON(p))
}

// updatePull has no field for draft, as GitHub's has none.
func (r *Repo) updatePull(p *Pull, c *call) reply {
	in := struct{ Title, Body, State string }{p.Title, p.Body, apiState(p)}
	if !c.decode(&in) || in.State != "open" && in.State != "closed" {
		return invalid("a field has the wrong type or value")
	}
	if err := checkText(in.Title, in.Body); err != nil {
		return invalid(err.Error())
	}
	if in.State == "closed" {
		r.close(c.token.login(), p)
	} else if p.State != "open" {
		if err := r.reopen(c.token.login(), p); err != nil {
			return invalid(err.Error())
		}
	}
	if in.Title != p.Title || in.Body != p.Body {
		changes := object{"title": object{"from": p.Title}, "body": object{"from": p.Body}}
		p.Title, p.Body = in.Title, in.Body
		r.emitPull("edited", c.token.login(), p, object{"changes": changes})
	}
	return ok(r.fullPullJSON(p))
}
