package compose

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// Dockerfile is the usual name of one.
const Dockerfile = "Dockerfile"

// read returns the text of a file of the project.
func (r *reader) read(name string) (text []byte, found bool) {
	f, found := r.Files.Find(name)
	if !found {
		return nil, false
	}
	text, err := textfile.Read(r.Dir+"/"+name, f, maxFile)
	if mistake, ok := errors.AsType[*textfile.Error](err); ok {
		r.mistakes.Add(mistake)
	} else if err != nil {
		r.failure = err
	}
	return text, true
}

// local cleans a path that must lie in the project.
func (r *reader) local(f field, name string) string {
	if name = path.Clean(name); !fs.ValidPath(name) || strings.HasPrefix(name, "~") {
		r.refuse(f.Line, textfile.Quote(name)+" is outside "+r.Dir, "move it there, since a task can read nothing else")
	}
	return name
}

func (r *reader) folder(dir string) tree.Tree {
	if dir == "." {
		return r.Files
	}
	return r.Files.Sub(dir)
}

// image decides between a service's image and its build. Main has defaults for both.
func (r *reader) image(s *Service, image, build field) {
	name := r.text(image)
	_, hasDockerfile := r.Files.Find(Dockerfile)
	if s.Name == Main && name == mainImage {
		name = ""
	}
	switch {
	case build.Value != nil || s.Name == Main && r.Image == "" && hasDockerfile:
		s.Container.Image, s.tag = r.build(build), name
	case name != "":
		s.Container.Image.Name = name
	case s.Name == Main && r.Image != "":
		s.Container.Image.Name = r.Image
	case s.Name == Main:
		r.mistakes.Add(&textfile.Error{File: r.Dir, Problem: "there is no Dockerfile here, and no image is named", Fix: "add one, or set `docker_image` in task.toml"})
	default:
		r.refuse(s.line, fmt.Sprintf("the service %q has no `image` or `build`", s.Name), "add one of them")
	}
}

func (r *reader) build(build field) plan.Image {
	image, dir := plan.Image{Dockerfile: Dockerfile}, "."
	if build.Value != nil && build.Value.Kind == textfile.Scalar {
		dir = r.local(build, r.text(build))
	} else {
		for _, f := range r.fields(build) {
			switch f.Key {
			case "context":
				dir = r.local(f, r.text(f))
			case "dockerfile":
				image.Dockerfile = path.Clean(r.text(f))
			case "target":
				image.Target = r.text(f)
			case "args":
				image.Args = r.variables(f)
			case "labels", "tags", "pull", "no_cache":
			default:
				r.unknown(f)
			}
		}
	}
	files := r.folder(dir)
	if f, found := files.Find(image.Dockerfile); !found || f.Size > maxFile {
		r.refuse(build.Line, fmt.Sprintf("%s has no %s of up to %s", textfile.Quote(path.Join(r.Dir, dir)), textfile.Quote(image.Dockerfile), textfile.Size(maxFile)), "correct `build`, or add the file")
	}
	image.Context = r.Trees.Add(r.ignore(dir, files, image.Dockerfile))
	return image
}

// ignore applies a context's .dockerignore, which the engine leaves to its clients.
func (r *reader) ignore(dir string, files tree.Tree, dockerfile string) tree.Tree {
	name := path.Join(dir, ".dockerignore")
	text, found := r.read(name)
	if !found {
		return files
	}
	patterns, err := ignorefile.ReadAll(bytes.NewReader(text))
	matcher, invalid := patternmatcher.New(patterns)
	if err = cmp.Or(err, invalid); err == nil {
		files = files.Filter(func(path string) bool {
			ignored, invalid := matcher.MatchesOrParentMatches(path)
			err = cmp.Or(err, invalid)
			return !ignored || path == dockerfile
		})
	}
	if err != nil {
		r.mistakes.Add(&textfile.Error{File: r.Dir + "/" + name, Problem: err.Error(), Fix: "correct the pattern"})
	}
	return files
}

func addTmpfs(c *plan.Container, at, options string) {
	if c.Tmpfs == nil {
		c.Tmpfs = map[string]string{}
	}
	c.Tmpfs[at] = options
}

// mount reads one of a service's volumes. Files of the project are copied in, not mounted.
func (r *reader) mount(s *Service, f field) {
	var source, at, kind string
	var readOnly bool
	if f.Value.Kind == textfile.Map {
		keys := r.fields(f)
		source, at, kind, readOnly = r.text(find(keys, "source")), r.text(find(keys, "target")), r.text(find(keys, "type")), r.truth(find(keys, "read_only"))
	} else if parts := strings.SplitN(r.text(f), ":", 3); len(parts) == 1 {
		at = parts[0]
	} else {
		source, at, readOnly = parts[0], parts[1], len(parts) == 3 && slices.Contains(strings.Split(parts[2], ","), "ro")
	}
	c, volume := &s.Container, plan.Volume{At: path.Clean(at), ReadOnly: readOnly}
	switch {
	case !path.IsAbs(at) || volume.At == "/":
		r.wrong(f, "mounts at absolute paths below /")
	case kind == "tmpfs":
		addTmpfs(c, at, "")
	case source == logsOnHost && s.Name == Main:
	case source == logsOnHost:
		r.refuse(f.Line, "only `main` has the task's logs", "have a collect hook of the verifier's fetch them")
	case path.IsAbs(source):
		volume.Host = path.Clean(source)
		c.Volumes = append(c.Volumes, volume)
	case kind == "bind" || strings.HasPrefix(source, ".") || strings.HasPrefix(source, "~"):
		c.Layers = append(c.Layers, r.layer(r.local(f, source), volume.At))
	case source != "" && !slices.Contains(r.volumes, source):
		r.refuse(f.Line, "there is no volume "+textfile.Quote(source), "declare it under `volumes`, or start a path with ./")
	default:
		volume.Name = source
		c.Volumes = append(c.Volumes, volume)
	}
}

func (r *reader) layer(source, at string) plan.Layer {
	file, isFile := r.Files.Find(source)
	if !isFile {
		return plan.Layer{At: at, Tree: r.Trees.Add(r.folder(source)), Fresh: true, Shared: true}
	}
	file.Path = path.Base(at)
	return plan.Layer{At: path.Dir(at), Tree: r.Trees.Add(tree.New(file))}
}
