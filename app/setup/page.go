package setup

import (
	"bytes"
	"html/template"
	"net/http"
	"strconv"
)

// page is what the browser shows at any point of a registration.
type page struct {
	Title, Text      string
	Permissions      []permission
	Action, Manifest string // of the form that goes to GitHub
	Install          string
}

var pageTemplate = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{{.Title}}</title>
<style>
body { font: 16px/1.5 system-ui; max-width: 44em; margin: 4em auto; padding: 0 1em }
td { padding-right: 1.5em }
button { font: inherit; padding: .5em 1em; margin-top: 1.5em }
</style>
<h1>{{.Title}}</h1>
<p>{{.Text}}</p>
{{if .Action}}<table>{{range .Permissions}}
<tr><td><code>{{.Name}}</code><td>{{.Access}}<td>{{.Why}}{{end}}
</table>
<form method="post" action="{{.Action}}">
<input type="hidden" name="manifest" value="{{.Manifest}}">
<button>Continue on GitHub</button>
</form>{{end}}
{{with .Install}}<p><a href="{{.}}">Install it on your repositories</a></p>{{end}}
</html>
`))

// show sends the whole page before it returns, since the server may close next.
func show(w http.ResponseWriter, code int, p page) {
	var text bytes.Buffer
	if err := pageTemplate.Execute(&text, p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Length", strconv.Itoa(text.Len()))
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	h.Set("Referrer-Policy", "strict-origin") // the rest of the address is secret
	h.Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	// These fail only if the browser has gone.
	_, _ = text.WriteTo(w)
	_ = http.NewResponseController(w).Flush()
}
