package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
	"golang.org/x/oauth2"
)

// ErrSignedOut means that a person's token has expired, or was revoked.
var ErrSignedOut = errors.New("the sign-in has ended")

// SignIn is GitHub's web flow, by which a person shows the App who they are.
type SignIn struct {
	app    *App
	config oauth2.Config
}

// SignIn returns the flow for the App's client. callback must be among its callback URLs.
func (a *App) SignIn(clientID, clientSecret, callback string) *SignIn {
	web := WebRoot(strings.TrimSuffix(a.root.String(), "/"))
	return &SignIn{a, oauth2.Config{
		ClientID: clientID, ClientSecret: clientSecret, RedirectURL: callback,
		Endpoint: oauth2.Endpoint{AuthURL: web + "/login/oauth/authorize", TokenURL: web + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams},
	}}
}

// WebRoot returns where the pages are of the GitHub with this API.
func WebRoot(api string) string {
	if web, enterprise := strings.CutSuffix(api, "/api/v3"); enterprise {
		return web
	}
	return strings.Replace(api, "://api.", "://", 1)
}

// URL is where to send a browser. Only who knows the verifier can use the code that comes of it.
func (s *SignIn) URL(state, verifier string) string {
	return s.config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
}

// Person is someone who has signed in.
type Person struct{ Login, Token string }

// Finish trades the code that a browser came back with.
func (s *SignIn) Finish(ctx context.Context, code, verifier string) (Person, error) {
	client := &http.Client{CheckRedirect: followReads, Timeout: 30 * time.Second}
	token, err := s.config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, client), code, oauth2.VerifierOption(verifier))
	if err != nil {
		return Person{}, fmt.Errorf("trading a sign-in's code, with ORK_CLIENT_ID and ORK_CLIENT_SECRET: %w", err)
	}
	api, err := s.as("Bearer " + token.AccessToken)
	if err != nil {
		return Person{}, err
	}
	user, _, err := api.Users.Get(ctx, "")
	if err != nil {
		return Person{}, fmt.Errorf("asking who has signed in: %w", err)
	}
	return Person{user.GetLogin(), token.AccessToken}, nil
}

// Access returns the App's repositories that a person was given access to, by id, and for
// each whether they may push. It asks with their token, so their organisation's rules for
// single sign-on apply, and it takes none of the App's rate limit.
func (s *SignIn) Access(ctx context.Context, p Person) (map[int64]bool, error) {
	api, err := s.as("Bearer " + p.Token)
	if err != nil {
		return nil, err
	}
	pushes := map[int64]bool{}
	for in, err := range api.Apps.ListUserInstallationsIter(ctx, new(fullPages())) {
		if status(err) == http.StatusUnauthorized {
			return nil, ErrSignedOut
		} else if err != nil {
			return nil, fmt.Errorf("listing the installations of %s: %w", p.Login, err)
		}
		for r, err := range api.Apps.ListUserReposIter(ctx, in.GetID(), new(fullPages())) {
			if code := status(err); code == http.StatusForbidden || code == http.StatusNotFound { // suspended, or closed to them
				break
			} else if err != nil {
				return nil, fmt.Errorf("listing the repositories of %s: %w", p.Login, err)
			}
			if may := r.GetPermissions(); may.GetPull() {
				pushes[r.GetID()] = may.GetPush()
			}
		}
	}
	return pushes, nil
}

// End revokes a person's token, so that a copy of their cookie is of no use either.
func (s *SignIn) End(ctx context.Context, p Person) error {
	basic := &http.Request{Header: http.Header{}}
	basic.SetBasicAuth(s.config.ClientID, s.config.ClientSecret)
	api, err := s.as(basic.Header.Get("Authorization"))
	if err == nil {
		_, err = api.Authorizations.Revoke(ctx, s.config.ClientID, p.Token)
	}
	return err
}

func (s *SignIn) as(credential string) (*gh.Client, error) {
	return s.app.client(authorized(credential))
}

// authorized adds itself to requests, which oneHost has copied.
type authorized string

func (a authorized) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", string(a))
	return http.DefaultTransport.RoundTrip(req)
}
