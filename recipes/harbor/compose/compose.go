// Package compose reads the part of Docker Compose's format that tasks use. It reads
// nothing of the host, and refuses a key that it does not know, so that none is a way
// past the runner's grants.
package compose

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// File is the Compose file's name in an environment's folder.
const File = "docker-compose.yaml"

// Main is the service in which an agent works.
const Main = "main"

const (
	maxFile     = 1 << 20
	maxServices = 32
)

// Project is an environment's folder, and what to read it with.
type Project struct {
	Dir   string    // for messages
	Files tree.Tree // relative to Dir
	// Image, if set, is Main's, unless the file gives it another.
	Image string
	// Variables are all that the file's templates can see, besides those of its .env.
	Variables map[string]string
	// Trees takes those that the services name.
	Trees tree.Set
}

// Service is a container, without the limits and the internet that are its task's to give.
type Service struct {
	Name      string
	Container plan.Container
	Env       map[string]string
	// After names the services to start first, each with whether it must also be ready.
	After map[string]bool

	line    int
	tag     string   // the name of the image that it builds
	awaited []string // those that must have ended well
}

// reader gathers mistakes as it goes.
type reader struct {
	Project
	file     string
	internal map[string]bool // by network
	volumes  []string
	mistakes textfile.Mistakes
	failure  error // to read a file
}

// Load returns the services in an order in which they can start. With no Compose file
// there is Main alone. A Network's Internet says only that it is not internal.
func Load(p Project) ([]Service, error) {
	r := &reader{Project: p, file: p.Dir + "/" + File, internal: map[string]bool{"default": false}}
	r.Variables = r.dotenv(".env", 0, false)
	maps.Copy(r.Variables, p.Variables)
	maps.Copy(r.Variables, harborVariables())
	var all []Service
	for _, f := range r.top() {
		if s, enabled := r.service(f); enabled {
			all = append(all, s)
		}
	}
	if r.mistakes.Len() == 0 {
		all = r.order(r.link(all))
	}
	return all, errors.Join(r.failure, r.mistakes.Err())
}

// logsOnHost stands for the host's folder of logs. ork keeps them in the container.
const logsOnHost = "/harbor-logs"

const mainImage = "harbor-main"

// harborVariables are those that Harbor gives to Compose files.
func harborVariables() map[string]string {
	v := map[string]string{"CONTEXT_DIR": ".", "MAIN_IMAGE_NAME": mainImage, "PREBUILT_IMAGE_NAME": mainImage}
	for name, dir := range map[string]string{"AGENT_LOGS": "agent", "VERIFIER_LOGS": "verifier", "ARTIFACTS": "artifacts"} {
		v["HOST_"+name+"_PATH"], v["ENV_"+name+"_PATH"] = logsOnHost, "/logs/"+dir
	}
	return v
}

// top reads the file's networks and volumes, and returns its services.
func (r *reader) top() []field {
	var services []field
	if text, found := r.read(File); found {
		for _, f := range r.fields(field{Key: File, Value: textfile.YAML(r.file, text, maxFile, &r.mistakes)}) {
			switch f.Key {
			case "services":
				services = r.fields(f)
			case "networks":
				r.declareNetworks(f)
			case "volumes":
				r.declareVolumes(f)
			case "version", "name":
			default:
				r.unknown(f)
			}
		}
	}
	if len(services) > maxServices {
		r.refuse(0, fmt.Sprintf("there are more than the limit of %d services", maxServices), "use fewer")
		return nil
	}
	if !slices.ContainsFunc(services, func(f field) bool { return f.Key == Main }) {
		services = append(services, field{Key: Main})
	}
	return services
}

func (r *reader) declareNetworks(all field) {
	for _, network := range r.fields(all) {
		r.internal[r.name(network)] = false
		for _, f := range r.fields(network) {
			switch {
			case f.Key == "internal":
				r.internal[network.Key] = r.truth(f)
			case f.Key == "driver" && r.text(f) == "bridge", f.Key == "name", f.Key == "labels":
			default:
				r.unknown(f)
			}
		}
	}
}

func (r *reader) declareVolumes(all field) {
	for _, volume := range r.fields(all) {
		r.volumes = append(r.volumes, r.name(volume))
		for _, f := range r.fields(volume) {
			if f.Key != "name" && f.Key != "labels" && (f.Key != "driver" || r.text(f) != "local") {
				r.unknown(f)
			}
		}
	}
}

// link settles what services say of each other.
func (r *reader) link(all []Service) []Service {
	for i := range all {
		s := &all[i]
		for _, other := range all {
			if name := s.Container.Image.Name; name != "" && other.Name != s.Name && (name == other.tag || name == mainImage && other.Name == Main) {
				s.Container.Image = other.Container.Image
			}
			s.Container.Once = s.Container.Once || slices.Contains(other.awaited, s.Name)
		}
	}
	return all
}

func (r *reader) order(left []Service) []Service {
	var ordered []Service
	started := map[string]bool{}
	waitsFor := func(s Service) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(s.After)), func(name string) bool { return started[name] })
	}
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(s Service) bool { return len(waitsFor(s)) == 0 })
		if i < 0 {
			r.refuse(left[0].line, fmt.Sprintf("the service %q waits for %q, which never starts", left[0].Name, strings.Join(waitsFor(left[0]), ", ")), "correct the name, or break the circle")
			return nil
		}
		ordered, started[left[i].Name] = append(ordered, left[i]), true
		left = slices.Delete(left, i, i+1)
	}
	return ordered
}
