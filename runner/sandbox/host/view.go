package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// View is the part of the host that a box sees, read-only and at the same paths.
type View struct {
	System     []string // /usr and the like; some may be links
	Toolchains []string
	// Hidden and Homes are folders to cover where they lie within the above.
	// Only Toolchains show through a home.
	Hidden, Homes []string
	Env           map[string]string // PATH, and what the toolchains need
}

// knownTools are the programs whose installation is looked for wherever it is.
func knownTools() []string {
	return []string{"go", "python3", "python", "node", "cargo", "rustc", "java", "ruby", "cc", "gcc", "clang"}
}

// Look works out the view from PATH. Nothing in the folders hide is part of it.
func Look(hide []string) View {
	v := View{Hidden: Outermost(Resolve(hide...)), Homes: homes(), Env: map[string]string{}}
	for _, pattern := range []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/java*", "/etc/crypto-policies",
	} {
		found, _ := filepath.Glob(pattern)
		v.System = append(v.System, found...)
	}
	var path []string
	seen := map[string]bool{}
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/bin") {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, bin := range Resolve(dir) {
			if !Within(bin, v.Hidden...) {
				path = append(path, v.admit(bin, seen)...)
			}
		}
	}
	v.Toolchains = Outermost(v.Toolchains)
	var unique []string
	for _, dir := range path {
		if !slices.Contains(unique, dir) && v.shows(dir) {
			unique = append(unique, dir)
		}
	}
	v.Env["PATH"] = strings.Join(unique, ":")
	return v
}

func (v *View) shows(path string) bool {
	return !Within(path, v.Hidden...) && (Within(path, v.Toolchains...) || Within(path, v.System...) && !Within(path, v.Homes...))
}

// add shows those of the named entries of dir that exist. One that is a link
// out of dir could show anything, and is left out.
func (v *View) add(dir string, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		target := Resolve(path)
		if len(target) == 1 && Within(target[0], dir) && !holds(path, v.Homes) && !Within(target[0], v.Hidden...) && !v.shows(path) {
			v.Toolchains = append(v.Toolchains, path)
		}
	}
}

// admit shows what a folder on PATH needs, and returns what stands for it on
// the box's PATH. It marks the tools that it finds as seen.
func (v *View) admit(bin string, seen map[string]bool) []string {
	parent := filepath.Dir(bin)
	if filepath.Base(bin) == "shims" && exists(filepath.Join(parent, "versions")) {
		// A shim is a slow script, whose time would count as the command's.
		var path []string
		for _, version := range chosenVersions(parent) {
			for _, bin := range Resolve(filepath.Join(parent, "versions", version, "bin")) {
				path = append(path, v.admit(bin, seen)...)
			}
		}
		return path
	}
	virtualenv := exists(filepath.Join(parent, "pyvenv.cfg"))
	if filepath.Base(bin) == "bin" && (virtualenv || !Within(bin, v.Homes...)) && !v.shows(bin) {
		v.addPrefix(parent)
	}
	var path []string
	for _, tool := range knownTools() {
		if program := Resolve(filepath.Join(bin, tool)); len(program) == 1 && isFile(program[0]) && !seen[tool] && !Within(program[0], v.Hidden...) {
			seen[tool] = true
			dir := v.addTool(tool, program[0])
			if !v.shows(bin) && exists(filepath.Join(dir, tool)) {
				path = append(path, dir)
			}
		}
	}
	return append(path, bin)
}

// addTool shows the installation of a program, and returns the program's folder.
func (v *View) addTool(tool, program string) string {
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	switch {
	case exists(filepath.Join(bin, "rustup")) && (tool == "cargo" || tool == "rustc"):
		for _, rustup := range Resolve(rustupHome()) {
			v.add(rustup, "toolchains", "settings.toml")
			v.Env["RUSTUP_HOME"] = rustup
		}
		v.add(bin, ".")
	case tool == "go" && exists(filepath.Join(prefix, "src", "runtime")):
		v.add(prefix, ".")
	case filepath.Base(bin) == "bin" && !slices.Contains(v.Homes, prefix) && filepath.Base(prefix) != ".local":
		v.addPrefix(prefix)
	}
	return bin
}

// addPrefix shows an installation's programs and libraries, and not its etc or var.
func (v *View) addPrefix(prefix string) {
	v.add(prefix, "bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
	if exists(filepath.Join(prefix, "bin", "java")) {
		v.add(prefix, "conf", "jmods", "release")
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func rustupHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup"))
}

// chosenVersions returns the versions that pyenv, or a manager like it, would use.
func chosenVersions(root string) []string {
	manager := strings.ToUpper(strings.TrimPrefix(filepath.Base(root), "."))
	if chosen := os.Getenv(manager + "_VERSION"); chosen != "" {
		return strings.Split(chosen, ":")
	}
	text, _ := os.ReadFile(filepath.Join(root, "version"))
	return strings.Fields(string(text))
}

// Fingerprint changes when a toolchain is replaced or a system library installed.
func Fingerprint(path string) string {
	files := []string{"/etc/ld.so.cache"}
	for _, dir := range filepath.SplitList(path) {
		for _, tool := range knownTools() {
			files = append(files, filepath.Join(dir, tool))
		}
	}
	rustup := rustupHome()
	compilers, _ := filepath.Glob(filepath.Join(rustup, "toolchains", "*", "bin", "rustc"))
	sum := sha256.New()
	for _, name := range slices.Concat(files, compilers, []string{filepath.Join(rustup, "settings.toml")}) {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
