//go:build linux

package docker

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/client"

	"ork/recipes/plan"
	"ork/runner/sandbox/archive"
	"ork/runner/workspace"
)

const (
	builtName   = "ork-built" // of every image that ork builds; the tag is its key
	buildMemory = 8 << 30
)

// Prepare pulls or builds an image that the engine lacks.
func (e *Engine) Prepare(ctx context.Context, image plan.Image, files workspace.Tar) (id string, result plan.StepResult, err error) {
	name := image.Name
	if name == "" {
		name = builtName + ":" + image.Key()
	}
	found, err := e.client.ImageInspect(ctx, name)
	if !cerrdefs.IsNotFound(err) && !cerrdefs.IsInvalidArgument(err) {
		return found.ID, result, err
	}
	limited, cancel := context.WithTimeout(ctx, image.Time)
	defer cancel()
	if image.Name == "" {
		result, err = e.build(limited, name, image, files)
	} else if err = e.pull(limited, name); err != nil && !client.IsErrConnectionFailed(err) {
		result.Refused, err = fmt.Sprintf("the image %.200q is not on the runner, and cannot be pulled: %.500s", name, err), nil
	}
	if limited.Err() != nil {
		return "", plan.StepResult{Limit: plan.TimeLimit, Stderr: "while its image was made\n" + result.Stdout}, ctx.Err()
	}
	if err != nil || !result.OK() {
		return "", result, err
	}
	found, err = e.client.ImageInspect(ctx, name)
	return found.ID, plan.StepResult{}, err
}

func (e *Engine) build(ctx context.Context, name string, image plan.Image, files workspace.Tar) (plan.StepResult, error) {
	opts := build.ImageBuildOptions{
		Tags: []string{name}, Dockerfile: image.Dockerfile, Target: image.Target, BuildArgs: map[string]*string{},
		Version: build.BuilderV1, Remove: true, ForceRemove: true, Memory: buildMemory, MemorySwap: buildMemory,
	}
	for arg, value := range image.Args {
		opts.BuildArgs[arg] = &value
	}
	hint := ""
	if !image.Online {
		opts.NetworkMode, hint = "none", " (it had no network, which takes the grant "+plan.BuildInternet+")"
		if line, err := download(image.Dockerfile, files); err != nil {
			return plan.StepResult{}, err
		} else if line != "" {
			return plan.StepResult{Refused: fmt.Sprintf("its Dockerfile could download with %.200q, which takes the grant %s", line, plan.BuildInternet)}, nil
		}
	}
	source := archive.Pipe(files)
	defer source.Close()
	progress, err := e.client.ImageBuild(ctx, source, opts)
	if cerrdefs.IsInvalidArgument(err) {
		return plan.StepResult{Refused: fmt.Sprintf("its image cannot be built: %.500s%s", err, needsBuildKit(err.Error()))}, nil
	} else if err != nil {
		return plan.StepResult{}, err
	}
	defer progress.Body.Close()
	var result plan.StepResult
	for messages := json.NewDecoder(progress.Body); ; {
		var message struct{ Stream, Error string }
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return result, nil
		case err != nil:
			return result, err
		case message.Error != "":
			return plan.StepResult{Refused: fmt.Sprintf("its image did not build%s: %.500s%s\n%s", hint, message.Error, needsBuildKit(message.Error), result.Stdout)}, nil
		}
		result.Stdout = lastOf(result.Stdout + message.Stream)
	}
}

// needsBuildKit names the fix for an error that a newer Dockerfile's syntax would cause.
// ork does not use BuildKit, which holds a build to no limit on memory.
func needsBuildKit(message string) string {
	for _, sign := range []string{"unknown instruction", "unknown flag", "buildkit"} {
		if strings.Contains(strings.ToLower(message), sign) {
			return "; if it is written for BuildKit (heredocs, --mount, --chmod, --link), build it yourself and name the image"
		}
	}
	return ""
}

func lastOf(text string) string {
	const keep = 1000
	return strings.ToValidUTF8(text[max(0, len(text)-keep):], "?")
}

// download returns a line of a Dockerfile that may fetch a URL. The engine does that
// itself, on the host's network, whatever network the build has.
func download(dockerfile string, files workspace.Tar) (string, error) {
	source := archive.Pipe(files)
	defer source.Close()
	for r := tar.NewReader(source); ; {
		h, err := r.Next()
		switch {
		case err != nil:
			return "", fmt.Errorf("looking for %s: %w", dockerfile, err)
		case h.Name != dockerfile:
		case h.Typeflag != tar.TypeReg || h.Size > 1<<20:
			return "", fmt.Errorf("%s is not a plain file of up to 1 MiB", dockerfile)
		default:
			text, err := io.ReadAll(r)
			return remoteAdd(string(text)), err
		}
	}
}

var (
	comment = regexp.MustCompile(`(?m)^[\s\pZ\x{85}\v]*(#.*)?\n`)
	add     = regexp.MustCompile(`(?im)^[\s\pZ\x{85}\v\x{feff}]*(?:ONBUILD[\s\pZ\x{85}\v]+(?:--\S*\s+)*)?ADD[\s\pZ\x{85}\v]+(?:--chown=[\w:.-]+\s+)?(.*)$`)
)

// remoteAdd errs toward refusing: a variable or an escape could spell a URL.
func remoteAdd(dockerfile string) string {
	for _, escape := range []string{`\\`, "`"} {
		joined := regexp.MustCompile(escape+`[ \t]*\r*\n`).ReplaceAllString(comment.ReplaceAllString(dockerfile, ""), "")
		for _, found := range add.FindAllStringSubmatch(joined, -1) {
			if strings.ContainsAny(found[1], ":$") || strings.Contains(found[1], `\u`) {
				return strings.TrimSpace(found[0])
			}
		}
	}
	return ""
}
