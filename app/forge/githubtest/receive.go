package githubtest

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// update is one ref's part in a push. An id of zeros means that there is none.
type update struct{ from, to, ref string }

func absent(id string) bool { return strings.Trim(id, "0") == "" }

// receive carries out a push, and returns git's report on it. git's own
// receive-pack could apply the rules only through hooks, which are slow.
func (r *Repo) receive(t *token, request []byte) []byte {
	updates, capabilities, pack := parsePush(request)
	if len(updates) == 0 {
		return nil // git probes the server before a large push
	}
	report := packet("unpack ok\n")
	if len(pack) > 0 {
		cmd := r.command("unpack-objects", "-q")
		cmd.Stdin = bytes.NewReader(pack)
		r.output(cmd)
	}
	for _, u := range updates {
		if err := r.apply(t, u); err != nil {
			report += packet(fmt.Sprintf("ng %s %v\n", u.ref, err))
		} else {
			report += packet("ok " + u.ref + "\n")
		}
	}
	r.sync(t.login())
	if report += "0000"; strings.Contains(capabilities, "side-band") {
		report = packet("\x01"+report) + "0000"
	}
	return []byte(report)
}

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

func parsePush(request []byte) (updates []update, capabilities string, pack []byte) {
	for len(request) >= 4 {
		size, err := strconv.ParseUint(string(request[:4]), 16, 16)
		if err != nil || size < 4 || int(size) > len(request) {
			return updates, capabilities, request[4:]
		}
		line, more, _ := strings.Cut(string(request[4:size]), "\x00")
		if f := strings.Fields(line); len(f) == 3 {
			updates = append(updates, update{f[0], f[1], f[2]})
		}
		capabilities, request = capabilities+more, request[size:]
	}
	return nil, "", nil
}

func (r *Repo) apply(t *token, u update) error {
	if err := r.mayPush(t, u); err != nil {
		return err
	}
	if r.command("update-ref", "--", u.ref, u.to, u.from).Run() != nil {
		return fmt.Errorf("cannot lock ref '%s': expected %s", u.ref, u.from)
	}
	return nil
}

func (r *Repo) mayPush(t *token, u update) error {
	var rules policy
	if branch, ok := strings.CutPrefix(u.ref, "refs/heads/"); ok {
		rules = r.policy(branch, t.login())
	}
	switch {
	case strings.HasPrefix(u.ref, "refs/pull/"):
		return errors.New("deny updating a hidden ref")
	case strings.HasPrefix(u.ref, "refs/heads/gh-readonly-queue/"),
		absent(u.to) && rules.noDelete,
		!absent(u.to) && (rules.noPush || rules.queue),
		!absent(u.to) && !absent(u.from) && rules.noForce && !r.contains(u.to, u.from):
		return errors.New("push declined due to repository rule violations")
	case absent(u.to):
		return nil
	}
	// A workflow needs no permission only if some branch has the same one now.
	brought, err := r.command("ls-tree", "-r", u.to, ".github/workflows/").Output()
	if err != nil {
		return errors.New("missing necessary objects")
	}
	if len(brought) == 0 || r.s.permits(t, "workflows", "write") {
		return nil
	}
	var present strings.Builder
	for _, tip := range r.branches {
		present.WriteString(r.git("ls-tree", "-r", tip, ".github/workflows/") + "\n")
	}
	for entry := range strings.Lines(string(brought)) {
		if _, path, _ := strings.Cut(strings.TrimSpace(entry), "\t"); !strings.Contains(present.String(), entry) {
			return fmt.Errorf("refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission", path)
		}
	}
	return nil
}
