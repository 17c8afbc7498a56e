package runner

import (
	"slices"

	"ork/recipes/plan"
)

// images lists the images that the job uses, with "" for boxes that have none.
func (j Job) images() []string {
	var images []string
	use := func(image string) {
		if !slices.Contains(images, image) {
			images = append(images, image)
		}
	}
	for _, b := range j.Builds {
		if b.Command != "" {
			use(b.Image)
		}
	}
	for p := range j.Plans() {
		for _, b := range p.Boxes {
			if b.Container == nil {
				use(b.Image)
			}
		}
	}
	return images
}

// needs returns what the job's boxes must be given between them.
func (j Job) needs() Needs {
	needs := Needs{Like: j.Needs.Like, Containers: j.Needs.Containers, Grants: slices.Clone(j.Needs.Grants)}
	add := func(to, names []string) []string {
		for _, name := range names {
			if !slices.Contains(to, name) {
				to = append(to, name)
			}
		}
		return to
	}
	for p := range j.Plans() {
		for _, b := range p.Boxes {
			needs.GPUs, needs.Data, needs.Network = max(needs.GPUs, b.GPUs), add(needs.Data, b.Data), add(needs.Network, b.Hosts)
			needs.Providers = add(needs.Providers, plan.Providers(b.Models...))
			if b.Container != nil {
				needs.Containers, needs.Grants = true, add(needs.Grants, b.Container.Grants())
			}
		}
	}
	return needs
}

// largestBox returns the most CPUs and memory that a box may take. Its files
// are held in memory too. A container's are not, but a plan's containers run together.
func (j Job) largestBox() (cpus int, memory int64) {
	cpus, memory = 1, 1
	for p := range j.Plans() {
		var together int64
		for _, b := range p.Boxes {
			if cpus = max(cpus, b.Limits.CPUs); b.Container != nil {
				together += b.Limits.Memory
			} else {
				memory = max(memory, b.Limits.Memory+b.Limits.Disk)
			}
			memory = max(memory, together)
		}
	}
	return cpus, memory
}
