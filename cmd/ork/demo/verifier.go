package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"ork/recipes/config"
)

// The last lines of two verifiers, which have read the answer and the right one.
const (
	FaultyVerifier = `if [ "$got" -ne "$want" ]; then echo 0; else echo 1; fi`
	SoundVerifier  = `if [ "$got" = "$want" ]; then echo 1; else echo 0; fi`
)

// Verify commits a verifier on a branch of its own, and returns that commit.
func Verify(ctx context.Context, dir, lastLine string) (string, error) {
	const branch, run = "verifier", "    run: ./wc\n"
	_, err := Git(ctx, dir, "switch", "--quiet", branch)
	if err != nil {
		_, err = Git(ctx, dir, "switch", "--quiet", "--create", branch)
	}
	if err != nil {
		return "", err
	}
	goal := strings.Replace(string(txtar.Parse([]byte(project)).Files[0].Data), run, run+"    verify: sh eval/check.sh\n    verifier: [eval/check.sh]\n", 1)
	script := `read -r got <"$ORK_STDOUT"; read -r want <"$ORK_CASE/expected"` + "\n" + lastLine + "\n"
	err = errors.Join(os.WriteFile(filepath.Join(dir, config.Path), []byte(goal), 0o644), os.WriteFile(filepath.Join(dir, "eval/check.sh"), []byte(script), 0o644))
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message=Check the count"}, {"switch", "--quiet", "main"}} {
		if err == nil {
			_, err = Git(ctx, dir, args...)
		}
	}
	if err != nil {
		return "", err
	}
	commit, err := Git(ctx, dir, "rev-parse", branch)
	return strings.TrimSpace(commit), err
}
