package remote

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"ork/runner/workspace"
)

// credentialVersion is the format of the credential's file.
const credentialVersion = 1

// seat is one runner's folder. Runners that share a data folder each take the
// first free seat, so each has its own credential, and gets it back on a restart.
type seat struct {
	dir  string
	lock workspace.Lock
}

// credential is what a runner keeps of having joined.
type credential struct {
	Version int    `json:"version"`
	Server  string `json:"server"`
	Token   string `json:"token_sha256"` // that it joined with
	Welcome
	// Revoked keeps the runner out even of an App that has lost its database.
	Revoked bool `json:"revoked,omitempty"`
}

func takeSeat(dir string) (seat, error) {
	for n := 1; ; n++ {
		s := seat{dir: filepath.Join(dir, fmt.Sprint("seat-", n))}
		err := os.MkdirAll(s.dir, 0o700)
		if err == nil {
			s.lock, err = workspace.TryLock(filepath.Join(s.dir, "lock"), workspace.Exclusive)
		}
		if !errors.Is(err, workspace.ErrLocked) {
			return s, err
		}
	}
}

func (s seat) file() string { return filepath.Join(s.dir, "credential.json") }

// load returns the credential, or none if it is for another server, which must
// never see it.
func (s seat) load(server string) (credential, error) {
	data, err := os.ReadFile(s.file())
	if errors.Is(err, fs.ErrNotExist) {
		return credential{}, nil
	}
	var c credential
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err == nil && c.Version > credentialVersion {
		err = errors.New("a newer ork wrote it")
	}
	if err != nil {
		return credential{}, fmt.Errorf("reading %s: %w; delete it to join anew", s.file(), err)
	}
	if c.Server != server {
		return credential{}, nil
	}
	return c, nil
}

func (s seat) save(c credential) error {
	c.Version = credentialVersion
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(s.file()+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), s.file())
}

// Fingerprint stands for a token or a credential wherever one is stored.
func Fingerprint(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
