package ds1000

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"path"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// The parts of a case.
const (
	inputDir     = "input"
	testsDir     = "tests"
	solvedDir    = "solved"
	solutionFile = "solution.py"
)

// maxSize bounds a file of problems, packed or not.
const maxSize = 32 << 20

const instructions = `

# Your task

Write the missing code, and nothing else, to solution.py in the current folder. It is pasted where the solution belongs, after the code above, and run on other data than the example's. So do not repeat the setup, and where the gap is inside a function, indent it as that function's body.
`

// problem is one line of the file.
type problem struct {
	Prompt    string `json:"prompt"`
	Reference string `json:"reference_code"`
	Context   string `json:"code_context"`
	Metadata  struct {
		ID      json.Number `json:"problem_id"`
		Library string      `json:"library"`
		Origin  json.Number `json:"perturbation_origin_id"`
	} `json:"metadata"`
}

// lacks names the first field that is missing, if any.
func (p problem) lacks() string {
	m := p.Metadata
	for _, field := range [][2]string{
		{"prompt", p.Prompt}, {"reference_code", p.Reference}, {"code_context", p.Context},
		{"metadata.problem_id", m.ID.String()}, {"metadata.library", m.Library}, {"metadata.perturbation_origin_id", m.Origin.String()},
	} {
		if strings.TrimSpace(field[1]) == "" {
			return field[0]
		}
	}
	return ""
}

// whole takes 12.0 for 12, as a table that has been through pandas may have it.
func whole(id json.Number) string { return strings.TrimSuffix(id.String(), ".0") }

func isData(f tree.File) bool {
	return f.IsFile() && strings.TrimSuffix(strings.ToLower(path.Base(f.Path)), ".gz") == "ds1000.jsonl"
}

// Find adds each problem of a file as LIBRARY-ID. The variants of one question fall in one split.
func (Recipe) Find(_ *config.Goal, repo tree.Tree, at string, found *cases.Found) error {
	file, isFile := repo.Find(at)
	for _, f := range repo.Under(at) {
		if !isFile && isData(f) {
			file, isFile = f, true
		}
	}
	if !isFile || !file.IsFile() {
		found.Refuse(at, 0, "this is no plain file, nor a folder with a ds1000.jsonl or ds1000.jsonl.gz", "name the file of problems")
		return nil
	}
	text, err := read(file, found)
	number := 0
	for line := range bytes.Lines(text) {
		if number++; len(bytes.TrimSpace(line)) > 0 && !add(file.Path, number, line, found) {
			break
		}
	}
	return err
}

// read returns nothing for a file that it has refused.
func read(file tree.File, found *cases.Found) ([]byte, error) {
	refuse := func(problem, fix string) ([]byte, error) {
		found.Refuse(file.Path, 0, problem, fix)
		return nil, nil
	}
	tooLarge := "the problems take more than the limit of " + textfile.Size(maxSize)
	if file.Size > maxSize {
		return refuse(tooLarge, "keep a sample of them")
	}
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		if data, err = unpack(data); err != nil {
			return refuse("the file can't be unpacked: "+err.Error(), "commit it again, as a binary file")
		} else if len(data) > maxSize {
			return refuse(tooLarge, "keep a sample of them")
		}
	}
	if tree.IsLFSPointer(data) {
		return refuse("cases cannot hold a Git LFS pointer", "commit the file itself, outside LFS")
	}
	text, bad := textfile.Decode(file.Path, data)
	if bad != nil {
		found.Mistakes().Add(bad)
	}
	return text, nil
}

// unpack stops just past the limit.
func unpack(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, maxSize+1))
}

// add reports whether to read on. One bad line ends that, as the rest are likely the same.
func add(file string, number int, line []byte, found *cases.Found) bool {
	const fix = "write one object a line, with prompt, reference_code, code_context and metadata"
	var p problem
	if err := json.Unmarshal(line, &p); err != nil {
		found.Refuse(file, number, "this line is not a problem in JSON ("+strings.TrimPrefix(err.Error(), "json: ")+")", fix)
		return false
	}
	if field := p.lacks(); field != "" {
		found.Refuse(file, number, "this problem has no `"+field+"`", fix)
		return false
	}
	library := strings.ToLower(strings.TrimSpace(p.Metadata.Library))
	id := library + "-" + whole(p.Metadata.ID)
	if found.Wants(id) && !strings.Contains(p.Context, "def test_execution(") {
		found.Refuse(file, number, "this problem's `code_context` defines no test_execution", "add `def test_execution(solution: str):`, which raises if the solution is wrong")
		return false
	}
	files := tree.New(
		tree.Text(inputDir+"/task.md", []byte(strings.TrimRight(p.Prompt, "\n")+instructions)),
		tree.Text(inputDir+"/files/"+solutionFile, nil),
		tree.Text(solvedDir+"/files/"+solutionFile, []byte(p.Reference)),
		tree.Text(testsDir+"/context.py", []byte(p.Context)),
	)
	// An origin's id counts within its library.
	return found.Add(file, number, cases.Case{ID: id, Files: files}, library+" "+whole(p.Metadata.Origin))
}
