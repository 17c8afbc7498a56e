package harbor

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// files are a task's, in place of those of the least one. An empty text removes a file.
type files map[string]string

const composeFile = "environment/docker-compose.yaml"

func (f files) at(dir string) (list []tree.File) {
	all := files{"task.toml": "\n", "instruction.md": "Do it.", "environment/Dockerfile": "FROM base", "tests/test.sh": "check", "solution/solve.sh": "solve"}
	maps.Copy(all, f)
	for path, text := range all {
		if text != "" {
			list = append(list, tree.Text(dir+"/"+path, []byte(text)))
		}
	}
	return list
}

// inSteps is a task with the steps "a" and "b".
func inSteps(toml string) files {
	return files{"task.toml": toml, "steps/a/instruction.md": "First.", "steps/b/instruction.md": "Second."}
}

func load(keys string, tasks []tree.File) (*config.Goal, cases.Set, error) {
	repo := tree.New(append(slices.Clip(tasks), tree.Text(config.Path, []byte("version: 1\ngoals:\n  g: {recipe: harbor, "+keys+"}\n")))...)
	c, err := config.Load(repo, config.Recipes{"harbor": Recipe{}.Fill})
	if err != nil {
		return nil, cases.Set{}, err
	}
	set, err := cases.Find(repo, &c.Goals[0], Recipe{})
	return &c.Goals[0], set, err
}

// subject is a goal with one task.
type subject struct {
	goal *config.Goal
	cases.Case
}

func newSubject(t testing.TB, keys string, f files) subject {
	t.Helper()
	goal, set, err := load("cases: {heldout: tasks}, "+keys, f.at("tasks/t"))
	if err != nil {
		t.Fatal(err)
	}
	return subject{goal, set.Heldout[0]}
}

func (s subject) plan(run string) (plan.Plan, tree.Set) {
	kit := &plan.Kit{Trees: tree.Set{}}
	return Recipe{}.Plan(s.goal, plan.Trial{ID: s.ID, Files: s.Files, Run: run, Kit: kit}), kit.Trees
}

func refused(t *testing.T, keys string, f files, want string) {
	t.Helper()
	if _, _, err := load(keys, f.at("tasks/t")); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%v: got %v, want %q", f, err, want)
	}
}

func TestATaskCannotReadTheHostsVariables(t *testing.T) {
	t.Setenv("SECRET", "of the host")
	for _, table := range []string{"environment", "verifier", "solution"} {
		refused(t, "", files{"task.toml": "[" + table + "]\nenv = {A = '${SECRET}'}"}, "would read the host's variables")
	}
	refused(t, "", files{composeFile: "services: {main: {user: '${SECRET:?}'}}"}, "cannot read the host's variables")
	refused(t, "", files{composeFile: "services: {main: {env_file: ../../../.env}}"}, "is outside")

	p, _ := newSubject(t, "with: {env: {GIVEN: by the goal}}", files{
		"task.toml":        "[environment]\nenv = {A = '${SECRET:-default}', B = '${GIVEN}'}",
		"environment/.env": "COPY=$SECRET",
		composeFile:        "services:\n  main: {environment: [SECRET, 'C=${SECRET}', D=$COPY], build: {args: [SECRET]}}",
	}).plan("")
	env := p.Boxes[0].Env
	if text, _ := json.Marshal(p); strings.Contains(string(text), "of the host") || env["A"] != "default" || env["B"] != "by the goal" {
		t.Errorf("the plan is %s", text)
	}
}

func TestATaskAsksOfDockerOnlyWhatItsGoalGrants(t *testing.T) {
	for setting, grant := range map[string]string{
		"privileged: true":                        "privileged",
		"cap_add: [sys_admin]":                    "cap:SYS_ADMIN",
		"devices: [/dev/kvm]":                     "device:/dev/kvm",
		"volumes: ['/srv/a/../b:/b']":             "mount:/srv/b",
		"volumes: [{source: /srv, target: /srv}]": "mount:/srv",
		"network_mode: host":                      "host-network",
		"ipc: host":                               "host-ipc",
		"security_opt: ['seccomp=unconfined']":    "unconfined",
	} {
		f := files{composeFile: "services: {side: {image: i, " + setting + "}}"}
		refused(t, "", f, fmt.Sprintf("asks Docker for %q", grant))
		s := newSubject(t, "with: {grants: ['"+grant+"']}", f)
		if p, _ := s.plan(""); !slices.Equal(p.Boxes[0].Container.Grants(), []string{grant}) || !slices.Equal(s.goal.Runner.Grants, []string{grant}) {
			t.Errorf("%s: the runner is asked for %v", setting, p.Boxes[0].Container.Grants())
		}
	}
	for text, want := range map[string]string{
		"services: {main: {volumes: ['../..:/m']}}":               "is outside",
		"services: {main: {volumes: ['~/.ssh:/m']}}":              "is outside",
		"services: {main: {build: {context: /}}}":                 "is outside",
		"services: {main: {build: {network: host}}}":              `sets "network"`,
		"services: {main: {volumes_from: [other]}}":               `sets "volumes_from"`,
		"services: {main: {userns_mode: host}}":                   `sets "userns_mode"`,
		"services: {main: {network_mode: 'container:other'}}":     `"network_mode"`,
		"services: {main: {pid: 'container:other'}}":              `sets "pid"`,
		"services: {main: {pid: host}}":                           `sets "pid"`,
		"services: {main: {extra_hosts: ['h:host-gateway']}}":     "the host's address",
		"volumes: {v: {driver_opts: {o: bind, device: /}}}":       `sets "driver_opts"`,
		"networks: {default: {external: true}}":                   `sets "external"`,
		"secrets: {s: {environment: SECRET}}":                     `sets "secrets"`,
		"services: {main: {extends: {file: /a.yml, service: s}}}": `sets "extends"`,
	} {
		refused(t, "with: {grants: [privileged, internet]}", files{composeFile: text}, want)
	}
	refused(t, "", files{"task.toml": "[environment]\ngpus = 1"}, "more GPUs")
	refused(t, "with: {grants: [host-pid]}", nil, "is not a grant")
}

func TestTheInternetTakesBothTheTasksWordAndTheGoals(t *testing.T) {
	const granted = "with: {grants: [internet]}"
	for _, test := range []struct {
		keys, toml string
		online     bool
	}{
		{granted, "\n", true},
		{"", "\n", false},
		{"with: {grants: [build-internet]}", "\n", false},
		{granted, "[environment]\nallow_internet = false", false},
		{granted, "[environment]\nallow_internet = 'false'", false},
		{granted, "[verifier]\nnetwork_mode = 'no-network'", false},
		{granted, "[environment]\nnetwork_mode = 'allowlist'", false},
	} {
		p, _ := newSubject(t, test.keys, files{"task.toml": test.toml}).plan("")
		if c := p.Boxes[0].Container; slices.Contains(c.Grants(), plan.Internet) != test.online || c.Image.Online != (test.keys != "") {
			t.Errorf("%+v: it asks for %v", test, c.Grants())
		}
	}
	p, _ := newSubject(t, "runner: {network: [a.example.com, example.org]}", files{
		"task.toml": "[environment]\nnetwork_mode = 'allowlist'\nallowed_hosts = ['*.example.com', 'example.net']",
	}).plan("")
	if hosts := p.Boxes[0].Hosts; !slices.Equal(hosts, []string{"a.example.com"}) {
		t.Errorf("it may reach %v", hosts)
	}
}

func TestAnAgentIsGivenNeitherTestsNorSolution(t *testing.T) {
	s := newSubject(t, "run: agent", nil)
	for run, want := range map[string]string{"": "Dockerfile task.md", plan.Reference: "Dockerfile task.md solve.sh"} {
		p, trees := s.plan(run)
		p.Steps = p.Steps[:slices.IndexFunc(p.Steps, func(s plan.Step) bool { return s.Action == plan.Exec })]
		var given []string
		for _, digest := range p.Trees() {
			for _, f := range trees[digest] {
				given = append(given, f.Path)
			}
		}
		if strings.Join(given, " ") != want {
			t.Errorf("before its turn, %q is given %v", run, given)
		}
	}
}

func TestHarborignoreKeepsFilesOutOfTheContainer(t *testing.T) {
	f := files{"tests/.harborignore": "# notes\r\n*.md\r\n!keep.md\r\n/top\r\ncache/\r\nraw/**\r\n!raw/a\r\n", "tests/d/.harborignore": "!b.md"}
	for name := range strings.FieldsSeq("a.md keep.md top cache/keep.md raw/a raw/b d/a.md d/b.md d/top d/cache") {
		f["tests/"+name] = "text"
	}
	p, trees := newSubject(t, "", f).plan("")
	var given []string
	for _, f := range trees[p.Trees()[len(p.Trees())-1]] {
		given = append(given, f.Path)
	}
	if got := strings.Join(given, " "); got != "d/b.md d/cache d/top keep.md raw/a test.sh" {
		t.Errorf("/tests holds %s", got)
	}
}

func TestOnlyASeparateVerifierIsIsolated(t *testing.T) {
	for toml, want := range map[string]plan.Trust{
		"\n": plan.SharedBox,
		"[verifier]\nenvironment_mode = 'separate'":                                       plan.Isolated,
		"[verifier.environment]\ndocker_image = 'other'":                                  plan.Isolated,
		"[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'\nverifier.environment = {cpus = 1}": plan.SharedBox,
	} {
		if p, _ := newSubject(t, "", inSteps(toml)).plan(""); p.Trust != want {
			t.Errorf("%s: got %s", toml, p.Trust)
		}
	}
}

func TestATasksLimitsHoldUnlessTheGoalSetsItsOwn(t *testing.T) {
	const toml = "[environment]\r\ncpus = 1.5\r\nmemory = '2G'\r\nstorage_mb = 100\r\n"
	wide := "\xff\xfe" + strings.Join(strings.Split(toml, ""), "\x00") + "\x00"
	for _, saved := range []string{toml, "\ufeff" + toml, wide, strings.NewReplacer("1.5", "'1.5'", "100", `"100"`).Replace(toml)} {
		for keys, memory := range map[string]int64{"": 2 << 30, "runner: {memory: 1GiB}": 1 << 30} {
			p, _ := newSubject(t, keys, files{"task.toml": saved}).plan("")
			if l := p.Boxes[0].Limits; l.CPUs != 2 || l.Memory != memory || l.Disk != 100<<20 {
				t.Errorf("%q with %q: got %+v", saved, keys, l)
			}
		}
	}
}

func TestAMistakeInATaskNamesItsPlace(t *testing.T) {
	for want, f := range map[string]files{
		"task.toml:2: this value is of the wrong kind":      {"task.toml": "[agent]\ntimeout_sec = [1]"},
		`task.toml:2: "soon" is not a number`:               {"task.toml": "[agent]\ntimeout_sec = 'soon'"},
		"task.toml:2: this line has a no-break space":       {"task.toml": "[agent]\ntimeout_sec =\u00a01"},
		"`min_reward` is not a number":                      inSteps("[[steps]]\nname = 'a'\nmin_reward = nan"),
		"task.toml:1: ":                                     {"task.toml": "[agent"},
		"`timeout_sec` is NaN":                              {"task.toml": "[agent]\ntimeout_sec = nan"},
		"`network_mode` is \"open\"":                        {"task.toml": "[environment]\nnetwork_mode = 'open'"},
		"a system other than Linux":                         {"task.toml": "[environment]\nos = 'windows'"},
		"cannot name a step":                                {"task.toml": "[[steps]]\nname = '..'"},
		"cannot be an artifact's source":                    {"task.toml": "artifacts = ['../x']"},
		`there is no service "db"`:                          {"task.toml": "artifacts = [{source = '/x', service = 'db'}]"},
		`has no "instruction.md"`:                           {"instruction.md": ""},
		`has no "tests/test.sh"`:                            {"tests/test.sh": ""},
		"there is no Dockerfile here":                       {"environment/Dockerfile": ""},
		"there is no task.toml":                             {"task.toml": ""},
		"docker-compose.yaml:2: the service \"main\" waits": {composeFile: "services:\n  main: {depends_on: [db]}"},
	} {
		refused(t, "", f, want)
	}
}

func TestPresets(t *testing.T) {
	for keys, want := range map[string]string{
		"":                                   "servers [] 10m0s",
		"preset: terminal-bench":             "keep [build-internet internet] 15m0s",
		"preset: terminal-bench, grants: []": "keep [] 15m0s",
		"preset: deepswe":                    "stop [] 1h30m0s",
		"preset: deepswe, survivors: keep":   "keep [] 1h30m0s",
	} {
		g := newSubject(t, "with: {"+keys+"}", nil).goal
		if got := fmt.Sprint(settingsOf(g).Survivors, " ", g.Runner.Grants, " ", g.Runner.Timeout.Round(time.Second)); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestDeepSWEKeepsARepositorysTasksInOneSplit(t *testing.T) {
	var tasks []tree.File
	for i := range 40 {
		tasks = append(tasks, files{
			"task.toml": fmt.Sprintf("[metadata]\nrepository_url = 'r%d'", i%10), "instruction.md": fmt.Sprint("Do ", i),
		}.at(fmt.Sprintf("tasks/r%d-%d", i%10, i))...)
	}
	for with, leaks := range map[string]bool{"preset: deepswe": false, "": true} {
		_, set, err := load("run: agent, with: {"+with+"}", tasks)
		shared := slices.ContainsFunc(set.Train, func(seen cases.Case) bool {
			return slices.ContainsFunc(set.Heldout, func(c cases.Case) bool { return c.ID[:2] == seen.ID[:2] })
		})
		if err != nil || len(set.Train) == 0 || shared != leaks {
			t.Errorf("%q: of %d train tasks, some share a repository with held-out ones: %t (%v)", with, len(set.Train), shared, err)
		}
	}
}

func TestAFixMayChangeNeitherStatementNorSolution(t *testing.T) {
	for want, paths := range map[bool]string{
		true:  "task.toml tests/test.sh environment/a/b steps/a/tests/test.sh steps/a/workdir/setup.sh",
		false: "instruction.md input README.md solution/solve.sh solution/tests/a steps/tests/instruction.md steps/a/solution/solve.sh",
	} {
		for path := range strings.FieldsSeq(paths) {
			if (Recipe{}).Grades(path) != want {
				t.Errorf("%s: want %t", path, want)
			}
		}
	}
}
