package fleet

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/runner/model"
)

const (
	poolsVersion = 1
	maxPoolsFile = 256 << 10
	poolsExample = `start from this:

  version: 1
  pools:
    gpu:
      token_env: ORK_GPU_TOKEN
      repositories: [acme/kernels]`
)

var repositoryName = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)

// poolsReader gathers all of a file's mistakes.
type poolsReader struct {
	file     string
	mistakes textfile.Mistakes
}

// ReadPools reads a file of pools, and the tokens that it points to.
func ReadPools(file string) ([]Pool, error) {
	r := &poolsReader{file: file}
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	var pools []Pool
	if root := textfile.YAML(file, text, 4*maxPoolsFile, &r.mistakes); root != nil {
		pools = r.top(root)
	}
	return pools, r.mistakes.Err()
}

func readText(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxPoolsFile+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxPoolsFile {
		return nil, fmt.Errorf("%s is over the limit of %s; is it the right file?", file, textfile.Size(maxPoolsFile))
	}
	text, mistake := textfile.Decode(file, data)
	if mistake != nil {
		return nil, mistake
	}
	return text, nil
}

func (r *poolsReader) refuse(f textfile.Field, problem, fix string) {
	r.mistakes.Add(&textfile.Error{File: r.file, Line: f.Line, Problem: problem, Fix: fix})
}

// keys returns a map's entries by key, and refuses any other key.
func (r *poolsReader) keys(f textfile.Field, known ...string) map[string]textfile.Field {
	if f.Value.Kind != textfile.Map {
		r.refuse(f, textfile.Quote(f.Key)+" must be a map", poolsExample)
	}
	entries := map[string]textfile.Field{}
	for _, e := range f.Value.Fields {
		if entries[e.Key] = e; slices.Contains(known, e.Key) || strings.HasPrefix(e.Key, "x-") {
			continue
		}
		fix := "the keys here are " + strings.Join(known, ", ")
		if near, ok := textfile.Nearest(e.Key, known); ok {
			fix = "did you mean `" + near + "`?"
		}
		r.refuse(e, "there is no key "+textfile.Quote(e.Key), fix)
	}
	return entries
}

// words reads a list, or one word. It is nil only if the key is left out.
func (r *poolsReader) words(f textfile.Field) []string {
	if f.Value == nil {
		return nil
	}
	items, words := f.Value.Items, []string{}
	if f.Value.Kind != textfile.List {
		items = []*textfile.Node{f.Value}
	}
	for _, item := range items {
		if text := strings.TrimSpace(item.Text); item.Kind == textfile.Scalar && !item.Null() && text != "" {
			words = append(words, text)
		} else {
			r.refuse(f, textfile.Quote(f.Key)+" has a value that is empty, or is not text", "write it out, or remove the key")
		}
	}
	return words
}

func (r *poolsReader) word(f textfile.Field) string {
	words := r.words(f)
	if f.Value != nil && f.Value.Kind == textfile.List {
		r.refuse(f, textfile.Quote(f.Key)+" is a list", "give one value")
	}
	return append(words, "")[0]
}

func (r *poolsReader) count(f textfile.Field, least, otherwise int) int {
	if f.Value == nil {
		return otherwise
	}
	n, err := strconv.Atoi(r.word(f))
	if err != nil || n < least || n > 1000 {
		r.refuse(f, textfile.Quote(f.Key)+" is out of range", fmt.Sprintf("give a whole number from %d to 1000", least))
		return otherwise
	}
	return n
}

func (r *poolsReader) top(root *textfile.Node) (pools []Pool) {
	whole := textfile.Field{Key: filepath.Base(r.file), Line: root.Line, Value: root}
	keys := r.keys(whole, "version", "pools")
	switch version, all := keys["version"], keys["pools"]; {
	case root.Kind != textfile.Map:
	case version.Value == nil || all.Value == nil || len(all.Value.Fields) == 0:
		r.refuse(whole, "the file needs `version` and at least one pool under `pools`", poolsExample)
	case r.word(version) != strconv.Itoa(poolsVersion):
		r.refuse(version, "this ork reads version 1", "write `version: 1`, or upgrade ork")
	default:
		for _, f := range all.Value.Fields {
			pools = append(pools, r.pool(f))
		}
	}
	return pools
}

func (r *poolsReader) pool(f textfile.Field) Pool {
	if !validName.MatchString(f.Key) || f.Key == BuiltIn || f.Key == Default {
		r.refuse(f, textfile.Quote(f.Key)+" cannot name a pool", "use letters, digits, dots and dashes; `default` and `built-in` are taken")
	}
	keys := r.keys(f, "token_env", "token_file", "repositories", "data", "network", "providers", "grants", "actions")
	p := Pool{
		Name: f.Key, Repositories: r.words(keys["repositories"]), Data: r.words(keys["data"]), Network: r.words(keys["network"]),
		Providers: r.words(keys["providers"]), Grants: r.words(keys["grants"]),
	}
	p.Tokens, p.TokenFile = r.tokens(f, keys["token_env"], keys["token_file"])
	if p.Repositories != nil && len(keys["repositories"].Value.Items) == 0 && keys["repositories"].Value.Kind == textfile.List {
		r.refuse(keys["repositories"], "the list is empty, so the pool would serve nothing", "name repositories, or remove the key to serve all")
	}
	for _, pattern := range p.Repositories {
		if _, err := path.Match(pattern, ""); err != nil || !repositoryName.MatchString(strings.ReplaceAll(pattern, "*", "x")) {
			r.refuse(keys["repositories"], textfile.Quote(pattern)+" is not a repository", "write owner/name, in which * stands for any text")
		}
	}
	for i, text := range p.Network {
		var ok bool
		if p.Network[i], ok = plan.ParseHost(text); !ok {
			r.refuse(keys["network"], textfile.Quote(text)+" is not a host", "write HOST or HOST:PORT, with no scheme, path or wildcard")
		}
	}
	for i, text := range p.Grants {
		var ok bool
		if p.Grants[i], ok = plan.ParseGrant(text); !ok {
			r.refuse(keys["grants"], textfile.Quote(text)+" is not a grant", "write "+plan.GrantForms)
		}
	}
	if len(p.Grants) > 0 {
		p.Grants = plan.Implied(p.Grants)
	}
	for _, name := range p.Providers {
		if !slices.Contains(model.Names(), name) {
			r.refuse(keys["providers"], textfile.Quote(name)+" is not a provider", "write "+strings.Join(model.Names(), " or "))
		}
	}
	if actions := keys["actions"]; actions.Value != nil {
		p.Actions = r.actions(actions)
	}
	return p
}

// tokens reads them from where the pool says, so the file itself is no secret.
func (r *poolsReader) tokens(pool, env, file textfile.Field) (tokens []string, name string) {
	var text string
	source := env
	switch {
	case (env.Value == nil) == (file.Value == nil):
		r.refuse(pool, "a pool needs one of `token_env` and `token_file`", "name the variable or the file that holds its token")
		return nil, ""
	case env.Value != nil:
		text = os.Getenv(r.word(env))
	default:
		name = r.word(file)
		if source = file; !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(r.file), name)
		}
		content, err := readText(name)
		if err != nil {
			r.refuse(file, err.Error(), "name a file that holds the pool's token")
			return nil, ""
		}
		text = string(content)
	}
	if tokens = strings.Fields(text); len(tokens) == 0 {
		r.refuse(source, "what `"+source.Key+"` names is unset or empty", "put a token in it, such as one from `openssl rand -hex 32`")
	}
	return tokens, name
}

func (r *poolsReader) actions(f textfile.Field) *Actions {
	keys := r.keys(f, "repository", "workflow", "ref", "runs_on", "labels", "gpus", "most")
	a := &Actions{
		Repository: r.word(keys["repository"]), Workflow: cmp.Or(r.word(keys["workflow"]), "ork-runner.yml"), Ref: r.word(keys["ref"]),
		RunsOn: r.words(keys["runs_on"]), Labels: r.words(keys["labels"]), GPUs: r.count(keys["gpus"], 0, 0), Most: r.count(keys["most"], 1, 1),
	}
	if !repositoryName.MatchString(a.Repository) || len(a.RunsOn) == 0 {
		r.refuse(f, "`actions` needs a `repository` and `runs_on`", "write, say, {repository: acme/runners, runs_on: [self-hosted, gpu]}")
	}
	return a
}
