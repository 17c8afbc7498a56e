package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyToolchainsShowThroughAHome(t *testing.T) {
	home := Resolve(t.TempDir())[0]
	shown := []string{
		"sdk/go/bin/go", "sdk/go/src/runtime/proc.go",
		".cargo/bin/cargo", ".cargo/bin/rustup", ".rustup/settings.toml", ".rustup/toolchains/stable/bin/rustc",
		".pyenv/versions/3.12/bin/python3", ".pyenv/versions/3.12/lib/os.py",
		".nvm/v22/bin/node", ".nvm/v22/lib/npm", "venv/bin/pytest", "venv/pyvenv.cfg",
	}
	private := []string{
		".ssh/id", ".cargo/credentials.toml", ".nvm/v22/etc/npmrc", ".pyenv/shims/python3", "bin/ruby", "lib/notes",
		".local/bin/java", ".local/share/keyrings/login", "go/bin/tool", "repo/bin/cc", "repo/lib/expected",
	}
	for _, name := range append(slices.Concat(shown, private), ".pyenv/version") {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("3.12\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"bin/go": "sdk/go/bin/go", ".nvm/v22/share": ".ssh"} {
		if err := os.Symlink(filepath.Join(home, target), filepath.Join(home, link)); err != nil {
			t.Fatal(err)
		}
	}
	expand := func(list string) string { return strings.ReplaceAll(list, "~", home) }
	t.Setenv("HOME", home)
	t.Setenv("RUSTUP_HOME", "")
	t.Setenv("PYENV_VERSION", "")
	t.Setenv("PATH", expand("~:.:~/repo/bin:~/bin:~/.local/bin:~/go/bin:~/.cargo/bin:~/.pyenv/shims:~/.nvm/v22/bin:~/venv/bin"))

	v := Look([]string{filepath.Join(home, "repo")})
	for _, name := range slices.Concat(shown, private, []string{".nvm/v22/share/id"}) {
		if got := Within(filepath.Join(home, name), v.Toolchains...); got != slices.Contains(shown, name) {
			t.Errorf("%s: shown is %t", name, got)
		}
	}
	if want := expand("~/sdk/go/bin:~/.cargo/bin:~/.pyenv/versions/3.12/bin:~/.nvm/v22/bin:~/venv/bin:/usr/bin"); !strings.HasPrefix(v.Env["PATH"], want) {
		t.Errorf("PATH is %s, want %s", v.Env["PATH"], want)
	}

	t.Setenv("PIP_FIND_LINKS", home)
	t.Setenv("PIP_CERT", expand("~/repo/lib/expected"))
	t.Setenv("SSL_CERT_FILE", expand("~/lib/notes"))
	files := slices.DeleteFunc(NetworkFiles([]string{expand("~/repo")}), func(f string) bool { return !Within(f, home) })
	if !slices.Equal(files, []string{expand("~/lib/notes")}) {
		t.Errorf("the network's files are %v", files)
	}
}
