package portal

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"regexp"
	"time"

	"ork/app/forge/github"
	"ork/app/web"
)

const (
	sessionLife = 8 * time.Hour // as long as GitHub's token
	flowLife    = 10 * time.Minute
)

// flow is a sign-in that a browser has begun.
type flow struct{ State, Verifier, Next string }

// pagePath matches what may follow /ui/ in the address of a page.
var pagePath = regexp.MustCompile(`^\w[\w-]*(/\.?[\w-][\w.-]*)+/?$`)

func (p *portal) beginSignIn(w http.ResponseWriter, r *http.Request) {
	f := flow{State: rand.Text(), Verifier: rand.Text() + rand.Text()}
	if next := r.URL.Query().Get("next"); len(next) < 500 && pagePath.MatchString(next) {
		f.Next = next
	}
	put(p.jar, w, flowCookie, f, flowLife)
	redirect(w, p.signIn.URL(f.State, f.Verifier))
}

func (p *portal) finishSignIn(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, why string) {
		p.send(w, status, web.Notice{Title: "You are not signed in", Text: why, Links: []web.Link{{Text: "Sign in with GitHub", Href: p.publicURL + root + signInPath}}})
	}
	query := r.URL.Query()
	f, begun := open[flow](p.jar, r, flowCookie)
	if !begun || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(f.State)) != 1 {
		refuse(http.StatusBadRequest, "This sign-in began in another browser, or over ten minutes ago.")
		return
	}
	p.jar.remove(w, flowCookie)
	if query.Get("code") == "" {
		p.Log.Info().Str("error", query.Get("error")).Msg("a sign-in was not authorised")
		refuse(http.StatusForbidden, "GitHub did not authorise it. If you did not decline, the App's callback URL may not be "+Callback(p.publicURL)+".")
		return
	}
	person, err := p.signIn.Finish(r.Context(), query.Get("code"), f.Verifier)
	if err != nil {
		p.Log.Warn().Err(err).Msg("a sign-in failed")
		refuse(http.StatusBadGateway, "GitHub did not confirm it. The server's log has the cause.")
		return
	}
	put(p.jar, w, sessionCookie, person, sessionLife)
	redirect(w, p.publicURL+root+f.Next)
}

func (p *portal) signOut(w http.ResponseWriter, r *http.Request) {
	if person, signedIn := open[github.Person](p.jar, r, sessionCookie); signedIn {
		if err := p.signIn.End(r.Context(), person); err != nil {
			p.Log.Warn().Err(err).Str("login", person.Login).Msg("revoking a token at sign-out")
		}
		p.access.forget(person.Token)
	}
	p.jar.remove(w, sessionCookie)
	redirect(w, "../")
}
