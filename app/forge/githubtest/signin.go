package githubtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// The App's credentials for signing people in.
const (
	ClientID     = "Iv1.0"
	ClientSecret = "stand-in-client-secret"
)

// signIns is the state of the web flow.
type signIns struct {
	callback string
	browser  string           // who is signed in to GitHub itself
	grants   map[string]grant // by code
}

type grant struct{ login, challenge string }

// SetCallback gives the App its one callback URL.
func (s *Server) SetCallback(url string) {
	defer s.lock()()
	s.signIns.callback = url
}

// SetBrowser says who is at the browser when the App next asks. They authorise it at
// once. With "", they decline.
func (s *Server) SetBrowser(login string) {
	defer s.lock()()
	s.signIns.browser = login
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	q, flow := r.URL.Query(), &s.signIns
	if q.Get("client_id") != ClientID || q.Get("redirect_uri") != flow.callback || q.Has("code_challenge") && q.Get("code_challenge_method") != "S256" {
		http.Error(w, "The App has no such client or callback URL.", http.StatusNotFound)
		return
	}
	back := url.Values{"state": {q.Get("state")}}
	if flow.browser == "" {
		back.Set("error", "access_denied")
	} else {
		if flow.grants == nil {
			flow.grants = map[string]grant{}
		}
		back.Set("code", rand.Text())
		flow.grants[back.Get("code")] = grant{flow.browser, q.Get("code_challenge")}
	}
	http.Redirect(w, r, flow.callback+"?"+back.Encode(), http.StatusFound)
}

// tradeCode answers as a form, and refuses with 200, as GitHub does.
func (s *Server) tradeCode(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	g, known := s.signIns.grants[r.FormValue("code")]
	delete(s.signIns.grants, r.FormValue("code"))
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
	switch {
	case r.FormValue("client_id") != ClientID || r.FormValue("client_secret") != ClientSecret:
		fmt.Fprint(w, "error=incorrect_client_credentials")
	case !known || g.challenge != "" && g.challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		fmt.Fprint(w, "error=bad_verification_code")
	default:
		secret := "ghu_" + rand.Text()
		s.tokens[secret] = &token{person: g.login, expires: time.Now().Add(8 * time.Hour)}
		fmt.Fprintf(w, "access_token=%s&expires_in=28800&scope=&token_type=bearer", secret)
	}
}

func (s *Server) signedInRoutes() map[string]handler {
	asPerson := func(h handler) handler {
		return s.asInstallation(func(c *call) reply {
			if c.token.person == "" {
				return refuse(http.StatusForbidden, notAccessible)
			}
			return h(c)
		})
	}
	return map[string]handler{
		"GET /user":               asPerson(func(c *call) reply { return ok(s.profileJSON(c.token.person)) }),
		"GET /user/installations": asPerson(s.listOwnInstallations),
		"GET /user/installations/{id}/repositories": asPerson(func(c *call) reply { return s.page(c, "repositories", s.reached(c.token, c.id())) }),
		"DELETE /applications/{client}/token":       s.revokeToken,
	}
}

func (s *Server) listOwnInstallations(c *call) reply {
	var items []object
	for _, in := range s.installations {
		if len(s.reached(c.token, in.id)) > 0 {
			items = append(items, s.installationJSON(in))
		}
	}
	return s.page(c, "installations", items)
}

// reached lists an installation's repositories in which a person has a role.
func (s *Server) reached(t *token, installation int64) (items []object) {
	ladder := []string{"read", "triage", "write", "maintain", "admin"}
	for _, r := range s.repos {
		if rung := slices.Index(ladder, r.roles[t.person]); r.installed && r.Installation == installation && rung >= 0 {
			items = append(items, r.repoJSON().with(object{"permissions": object{"pull": true, "triage": rung >= 1, "push": rung >= 2, "maintain": rung >= 3, "admin": rung >= 4}}))
		}
	}
	return items
}

func (s *Server) revokeToken(c *call) reply {
	var in struct {
		Token string `json:"access_token"`
	}
	if id, secret, _ := c.BasicAuth(); id != ClientID || secret != ClientSecret || c.PathValue("client") != ClientID || !c.decode(&in) || s.tokens[in.Token] == nil {
		return invalid("no such token")
	}
	delete(s.tokens, in.Token)
	return reply{status: http.StatusNoContent}
}
