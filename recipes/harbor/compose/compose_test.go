package compose

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

func TestServicesComeInTheOrderInWhichTheyCanStart(t *testing.T) {
	trees := tree.Set{}
	services, err := Load(Project{Dir: "e", Trees: trees, Variables: map[string]string{"TAG": "16"}, Files: tree.New(
		tree.Text(Dockerfile, []byte("FROM base")), tree.Text(".dockerignore", []byte("*\n!seed.sql")), tree.Text("seed.sql", nil),
		tree.Text(".env", []byte("# who\r\nexport WHO='a $b'\r\nTAG=old\r\n")),
		tree.Text(File, []byte(`
x-shared: &shared {image: "db:${TAG}", environment: [WHO, UNSET, "PRICE=$$5"]}
services:
  main:
    depends_on: {seed: {condition: service_completed_successfully}}
    volumes: ["${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}"]
  seed: {<<: *shared, command: load "the seed", depends_on: [db], volumes: ["./seed.sql:/in/a.sql:ro"]}
  db: {<<: *shared, ports: ["5432:5432"], healthcheck: {test: ready, interval: 2s, retries: 5}}
  debug: {image: tools, profiles: [debug]}
`)))})
	if err != nil || len(services) != 3 {
		t.Fatal(services, err)
	}
	db, seed, main := services[0], services[1].Container, services[2].Container
	health := &plan.Health{Command: []string{"/bin/sh", "-c", "ready"}, Time: 30 * time.Second, Patience: 10 * time.Second}
	if db.Container.Image.Name != "db:16" || !maps.Equal(db.Env, map[string]string{"WHO": "a $b", "PRICE": "$5"}) || !reflect.DeepEqual(db.Container.Health, health) {
		t.Errorf("the first is %+v", db)
	}
	if !seed.Once || !slices.Equal(seed.Command, []string{"load", "the seed"}) || seed.Layers[0].At != "/in" || trees[seed.Layers[0].Tree][0].Path != "a.sql" {
		t.Errorf("the second is %+v", seed)
	}
	if len(main.Volumes) > 0 || len(trees[main.Image.Context]) != 2 {
		t.Errorf("the last is %+v, built from %v", main, trees[main.Image.Context])
	}
}

func TestTemplates(t *testing.T) {
	variables := map[string]string{"A": "a", "EMPTY": ""}
	for text, want := range map[string]string{
		"$A ${A}b $$A $ $1":              "a ab $A $ $1",
		"${EMPTY:-x} ${EMPTY-x} ${NO-x}": "x  x",
		"${A:+y} ${NO:+y} ${NO:-${A}}":   "y  a",
	} {
		if got, err := expand(text, variables, 0); err != nil || got != want {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"${", "${A", "${}", "${A/b/c}", "${NO?}", "${EMPTY:?why}"} {
		if got, err := expand(text, variables, 0); err == nil {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
