package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"ork/checks/report"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed style.css
	style string
	//go:embed live.js
	script string

	// Most runs of ork draw no page, and should not pay for parsing.
	templates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(templateFiles, "templates/*.html")) })
)

// page is what one has beside the header.
type page struct {
	Title   string
	Section string // of the menu
	Crumbs  []cell // the pages above it
	// Live pages keep themselves up to date.
	Live   bool
	Blocks []block
}

// document is all that the template "page" is given.
type document struct {
	page
	Site    cell
	Menu    []cell
	Account *Account
	Foot    string
}

// The page's own style and script are the only text that is not escaped.
func (document) Style() template.CSS { return template.CSS(style) }
func (document) Script() template.JS { return template.JS(script) }
func (document) Policy() string      { return policy() }

// policy lets a page run its own style and script, and load nothing. Escaping already
// keeps others' text inert; this would, if that ever failed.
var policy = sync.OnceValue(func() string {
	sum := func(text string) string {
		hash := sha256.Sum256([]byte(report.Plain(text))) // as render leaves it
		return "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	}
	return "default-src 'none'; style-src " + sum(style) + "; script-src " + sum(script) + "; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
})

func (d document) render(status int) Page {
	var html strings.Builder
	if err := templates().ExecuteTemplate(&html, "page", d); err != nil {
		return Page{http.StatusInternalServerError, "This page can't be drawn.", err}
	}
	// Escaping leaves the characters that reorder text. One pass over the whole can miss none.
	return Page{Status: status, HTML: report.Plain(html.String())}
}

// frame puts the repository's header around a page.
func (r *request) frame(p page) document {
	d := document{page: p, Site: cell{Text: r.Name, Href: r.href("")}, Account: r.Account, Foot: "Times are in UTC."}
	for _, item := range []struct{ name, path string }{
		{"Goals", ""}, {"Attempts", "attempts"}, {"Red team", "redteam"}, {"RSI", "rsi"}, {"Runners", "runners"},
	} {
		d.Menu = append(d.Menu, cell{Text: item.name, Href: r.href(item.path)})
	}
	if tip := r.view.Commit(); tip != "" {
		d.Foot = "From the ledger at " + tip[:8] + ". " + d.Foot
	}
	d.Live = d.Live && !r.static
	return d
}
