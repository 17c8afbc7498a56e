package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
)

// Page is an answer to a browser.
type Page struct {
	Status int
	HTML   string
	Err    error // for a log; the page already tells its reader
}

// Draw returns the page at a path of the site, which has no leading slash.
func (s *Site) Draw(ctx context.Context, path string, viewer Viewer) Page {
	at, err := s.look(ctx)
	r := &request{Options: s.opts, sight: at, Viewer: viewer, path: path}
	var p page
	if err == nil {
		p, err = r.route(ctx)
	}
	switch {
	case err == nil:
		return r.frame(p).render(http.StatusOK)
	case errors.Is(err, errNoPage):
		return r.frame(missing()).render(http.StatusNotFound)
	}
	n := Notice{Title: "This page can't be drawn", Text: "The server's log says why.", Account: viewer.Account}
	if viewer.HeldOut { // an error can quote anything
		n.Text = sentence(err.Error())
	}
	failure := n.Page(http.StatusInternalServerError)
	failure.Err = errors.Join(err, failure.Err)
	return failure
}

func missing() page {
	return page{Title: "No such page", Blocks: []block{{Text: []string{"The ledger has nothing at this address."}}}}
}

// Notice is a page that is of no repository.
type Notice struct {
	Title, Text string
	Links       []Link
	Account     *Account
}

// Link is one of a Notice's.
type Link struct{ Text, Href string }

// Page draws the notice.
func (n Notice) Page(status int) Page {
	b := block{Text: []string{n.Text}}
	for _, l := range n.Links {
		b.Links = append(b.Links, cell{Text: l.Text, Href: l.Href})
	}
	return document{page: page{Title: n.Title, Blocks: []block{b}}, Account: n.Account}.render(status)
}

// Send answers with the page.
func (p Page) Send(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", policy()+"; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store") // what a page holds depends on who asks
	w.WriteHeader(p.Status)
	_, _ = io.WriteString(w, p.HTML) // it fails only if the browser has gone
}

// Local serves the whole site to whoever is at this machine, and tells failed of its errors.
func (s *Site) Local(failed func(error)) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{path...}", func(w http.ResponseWriter, req *http.Request) {
		// A site on the web can point a name of its own at 127.0.0.1, and so read what that serves.
		if !IsLoopback(req.Host) {
			http.Error(w, "ork ui answers only at localhost or 127.0.0.1.", http.StatusMisdirectedRequest)
			return
		}
		p := s.Draw(req.Context(), req.PathValue("path"), Viewer{HeldOut: true})
		if p.Send(w); p.Err != nil && req.Context().Err() == nil {
			failed(p.Err)
		}
	})
	return mux
}

// IsLoopback reports whether a host, with or without a port, can only mean this machine.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}
