package github

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/app/forge"
	"ork/app/git"
)

// Tip returns the commit at a branch, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	ref := "refs/heads/" + branch
	out, err := r.remote(ctx, "", "ls-remote", "--heads", remoteName, ref)
	if err != nil {
		return "", fmt.Errorf("reading branch %s: %w", branch, err)
	}
	// The pattern also matches any ref that merely ends in it.
	for line := range strings.Lines(out) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			// Flat, so that a deleted branch "a" is not in the way of a later "a/b".
			local := "refs/github/heads/" + strings.ReplaceAll(branch, "/", "%2F")
			if err := r.fetch(ctx, map[string]string{local: commit}); err != nil {
				return "", err
			}
			return commit, nil
		}
	}
	return "", nil
}

// Move points a branch at the commit to, if it is still at from. An empty from
// creates the branch. A branch that is already at to counts as moved.
func (r *Repo) Move(ctx context.Context, branch, from, to string) error {
	// To git, an empty source deletes the branch, and a name means a local ref.
	if !isCommitID(to) || from != "" && !isCommitID(from) {
		return fmt.Errorf("moving branch %s from %q to %q: both must be full commit ids", branch, from, to)
	}
	ref := "refs/heads/" + branch
	_, err := r.remote(ctx, "", "push", "--porcelain", "--force-with-lease="+ref+":"+from, remoteName, to+":"+ref)
	if err == nil {
		return nil
	}
	var report string
	if failed, ok := errors.AsType[*git.Error](err); ok {
		report = strings.TrimSpace(failed.Stdout)
	}
	if strings.Contains(report, "[rejected] (stale info)") {
		return fmt.Errorf("moving branch %s: %w", branch, forge.ErrStale)
	}
	err = fmt.Errorf("moving branch %s: %w\n%s", branch, err, report)

	// GitHub refused, or its answer was lost. The branch shows which.
	tip, tipErr := r.Tip(ctx, branch)
	switch {
	case tipErr != nil || tip == from:
		return err
	case tip == to:
		return nil
	case tip != "" && !strings.Contains(report, "[remote rejected]"):
		// ErrStale promises that nothing changed, but the push may have landed
		// and been built upon since.
		if landed, err := r.landed(ctx, from, to, tip); landed || err != nil {
			return err
		}
	}
	return fmt.Errorf("moving branch %s: %w", branch, forge.ErrStale)
}

// landed reports whether a branch that went from from to tip gained to.
func (r *Repo) landed(ctx context.Context, from, to, tip string) (bool, error) {
	args := []string{"rev-list", "--ignore-missing", tip}
	if from != "" {
		args = append(args, "^"+from)
	}
	gained, err := r.mirror.Run(ctx, git.Cmd{Args: args})
	return strings.Contains(gained, to), err
}

func isCommitID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == "" && strings.Trim(s, "0") != ""
}

// fetch brings commits into the mirror, each under a ref that keeps it from
// being pruned. Asking by id gets the very commit that GitHub named, however
// its branch has moved since, and a fork's too.
func (r *Repo) fetch(ctx context.Context, commits map[string]string) error {
	r.fetchMu.Lock()
	defer r.fetchMu.Unlock()
	var refspecs strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(commits)) {
		commit := commits[ref]
		if !isCommitID(commit) {
			return fmt.Errorf("GitHub named the commit %q for %s", commit, ref)
		}
		if r.fetched[ref] != commit {
			fmt.Fprintf(&refspecs, "+%s:%s\n", commit, ref)
		}
	}
	if refspecs.Len() == 0 {
		return nil
	}
	if _, err := r.remote(ctx, refspecs.String(), "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--stdin", remoteName); err != nil {
		return fmt.Errorf("fetching from GitHub: %w", err)
	}
	maps.Copy(r.fetched, commits)
	return nil
}

// remoteName is a remote that exists only in the environment of a command.
const remoteName = "github"

// remote runs a git command that talks to GitHub.
func (r *Repo) remote(ctx context.Context, stdin string, args ...string) (string, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return "", err
	}
	for retried := false; ; retried = true {
		token, err := r.tokens.get(ctx)
		if err != nil {
			return "", err
		}
		credential := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
		out, err := r.mirror.Run(ctx, git.Cmd{Args: args, Env: remoteEnv(h.cloneURL.String(), credential), Stdin: strings.NewReader(stdin)})
		failed, ok := errors.AsType[*git.Error](err)
		if !ok {
			return out, err
		}
		// Git repeats what a server or a proxy says, which may quote the request.
		redact := strings.NewReplacer(token, "[token]", credential, "[token]").Replace
		failed.Stdout, failed.Stderr = redact(failed.Stdout), redact(failed.Stderr)
		if !retried && wantsPassword(failed) {
			r.tokens.drop(token)
			continue
		}
		if !strings.Contains(failed.Stdout, "rejected]") {
			r.relocate() // it may have been renamed or removed
		}
		return "", failed
	}
}

// wantsPassword recognises how git ends after a 401.
func wantsPassword(e *git.Error) bool {
	return strings.Contains(e.Stderr, "could not read Username") || strings.Contains(e.Stderr, "Authentication failed")
}

// remoteEnv configures git through the environment, since other users can read
// a command line, and a file would outlive the command.
func remoteEnv(url, credential string) []string {
	config := [][2]string{
		{"remote." + remoteName + ".url", url},
		{"http.extraHeader", "Authorization: Basic " + credential},
		{"http.followRedirects", "false"}, // git would take the header along
		// A dead connection must not hold a repository's turn for ever.
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", "120"},
	}
	env := []string{"GIT_ASKPASS=", fmt.Sprint("GIT_CONFIG_COUNT=", len(config))}
	for i, c := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, c[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, c[1]))
	}
	return env
}
