// Package host decides what a box may see of the machine that it runs on: a
// few variables, the system's programs, and the toolchains on PATH.
package host

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ork/recipes/plan"
)

// Env returns a box's variables: those that every box gets, then with network
// those that say how to reach registries, then each of more in turn.
func Env(network bool, more ...map[string]string) map[string]string {
	// A box may not choose its CPUs, and LLVM's and Intel's OpenMP abort if they try and fail.
	// Told not to try, they abort as they start again in a forked child.
	env := map[string]string{"HOME": plan.HomeDir, "KMP_AFFINITY": "disabled", "KMP_INIT_AT_FORK": "false"}
	names := []string{"LANG"}
	if network {
		names = slices.Concat(names, registryVariables(), fileVariables())
	}
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	for _, m := range more {
		maps.Copy(env, m)
	}
	return env
}

func registryVariables() []string {
	return []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE",
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_INDEX_URL", "UV_DEFAULT_INDEX",
		"NPM_CONFIG_REGISTRY", "npm_config_registry", "COREPACK_NPM_REGISTRY",
	}
}

// fileVariables name certificates, or a folder of packages.
func fileVariables() []string {
	return []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO",
		"PIP_CERT", "PIP_FIND_LINKS", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO",
	}
}

// NetworkFiles returns the files and folders that the network's variables name,
// except those that would show a home or any of the folders hide.
func NetworkFiles(hide []string) []string {
	var files []string
	hide = Resolve(hide...)
	for _, name := range fileVariables() {
		file := os.Getenv(name)
		if target := Resolve(file); filepath.IsAbs(file) && len(target) == 1 && !Within(target[0], hide...) && !holds(target[0], slices.Concat(hide, homes())) {
			files = append(files, filepath.Clean(file))
		}
	}
	return Outermost(files)
}

func homes() []string {
	own, _ := os.UserHomeDir()
	return slices.DeleteFunc(Resolve(own, "/home", "/root"), func(dir string) bool { return dir == "/" })
}

// holds reports whether any of paths is dir, or lies under it.
func holds(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return Within(path, dir) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Within reports whether path is one of dirs, or lies under one.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	})
}

// Outermost sorts paths, and drops those that lie under another.
func Outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !Within(path, kept...) {
			kept = append(kept, path)
		}
	}
	return kept
}

// Resolve follows the links in each path, and drops those that lead nowhere.
func Resolve(paths ...string) []string {
	var resolved []string
	for _, path := range paths {
		if abs, err := filepath.Abs(path); err == nil && path != "" {
			if target, err := filepath.EvalSymlinks(abs); err == nil {
				resolved = append(resolved, target)
			}
		}
	}
	return resolved
}
