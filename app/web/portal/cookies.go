package portal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// The cookies. A name is sealed along with a value, so one can't stand for the other.
const (
	sessionCookie = "ork-session-1"
	flowCookie    = "ork-signin-1"
)

// jar keeps values in the browser, which can neither read nor change them. Its key
// follows from the client secret: replicas agree on it, and a new secret signs everyone out.
type jar struct {
	seal   cipher.AEAD
	secure bool
	now    func() time.Time
}

func newJar(s Settings, now func() time.Time) jar {
	key := sha256.Sum256([]byte("ork cookies\x00" + s.clientSecret))
	block, _ := aes.NewCipher(key[:]) // neither can fail with a key of this size
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	return jar{seal, strings.HasPrefix(s.publicURL, "https:"), now}
}

// name has the prefix that keeps a neighbouring subdomain from planting the cookie.
func (j jar) name(cookie string) string {
	if j.secure {
		return "__Host-" + cookie
	}
	return cookie
}

func (j jar) set(w http.ResponseWriter, cookie, value string, seconds int) {
	// Lax, because the links that lead here are on GitHub.
	http.SetCookie(w, &http.Cookie{Name: j.name(cookie), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: j.secure, SameSite: http.SameSiteLaxMode})
}

func (j jar) remove(w http.ResponseWriter, cookie string) { j.set(w, cookie, "", -1) }

type sealed[T any] struct {
	Value   T
	Expires time.Time
}

func put[T any](j jar, w http.ResponseWriter, cookie string, value T, life time.Duration) {
	plain, _ := json.Marshal(sealed[T]{value, j.now().Add(life)}) // the values are structs of strings
	j.set(w, cookie, base64.RawURLEncoding.EncodeToString(j.seal.Seal(nil, nil, plain, []byte(cookie))), int(life.Seconds()))
}

func open[T any](j jar, r *http.Request, cookie string) (none T, valid bool) {
	c, err := r.Cookie(j.name(cookie))
	if err != nil {
		return none, false
	}
	data, _ := base64.RawURLEncoding.DecodeString(c.Value) // what does not decode does not open
	plain, err := j.seal.Open(nil, nil, data, []byte(cookie))
	var s sealed[T]
	if err != nil || json.Unmarshal(plain, &s) != nil || j.now().After(s.Expires) {
		return none, false
	}
	return s.Value, true
}
