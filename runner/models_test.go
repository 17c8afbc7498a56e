package runner

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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

// spender runs jobs against a script, with no sandbox, one pair at a time.
type spender struct {
	*bench
	build plan.Build
}

func newSpender(t *testing.T, script func(modeltest.Request) modeltest.Reply) spender {
	b := newBench(t, withModels(plain, modeltest.New(t, script)))
	return spender{b, b.candidate()}
}

func agreeable(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "ok"} }

const askTwice = "./candidate ask a; ./candidate ask b"

func (s spender) pairs(n int, p plan.Plan, usd float64) Result {
	return s.Run(s.Context(), Job{Version: Version, Builds: []plan.Build{s.build}, Timed: true, USD: usd, Pairs: slices.Repeat([]Pair{{p, p}}, n)}, s.trees)
}

func (s spender) alone(ctx context.Context, p plan.Plan) Result {
	return s.Run(ctx, Job{Version: Version, Builds: []plan.Build{s.build}, USD: p.Boxes[0].USD, Attempt: &p}, s.trees)
}

func TestABoxThatReachesItsCapHitsALimit(t *testing.T) {
	s := newSpender(t, agreeable)
	p := s.asking(askTwice, callUSD, s.build)
	for _, ran := range []plan.StepResult{s.alone(t.Context(), p).Attempt["run"], s.pairs(1, p, 2*callUSD).Pairs[0].Outcomes[1]["run"]} {
		if ran.Limit != plan.SpendLimit || ran.Stdout != "200 ok\n402 \n" || ran.Usage.Calls != 1 {
			t.Errorf("got %+v", ran)
		}
	}
}

func TestEachStepHasItsOwnUsage(t *testing.T) {
	s := newSpender(t, agreeable)
	p := s.asking(askTwice, 1, s.build)
	p.Steps = append(p.Steps, execIn("box", "idle", ":"), execIn("box", "again", "./candidate ask c"))
	r := s.alone(t.Context(), p)
	if got := []int64{r.Attempt["run"].Usage.Calls, r.Attempt["idle"].Usage.Calls, r.Attempt["again"].Usage.Calls, r.Usage.Calls}; !slices.Equal(got, []int64{2, 0, 1, 3}) {
		t.Errorf("the calls are %v", got)
	}
}

func TestAJobsAllowanceBoundsItsPairs(t *testing.T) {
	s := newSpender(t, agreeable)
	p := s.asking(askTwice, 1, s.build)
	for calls, want := range map[float64]int{8: 2, 11: 2, 12: 3} {
		if r := s.pairs(5, p, calls*callUSD); len(r.Pairs) != want || r.Pairs[want-1].Void != "" || r.Usage.Calls != int64(4*want) {
			t.Errorf("enough for %v calls gave %d pairs, for %+v", calls, len(r.Pairs), r.Usage)
		}
	}
	if r := s.pairs(5, p, 3*callUSD); len(r.Pairs) != 1 || !strings.Contains(r.Pairs[0].Void, "allowance") || math.Abs(r.Usage.USD-3*callUSD) > 1e-12 {
		t.Errorf("got %+v", r)
	}
}

func TestAnOutageVoidsItsPairAndEndsTheJob(t *testing.T) {
	s := newSpender(t, func(r modeltest.Request) modeltest.Reply {
		if r.Number >= 5 {
			return modeltest.Reply{Status: 503, RetryAfter: "0"}
		}
		return modeltest.Reply{}
	})
	p := s.asking(askTwice, 1, s.build)
	r := s.pairs(5, p, 1)
	if len(r.Pairs) != 2 || r.Pairs[0].Void != "" || r.Pairs[1].Void != "the provider of openai/small failed: it is overloaded or down (status 503)" || r.Usage.Calls != 5 {
		t.Errorf("got %+v", r)
	}
	if r := s.alone(t.Context(), p); !strings.Contains(r.Error, "status 503") || r.Attempt != nil {
		t.Errorf("the attempt gave %+v", r)
	}
}

func TestWaitingOutARateLimitEarnsNoTimeButExcusesATimeOut(t *testing.T) {
	s := newSpender(t, func(r modeltest.Request) modeltest.Reply {
		if r.Number == 0 {
			return modeltest.Reply{Status: 429, RetryAfter: "0.5"}
		} else if r.Last().Text == "long" {
			return modeltest.Reply{Status: 429, RetryAfter: "60"}
		}
		return modeltest.Reply{}
	})
	pair := s.pairs(1, s.asking("./candidate ask short", 1, s.build), 1).Pairs[0]
	if ran := pair.Outcomes[0]["run"]; !ran.OK() || ran.Wall < 500*time.Millisecond {
		t.Errorf("the trial took %v of %v", ran.Wall, pair.Elapsed)
	}
	s.limits.Time = time.Second
	p := s.asking("./candidate ask long", 1, s.build)
	r := s.pairs(1, p, 1).Pairs[0]
	if !strings.Contains(r.Void, "the provider of openai/small failed") {
		t.Errorf("got %+v", r)
	}
}

func TestACancelledJobStillSaysWhatItSpent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := newSpender(t, func(r modeltest.Request) modeltest.Reply {
		if r.Number == 0 {
			return modeltest.Reply{}
		}
		cancel()
		return modeltest.Reply{Delay: time.Hour}
	})
	if r := s.alone(ctx, s.asking(askTwice, 1, s.build)); r.Error != cancelled || r.Usage.Calls != 2 || r.Usage.Output != 20+1000 {
		t.Errorf("got %+v", r)
	}
}

func TestAModelThatIsNotOnOfferNamesItsVariable(t *testing.T) {
	b := newBench(t, plain)
	_, err := b.Machine(t.Context(), Needs{Providers: []string{"anthropic"}})
	wantError(t, err, ErrNoRunner, "set ANTHROPIC_API_KEY")

	s, v := modeltest.New(t, agreeable), plain
	v.opts.Getenv = func(name string) string {
		if name == "ORK_ALLOWED_MODELS" {
			return "openai/tiny"
		}
		return s.Getenv(name)
	}
	b = newBench(t, v)
	choosy := spender{b, b.candidate()}
	if r := choosy.alone(t.Context(), b.asking(askTwice, 1, choosy.build)); !strings.Contains(r.Error, "ORK_ALLOWED_MODELS") || len(s.Requests()) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestABoxRunsOrksOwnProgramThoughOnlyItsOwnerMay(t *testing.T) {
	program := filepath.Join(t.TempDir(), "ork")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho I am $1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	variants := slices.Clone(all)
	for i := range variants {
		variants[i].opts.Program = program
	}
	each(t, variants, func(_ *testing.T, b *bench) {
		p := b.script(`"$PROGRAM" ork`)
		p.Boxes[0].Ork, p.Boxes[0].Env = true, map[string]string{"PROGRAM": plan.OrkPath}
		b.prints(b.attempt(p)["run"], "I am ork")
	})
}
