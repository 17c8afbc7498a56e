package cases

import (
	"strings"

	"ork/recipes/textfile"
	"ork/recipes/tree"
)

const commitContent = "commit the files themselves"

// readFolder adds a case for each folder in dir. Files beside those folders,
// such as a README, are not cases.
func (l *loader) readFolder(dir string, to split) error {
	files, before := l.repo.Under(dir), l.seen
	for _, f := range files {
		l.checkKind(f)
	}
	stray := ""
	for len(files) > 0 {
		name, _, isFolder := strings.Cut(files[0].Path[len(dir)+1:], "/")
		if !isFolder {
			if name[0] != '.' && !strings.HasPrefix(strings.ToLower(name), "readme") {
				stray = name
			}
			files = files[1:]
			continue
		}
		own := files.Sub(dir + "/" + name)
		files = files[len(own):]
		if l.addFolder(place{file: dir + "/" + name}, name, own, to); l.full {
			return nil
		}
	}
	if l.seen == before && stray != "" {
		l.refuse(place{file: dir}, "this folder has files, such as "+textfile.Quote(stray)+", but no cases",
			"put each case in a folder of its own, as "+dir+"/NAME/input, or name a table by its own path")
	}

	pointers, err := l.repo.LFSPointers(func(path string) bool {
		rest, ok := strings.CutPrefix(path, dir+"/")
		return ok && strings.Contains(rest, "/")
	})
	for _, path := range pointers {
		l.refusePointer(path)
	}
	return err
}

func (l *loader) addFolder(at place, name string, files tree.Tree, to split) {
	_, isFile := files.Find(input)
	hasInput := isFile || len(files.Under(input)) > 0
	if !hasInput && (name[0] == '.' || strings.HasPrefix(name, "__")) {
		return // left by a tool: .ipynb_checkpoints, __pycache__
	}
	if !l.room(at) || !l.wants(name) {
		return
	}
	if hasInput {
		l.add(at, name, files, nil, to)
		return
	}
	fix := "add a file or a folder named `input`, or move this folder out of the cases"
	for _, f := range files {
		if first, rest, _ := strings.Cut(f.Path, "/"); strings.HasPrefix(strings.ToLower(first), input) {
			fix = "rename " + textfile.Quote(first) + " to `input`"
		} else if rest == input || strings.HasPrefix(rest, input+"/") {
			fix = "the cases are one folder further down, so name their folder in `cases`"
		}
	}
	l.refuse(at, "this case has no `input`", fix)
}

// checkKind refuses what points elsewhere: its content would not be bound to
// the case, or hidden with it.
func (l *loader) checkKind(f tree.File) bool {
	switch f.Kind {
	case tree.Symlink:
		l.refuse(place{file: f.Path}, "cases cannot hold a symbolic link", commitContent)
	case tree.Submodule:
		l.refuse(place{file: f.Path}, "cases cannot hold a submodule", commitContent)
	}
	return f.IsFile()
}

func (l *loader) refusePointer(path string) {
	l.refuse(place{file: path}, "cases cannot hold a Git LFS pointer", commitContent+", outside LFS")
}
