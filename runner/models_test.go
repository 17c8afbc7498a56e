package runner

import (
	"slices"
	"testing"

	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

// callUSD is what a scripted call costs unless its reply says otherwise.
const callUSD = (100*modeltest.InputPrice + 20*modeltest.OutputPrice) / 1e6

func withModels(v variant, s *modeltest.Server) variant {
	v.opts.Getenv = s.Getenv
	return v
}

// asking is a plan whose command can use `./candidate ask WORDS`.
func (b *bench) asking(command string, usd float64, build plan.Build) plan.Plan {
	p := b.script(command, build)
	p.Boxes[0].Models, p.Boxes[0].USD = []string{"openai/small"}, usd
	return p
}

func TestABoxReachesItsModelsWithoutTheKey(t *testing.T) {
	s := modeltest.New(t, func(r modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "re:" + r.Last().Text} })
	for _, v := range all {
		t.Run(v.name, func(t *testing.T) {
			b := newBench(t, withModels(v, s))
			build := b.candidate()
			asks := b.asking("./candidate ask hello; echo $ORK_MODELS [$ANTHROPIC_API_KEY]; env | grep -c -e sk-real- -e "+s.URL+"/; :", 1, build)
			r := b.run(Job{Builds: []plan.Build{build}, USD: 1, Pairs: []Pair{{asks, b.script("echo [$OPENAI_API_KEY$OPENAI_BASE_URL]")}}})
			b.prints(r.Pairs[0].Outcomes[0]["run"], "200 re:hello openai/small [] 0")
			b.prints(r.Pairs[0].Outcomes[1]["run"], "[]")
			want := plan.Usage{Calls: 1, Input: 100, Output: 20, USD: callUSD}
			if step := r.Pairs[0].Outcomes[0]["run"].Usage; step != want || r.Usage != want || !slices.Equal(r.Machine.Providers, []string{"openai"}) {
				t.Errorf("the step took %+v and the job %+v, of %q", step, r.Usage, r.Machine.Providers)
			}
		})
	}
}
