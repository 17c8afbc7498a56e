package runner

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/host"
	"ork/runner/workspace"
)

// resolveData checks the data sets on offer, and returns their real paths.
func resolveData(opts Options) (map[string]string, error) {
	sets := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(opts.Data)) {
		if !plan.IsDataName(name) {
			return nil, fmt.Errorf("%q cannot name a data set; use up to 64 letters, digits, ., - and _, starting with a letter or a digit", name)
		}
		at, err := resolveDataSet(opts.Data[name], opts)
		if err != nil {
			return nil, fmt.Errorf("the data set %q: %w", name, err)
		}
		for other, its := range sets {
			if host.Within(at, its) || host.Within(its, at) {
				return nil, fmt.Errorf("the data sets %q and %q overlap, so a goal would see one that it did not ask for; give each its own folder", other, name)
			}
		}
		sets[name] = at
	}
	return sets, nil
}

func resolveDataSet(given string, opts Options) (string, error) {
	found := host.Resolve(given)
	if len(found) == 0 {
		return "", fmt.Errorf("%q does not exist, or is out of ork's reach", given)
	}
	at := found[0]
	for _, hidden := range host.Resolve(opts.Hide...) {
		if host.Within(hidden, at) {
			return "", fmt.Errorf("%s would show %s, which no box may see; give the data a folder of its own", at, hidden)
		}
	}
	info, err := os.Stat(at)
	switch {
	case err != nil:
		return "", err
	case host.Within(at, opts.Dir):
		return "", fmt.Errorf("%s lies in ork's cache; move it out", at)
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is neither a folder nor a plain file", at)
	case opts.Sandbox != "none" && !workspace.BoxCanRead(at, info):
		return "", fmt.Errorf("a box's user may not read %s; run `chmod -R a+rX` on it", at)
	}
	return at, nil
}

// showData adds data sets to a box.
func (r *Runner) showData(spec *sandbox.Spec, names []string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{At: path.Join(plan.DataDir, name), Folder: r.opts.Data[name], Large: true})
		spec.Env["ORK_DATA"] = plan.DataDir
	}
}
