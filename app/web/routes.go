package web

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
)

// request is one page in the making.
type request struct {
	Options
	sight
	Viewer
	path string
	// static is set for a page that will be a file.
	static bool
	linked []string // the paths that it links to
}

// goalName is looser than the config's rule, but allows nothing that could leave a folder.
var goalName = regexp.MustCompile(`^\w[\w.-]*$`)

// paged splits off the number of a list's page.
var paged = regexp.MustCompile(`^(.*)/page/([1-9]\d{0,8})$`)

func (r *request) route(ctx context.Context) (page, error) {
	path, n := r.path, 1
	if m := paged.FindStringSubmatch(path); m != nil {
		path, n = m[1], number(m[2])
	}
	section, rest, _ := strings.Cut(path, "/")
	goal, below, _ := strings.Cut(rest, "/")
	_, known := r.index.Iterations[goal]
	switch known = known && section == "goals" && goalName.MatchString(goal); {
	case path == "attempts":
		return r.attemptsPage("", n)
	case path == "redteam":
		return r.redteamsPage(n)
	case known && below == "attempts":
		return r.attemptsPage(goal, n)
	case known && below == "":
		return r.goalPage(goal, n)
	case path != r.path: // only lists have pages
		return page{}, errNoPage
	case known:
		return r.searchPage(ctx, goal, below)
	case path == "":
		return r.goalsPage()
	case path == "runners":
		return r.runnersPage(ctx)
	case path == "rsi":
		return r.rsisPage()
	case section == "attempts":
		return r.attemptPage(ctx, rest)
	case section == "redteam":
		return r.redteamPage(number(rest))
	case section == "rsi":
		return r.rsiPage(number(rest))
	}
	return page{}, errNoPage
}

// number gives 0, which numbers nothing, for any other text.
func number(text string) int {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n
	}
	return 0
}

func attemptPath(key string) string            { return "attempts/" + key }
func goalPath(goal string) string              { return "goals/" + goal }
func iterationPath(it ledger.Iteration) string { return "goals/" + it.Name() }
func redteamPath(run int) string               { return fmt.Sprint("redteam/", run) }
func rsiPath(run int) string                   { return fmt.Sprint("rsi/", run) }

// PathOf returns the page that has the detail behind a check, or "" if none has.
func PathOf(c forge.Check) string {
	switch {
	case c.Attempt != "":
		return attemptPath(c.Attempt)
	case c.Redteam != 0:
		return redteamPath(c.Redteam)
	}
	return ""
}

// href links to a path of the site.
func (r *request) href(path string) string {
	r.linked = append(r.linked, path)
	from := r.path
	if r.static {
		from, path = fileOf(from), fileOf(path)
	}
	return "./" + strings.Repeat("../", strings.Count(from, "/")) + (&url.URL{Path: path}).EscapedPath()
}

func fileOf(path string) string { return strings.TrimPrefix(path+"/index.html", "/") }

// under gives the crumbs of a page that belongs to a goal.
func (r *request) under(goal string) []cell {
	return []cell{{Text: "Goals", Href: r.href("")}, {Text: goal, Href: r.href(goalPath(goal))}}
}

// pullLink leads to a pull request on the code host, if there is one. 0 is no pull request.
func (r *request) pullLink(pull int) cell {
	if pull == 0 {
		return cell{}
	}
	c := cell{Text: fmt.Sprint("#", pull)}
	if r.URL != "" {
		c.Href = fmt.Sprint(r.URL, "/pull/", pull)
	}
	return c
}

func (r *request) commitLink(commit string) cell {
	c := cell{Text: fmt.Sprintf("%.8s", commit), Class: "code"}
	if r.URL != "" && git.IsCommitID(commit) {
		c.Href = r.URL + "/commit/" + commit
	}
	return c
}

func (r *request) attemptLink(key string) cell {
	return cell{Text: fmt.Sprintf("%.8s", key), Href: r.href(attemptPath(key)), Class: "code"}
}

// ofIteration matches the subjects of an iteration's attempts: its branch, or its name and a node.
var ofIteration = regexp.MustCompile(`^(?:ork/)?([\w.-]+)/(\d+)(?: node (\d+)$| |$)`)

// iterationOf finds the iteration that an attempt was for, and its node if it was for one.
func (r *request) iterationOf(subject string) (it ledger.Iteration, node int, found bool) {
	m := ofIteration.FindStringSubmatch(subject)
	if m == nil {
		return it, 0, false
	}
	it, found = r.iteration(m[1], number(m[2]))
	return it, number(m[3]), found
}

func (r *request) iteration(goal string, n int) (ledger.Iteration, bool) {
	if all := r.index.Iterations[goal]; n > 0 && n <= len(all) && all[n-1].Number == n {
		return all[n-1].Iteration, true
	}
	return ledger.Iteration{}, false
}

// subjectLink leads to what an attempt was for.
func (r *request) subjectLink(a ledger.Attempt) cell {
	c := cell{Text: a.Subject}
	if pull, is := strings.CutPrefix(a.Subject, "pull/"); is && r.URL != "" && number(pull) > 0 {
		return r.pullLink(number(pull))
	} else if it, _, found := r.iterationOf(a.Subject); found {
		c.Href = r.href(iterationPath(it))
	} else if run, is := strings.CutPrefix(a.Subject, "redteam/"); is && number(run) > 0 {
		c.Href = r.href(redteamPath(number(run)))
	} else if rest, is := strings.CutPrefix(a.Subject, "ork-rsi/"); is {
		run, _, _ := strings.Cut(rest, " ")
		c.Href = r.href(rsiPath(number(run)))
	}
	return c
}
