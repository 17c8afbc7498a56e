package githubtest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type token struct {
	installation int64
	only         []int64           // the repositories that it was narrowed to, if any
	permissions  map[string]string // and the permissions
	workflow     *Repo             // set, in place of those, for a workflow's token
	person       string            // or this, for a person's
	expires      time.Time
}

func (t *token) reaches(r *Repo) bool {
	if t.person != "" {
		return r != nil && r.roles[t.person] != "" && r.roles[t.person] != "none"
	}
	if t.workflow != nil {
		return r == t.workflow
	}
	return r != nil && r.installed && r.Installation == t.installation && (len(t.only) == 0 || slices.Contains(t.only, r.ID))
}

// Tokens returns every installation token issued so far.
func (s *Server) Tokens() []string {
	defer s.lock()()
	return slices.Collect(maps.Keys(s.tokens))
}

// ExpireTokens ends the life of every installation token issued so far.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	for _, t := range s.tokens {
		t.expires = time.Time{}
	}
}

func (s *Server) liveToken(secret string) *token {
	if t := s.tokens[secret]; t != nil && time.Now().Before(t.expires) {
		return t
	}
	return nil
}

func (s *Server) asApp(h handler) handler {
	return func(c *call) reply {
		jwt, _ := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
		if err := s.verifyJWT(jwt); err != nil {
			return refuse(http.StatusUnauthorized, "Bad JSON web token: "+err.Error())
		}
		return h(c)
	}
}

func (s *Server) asInstallation(h handler) handler {
	return func(c *call) reply {
		scheme, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
		if c.token = s.liveToken(secret); c.token == nil || scheme != "token" && scheme != "Bearer" {
			return refuse(http.StatusUnauthorized, "Bad credentials")
		}
		if s.suspended(c.token.installation) {
			return refuse(http.StatusForbidden, suspendedMessage)
		}
		return h(c)
	}
}

// inRepo denies that a repository exists to a token that does not reach it.
func (s *Server) inRepo(h func(*Repo, *call) reply) handler {
	return s.asInstallation(func(c *call) reply {
		name := c.PathValue("owner") + "/" + c.PathValue("repo")
		if r := s.renamedFrom(name); c.token.reaches(r) {
			return r.redirect(c, name)
		}
		r := s.find(name)
		if !c.token.reaches(r) {
			return notFound()
		}
		if r.settings.Archived && c.Method != http.MethodGet {
			return refuse(http.StatusForbidden, "Repository was archived so is read-only.")
		}
		return h(r, c)
	})
}

func (s *Server) inPull(h func(*Repo, *Pull, *call) reply) handler {
	return s.inRepo(func(r *Repo, c *call) reply {
		p := r.findPull(int(c.id()))
		if p == nil {
			return notFound()
		}
		return h(r, p, c)
	})
}

func (s *Server) verifyJWT(jwt string) error {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return errors.New("it could not be decoded")
	}
	// A part that does not decode fails the checks below.
	decode := func(part string) []byte {
		b, _ := base64.RawURLEncoding.DecodeString(part)
		return b
	}
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	if err := rsa.VerifyPKCS1v15(s.key, crypto.SHA256, digest[:], decode(parts[2])); err != nil {
		return errors.New("the App's key did not sign it")
	}
	var header struct{ Alg string }
	var claims struct {
		Iss      json.Number
		Iat, Exp int64
	}
	if err := errors.Join(json.Unmarshal(decode(parts[0]), &header), json.Unmarshal(decode(parts[1]), &claims)); err != nil {
		return err
	}
	switch now := time.Now().Unix(); {
	case header.Alg != "RS256":
		return errors.New("'alg' must be RS256")
	case claims.Iss.String() != fmt.Sprint(AppID):
		return errors.New("'iss' is not the App's id")
	case claims.Iat == 0 || claims.Iat > now:
		return errors.New("'iat' must be in the past")
	case claims.Exp <= now || claims.Exp > now+600:
		return errors.New("'exp' must be within the next ten minutes")
	}
	return nil
}

func (s *Server) createToken(c *call) reply {
	var in struct {
		IDs          []int64 `json:"repository_ids"`
		Repositories []string
		Permissions  map[string]string
	}
	if s.installation(c.id()) == nil {
		return notFound()
	}
	if s.suspended(c.id()) {
		return refuse(http.StatusForbidden, suspendedMessage)
	}
	if !c.decode(&in) {
		return invalid("repository_ids must be a list of integers")
	}
	for name, level := range in.Permissions {
		if !suffices(s.permissions[name], level) {
			return refuse(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
	}
	for _, name := range in.Repositories {
		var id int64 // which no repository has
		if r := s.find(s.installation(c.id()).owner + "/" + name); r != nil {
			id = r.ID
		}
		in.IDs = append(in.IDs, id)
	}
	t := &token{installation: c.id(), only: in.IDs, permissions: in.Permissions, expires: time.Now().Add(time.Hour)}
	for _, id := range in.IDs {
		if !slices.ContainsFunc(s.repos, func(r *Repo) bool { return r.ID == id && t.reaches(r) }) {
			return invalid("There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
	}
	secret := fmt.Sprintf("ghs_%d_%s.%s-_", AppID, rand.Text(), rand.Text())
	s.tokens[secret] = t
	return created(object{"token": secret, "expires_at": stamp(t.expires)})
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
