// Package git reads and writes a repository's objects and refs through the git
// program's plumbing. It never touches a working tree or an index, and runs git
// with hooks and the user's config off, so a repository's content can't make
// it run anything.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Repo is a repository on disk. It is safe for concurrent use.
type Repo struct {
	dir     string // the git folder
	objects objectReader
}

// Init opens the bare repository at dir, creating it if need be.
func Init(ctx context.Context, dir string) (*Repo, error) {
	if err := checkVersion(ctx); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Two at once would trip over git's own lock files.
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // not every file system has locks
	r := &Repo{dir: dir}
	if _, err := r.Run(ctx, Cmd{Args: []string{"init", "--quiet", "--bare", "--template="}}); err != nil {
		return nil, err
	}
	return r, nil
}

// At opens the bare repository that is at dir, an absolute path.
func At(dir string) *Repo { return &Repo{dir: dir} }

// Clone is the repository that a person works in.
type Clone struct {
	*Repo
	// Folders holds its working tree, if it has one, and its git folder.
	Folders []string
	// Shared is the git folder that all of its working trees share.
	Shared string
}

// Discover opens the repository that dir lies in.
func Discover(ctx context.Context, dir string) (*Clone, error) {
	if err := checkVersion(ctx); err != nil {
		return nil, err
	}
	// This one call keeps the user's config, which may list safe directories.
	out, err := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--path-format=absolute",
		"--git-dir", "--git-common-dir").Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return nil, fmt.Errorf("run ork inside a git clone (git says: %s)", bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return nil, err
	}
	lines := strings.Split(string(out), "\n")
	c := &Clone{Repo: &Repo{dir: lines[0]}, Shared: lines[1], Folders: []string{lines[1]}}
	if top, err := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--show-toplevel").Output(); err == nil {
		c.Folders = append(c.Folders, strings.TrimSuffix(string(top), "\n"))
	}
	return c, nil
}

func checkVersion(ctx context.Context) error {
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	if err != nil {
		return fmt.Errorf("ork needs git 2.38 or newer on PATH: %w", err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor); err == nil && major*1000+minor < 2038 {
		return fmt.Errorf("ork needs git 2.38 or newer to merge without a working tree, and this is %s; upgrade git", bytes.TrimSpace(out))
	}
	return nil
}

// Close ends the process that reads objects. A later read starts another.
func (r *Repo) Close() { r.objects.close() }

// Cmd is one run of git.
type Cmd struct {
	Args  []string
	Env   []string // added to the environment
	Stdin io.Reader
	// AsUser keeps the user's config and credentials, for a fetch on their behalf.
	AsUser bool
}

// Error is a run of git that exited non-zero.
type Error struct {
	Verb           string
	ExitCode       int
	Stdout, Stderr string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s exited with %d: %s", e.Verb, e.ExitCode, e.Stderr)
}

// StateError is a state of the repository that a person must change. It says how.
type StateError string

func (e StateError) Error() string { return string(e) }

// Run runs git and returns its output, less the final line end.
func (r *Repo) Run(ctx context.Context, c Cmd) (string, error) {
	cmd := r.command(ctx, c.Args...)
	if c.AsUser {
		// With no terminal, ssh fails where it would wait to ask.
		cmd.Env, cmd.SysProcAttr = append(slices.DeleteFunc(os.Environ(), placesGit), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"), &syscall.SysProcAttr{Setsid: true}
	}
	cmd.Env = append(cmd.Env, c.Env...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, &stdout, &stderr
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return "", &Error{Verb: c.Args[0], ExitCode: exit.ExitCode(), Stdout: stdout.String(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return strings.TrimRight(stdout.String(), "\n"), err
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.Run(ctx, Cmd{Args: args})
}

// answer runs a command that says "no" by exiting 1.
func (r *Repo) answer(ctx context.Context, c Cmd) (out string, yes bool, err error) {
	out, err = r.Run(ctx, c)
	var failed *Error
	if errors.As(err, &failed) && failed.ExitCode == 1 {
		return failed.Stdout, false, nil
	}
	return out, err == nil, err
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"--git-dir", r.dir, "--no-replace-objects",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "core.attributesFile=" + os.DevNull, "-c", "core.excludesFile=" + os.DevNull,
		"-c", "gc.autoDetach=false",
	}, args)...)
	// Away from the working tree, paths are never relative to a sub-folder.
	cmd.Dir = r.dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), steersGit),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		// git would read attributes from what the user has staged. Nothing writes this file.
		"GIT_INDEX_FILE="+filepath.Join(r.dir, "ork-has-no-index"))
	// Ctrl-C goes to ork alone, which then still needs git to record what is
	// finished. SIGTERM, unlike SIGKILL, lets git remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// steersGit reports whether a variable changes what git does, other than whom
// it trusts on the network.
func steersGit(variable string) bool {
	return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_SSL_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=")
}

// placesGit reports whether a variable steers git, other than to a user's config and credentials.
func placesGit(variable string) bool {
	return steersGit(variable) && !slices.ContainsFunc([]string{"GIT_CONFIG_", "GIT_SSH", "GIT_ASKPASS="}, func(kept string) bool { return strings.HasPrefix(variable, kept) })
}
