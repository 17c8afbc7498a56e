package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// secrets is the folder that holds the App's credentials.
type secrets struct{ dir string }

func (s secrets) keyFile() string { return filepath.Join(s.dir, "app.pem") }
func (s secrets) envFile() string { return filepath.Join(s.dir, "ork.env") }

// ready proves that save would work. GitHub hands out the credentials only once.
func (s secrets) ready() error {
	if strings.ContainsFunc(s.dir, unicode.IsControl) {
		return refuse("an env file can't name the folder %q; choose another with --dir", s.dir)
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return refuse("there is nowhere to save the App's key (%w); choose another folder with --dir", err)
	}
	for _, file := range []string{s.keyFile(), s.envFile()} {
		err := create(file, strings.Repeat("\n", 4096))
		if errors.Is(err, fs.ErrExist) {
			return refuse("%s exists, and ork never overwrites a secret; for another App, choose another folder with --dir", file)
		}
		if err == nil {
			err = os.Remove(file)
		}
		if err != nil {
			return refuse("there is nowhere to save the App's key (%w); choose another folder with --dir", err)
		}
	}
	return nil
}

// create writes a new file that only its owner can read. It follows no link.
func create(file, content string) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}

// save writes both files, and reports whether a value had to be quoted.
func (s secrets) save(o Registration, c credentials) (quoted bool, err error) {
	if o.publicURL() == "" { // a sign-in would have nowhere to end
		c.ClientID, c.ClientSecret = "", ""
	}
	var env strings.Builder
	for _, v := range []struct{ name, value string }{
		{"ORK_APP_ID", fmt.Sprint(c.ID)},
		{"ORK_PRIVATE_KEY_FILE", s.keyFile()},
		{"ORK_WEBHOOK_SECRET", c.WebhookSecret},
		{"ORK_GITHUB_URL", o.Host.api},
		{"ORK_OWNERS", c.Owner.Login},
		{"ORK_PUBLIC_URL", o.publicURL()},
		{"ORK_CLIENT_ID", c.ClientID},
		{"ORK_CLIENT_SECRET", c.ClientSecret},
	} {
		if v.value != "" {
			fmt.Fprintf(&env, "%s=%s\n", v.name, Quote(v.value))
			quoted = quoted || Quote(v.value) != v.value
		}
	}
	return quoted, errors.Join(create(s.keyFile(), c.PEM), create(s.envFile(), env.String()))
}

var plainValue = regexp.MustCompile(`^[\pL\pN_/.:,@%+=-]+$`)

// Quote writes a value so that a shell and systemd read it alike. It adds quotes
// only where it must, since Docker's --env-file would keep them.
func Quote(value string) string {
	if plainValue.MatchString(value) {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(value) + `"`
}
