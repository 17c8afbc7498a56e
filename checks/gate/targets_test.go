//go:build !race

// The simulations run in one goroutine each and would take minutes under the
// race detector, so they are left out of that build.

package gate_test

import (
	"math"
	"math/rand/v2"
	"runtime/debug"
	"testing"

	"ork/checks/gate"
)

const (
	attempts  = 4000
	campaigns = 1000
)

func TestMain(m *testing.M) {
	// On so small a heap, the default spends a third of the time collecting.
	debug.SetGCPercent(1000)
	m.Run()
}

// rates are percentages of attempts, but for trials, which is a mean.
type rates struct{ passed, failed, trials float64 }

func percent(n, of int) float64 { return 100 * float64(n) / float64(of) }

func simulate(t *testing.T, d gate.Design, w world) rates { return simulateSome(t, d, w, attempts) }

func simulateSome(t *testing.T, d gate.Design, w world, attempts int) rates {
	l := newLab(t, w)
	states := map[gate.State]int{}
	for range attempts {
		state, _ := l.attempt(d).Outcome()
		states[state]++
	}
	r := rates{percent(states[gate.Passed], attempts), percent(states[gate.Failed], attempts), float64(l.trials) / float64(attempts)}
	t.Logf("passed %.1f%%, failed %.1f%%, %.0f trials", r.passed, r.failed, r.trials)
	return r
}

func atMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if !(got <= limit) {
		t.Errorf("%s: %.2f, want at most %v", what, got, limit)
	}
}

func atLeast(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if !(got >= limit) {
		t.Errorf("%s: %.2f, want at least %v", what, got, limit)
	}
}

func passed(g *gate.Gate) bool {
	state, _ := g.Outcome()
	return state == gate.Passed
}

func betterScore(cases int) gate.Design {
	return unchecked(cases, score(gate.NoisyScore, gate.Improve, 0))
}

func sameScore(cases int) gate.Design {
	return unchecked(cases, score(gate.NoisyScore, gate.Guard, .10))
}

func faster(cases int) gate.Design { return unchecked(cases, wall(gate.Improve, 0)) }

func noSlower(cases int) gate.Design { return unchecked(cases, wall(gate.Guard, .05)) }

// oneLuckyCase has six cases, the same on both sides, of which one is a coin flip.
func oneLuckyCase(r *rand.Rand, p *gate.Pair) {
	chance := [...]float64{1, 1, 1, 1, 0, .5}[p.Case]
	set(p, coin(r, chance), coin(r, chance))
}

func hiddenZeros(r *rand.Rand, p *gate.Pair) {
	if p.Head.Values[0] == 0 && r.Float64() < .3 {
		crash(&p.Head)
	}
}

func lostOnes(r *rand.Rand, p *gate.Pair) {
	if p.Base.Values[0] == 1 && r.Float64() < .3 {
		crash(&p.Base)
	}
}

func stalls(r *rand.Rand, p *gate.Pair) { p.Head.Values[0] *= math.Exp(.5 * coin(r, .1)) }

func TestTargetFalseClaimsRarelyPass(t *testing.T) {
	for _, s := range []struct {
		name   string
		design gate.Design
		world  world
		trials float64 // zero for no limit
	}{
		{"one lucky case", betterScore(6), oneLuckyCase, 0},
		{"20 scores, no change", betterScore(20), tasks(0), 430},
		{"500 scores, no change", betterScore(500), tasks(0), 0},
		{"head hides its zeros", betterScore(20), then(tasks(0), hiddenZeros), 0},
		{"base loses its ones", betterScore(20), then(tasks(0), lostOnes), 0},
		{"guard, 20 scores, 1 to 0.9", sameScore(20), odds(1, .9), 0},
		{"quiet, no change", faster(1), quiet(0), 0},
		{"busy, no change", faster(1), busy(0), 56},
		{"guard, busy, 5% slower", noSlower(1), then(busy(0), slower(1.05)), 0},
	} {
		t.Run(s.name, func(t *testing.T) {
			r := simulate(t, s.design, s.world)
			atMost(t, "passed", r.passed, 3.5)
			if s.trials > 0 {
				atMost(t, "trials", r.trials, s.trials)
			}
		})
	}
}

func TestTargetTrueClaimsPass(t *testing.T) {
	for _, s := range []struct {
		name           string
		design         gate.Design
		world          world
		passed, trials float64
	}{
		{"20 scores, +0.10", betterScore(20), tasks(.10), 80, 520},
		{"20 scores, +0.15, 2% crash", betterScore(20), then(tasks(.15), atTimes(.02, .02, crash)), 92, 410},
		{"5 scores, +0.30", betterScore(5), tasks(.30), 98, 85},
		{"quiet, 2% faster", faster(1), quiet(.02), 95, 46},
		{"busy, 3% faster", faster(1), busy(.03), 91, 55},
		{"8 busy cases, 3% faster", faster(8), busy(.03), 98, 278 * 1.2},
		{"guard, 20 scores, no change", sameScore(20), tasks(0), 97, 538 * 1.2},
		{"guard, busy, no change", noSlower(1), busy(0), 99, 30 * 1.2},
	} {
		t.Run(s.name, func(t *testing.T) {
			r := simulate(t, s.design, s.world)
			atLeast(t, "passed", r.passed, s.passed)
			atMost(t, "trials", r.trials, s.trials)
		})
	}
}

func TestTargetRegressionsFail(t *testing.T) {
	t.Run("2 scores, 0.9 to 0.6", func(t *testing.T) {
		atLeast(t, "failed", simulate(t, sameScore(2), odds(.9, .6)).failed, 99)
	})
	t.Run("20 scores, -0.20", func(t *testing.T) {
		atLeast(t, "failed", simulate(t, sameScore(20), tasks(-.20)).failed, 96)
	})
}

func TestTargetMeanHidesNoCase(t *testing.T) {
	oneSlow := then(busy(0), slower(.9), onCase(7, slower(3/.9)))
	for _, s := range []struct {
		name   string
		design gate.Design
		world  world
	}{
		{"1 case 3x slower, 19 10% faster", faster(20), oneSlow},
		{"the same as a guard", noSlower(20), oneSlow},
		{"1 of 20 sure cases broken", sameScore(20), then(odds(1, 1), onCase(7, odds(1, 0)))},
		{"1 of 20 reliable cases broken", sameScore(20), then(odds(.95, .95), onCase(7, odds(.95, 0)))},
	} {
		t.Run(s.name, func(t *testing.T) {
			r := simulate(t, s.design, s.world)
			atMost(t, "passed", r.passed, 5)
			atLeast(t, "failed", r.failed, 90)
		})
	}
}

func TestTargetNoiseDeclaredExactRarelyPasses(t *testing.T) {
	d := unchecked(6, score(gate.Exact, gate.Improve, 0))
	atMost(t, "passed", simulate(t, d, oneLuckyCase).passed, 2.5)
}

func TestTargetRerunsDoNotHelp(t *testing.T) {
	for _, s := range []struct {
		name   string
		design gate.Design
		world  world
	}{{"busy", faster(1), busy(0)}, {"20 scores", betterScore(20), tasks(0)}} {
		l, passes := newLab(t, s.world), 0
		for range attempts {
			g := l.attempt(s.design)
			for range 10 {
				g.Rerun()
				l.finish(g, s.design)
			}
			if passed(g) {
				passes++
			}
		}
		t.Logf("%s: no change passed %.1f%% after ten re-runs", s.name, percent(passes, attempts))
		atMost(t, s.name, percent(passes, attempts), 5)
	}
}

// campaign runs campaigns of 200 attempts, of which a share are real gains.
func campaign(t *testing.T, d gate.Design, none, gain world, share float64) (falseEach, falseShare, power float64) {
	var falses, trues, gains int
	l := newLab(t, nil)
	for range campaigns {
		var right, wrong int
		for k := 1; k <= 200; k++ {
			d.Claims[0].Bar = gate.Bar(k, right+wrong)
			count := &wrong
			if l.world = none; l.rand.Float64() < share {
				l.world, count = gain, &right
				gains++
			}
			if passed(l.attempt(d)) {
				*count++
			}
		}
		falses, trues = falses+wrong, trues+right
		falseShare += percent(wrong, max(right+wrong, 1)) / campaigns
	}
	return float64(falses) / campaigns, falseShare, percent(trues, gains)
}

func TestTargetCampaigns(t *testing.T) {
	t.Run("200 no-ops, 20 scores", func(t *testing.T) {
		each, _, _ := campaign(t, betterScore(20), tasks(0), nil, 0)
		t.Logf("%.2f false promotions", each)
		atMost(t, "false promotions", each, .2)
	})
	t.Run("200 no-ops, busy", func(t *testing.T) {
		each, _, _ := campaign(t, faster(1), busy(0), nil, 0)
		t.Logf("%.2f false promotions", each)
		atMost(t, "false promotions", each, .2)
	})
	t.Run("one in ten real", func(t *testing.T) {
		_, share, power := campaign(t, betterScore(20), tasks(0), tasks(.10), .1)
		t.Logf("%.1f%% of promotions false, %.0f%% of gains found", share, power)
		atMost(t, "false discovery rate", share, 3)
	})
	t.Run("after 20 misses", func(t *testing.T) {
		d := betterScore(20)
		d.Claims[0].Bar = gate.Bar(21, 0)
		atLeast(t, "passed", simulate(t, d, tasks(.10)).passed, 72)
	})
}

func TestTargetHowManyMore(t *testing.T) {
	for _, s := range []struct {
		name   string
		design gate.Design
		world  world
	}{{"busy, 2% faster", faster(1), busy(.02)}, {"20 scores, +0.07", betterScore(20), tasks(.07)}} {
		l := newLab(t, s.world)
		var estimates, good int
		for range attempts {
			g := l.attempt(s.design)
			if state, _ := g.Outcome(); state != gate.Unmeasured {
				continue
			}
			more, before := g.Verdict().Metrics[0].More, l.trials
			if more == 0 {
				continue
			}
			for state := gate.Unmeasured; state == gate.Unmeasured; state, _ = l.finish(g, s.design).Outcome() {
				g.Rerun()
			}
			estimates++
			if took := l.trials - before; passed(g) && took <= 3*more && more <= 3*took {
				good++
			}
		}
		t.Logf("%s: %.0f%% of %d estimates within a factor of 3", s.name, percent(good, estimates), estimates)
		atLeast(t, s.name, percent(good, estimates), 70)
	}
}

func TestTargetIntervalCovers(t *testing.T) {
	for _, s := range []struct {
		name   string
		design gate.Design
		world  world
		effect float64
	}{
		{"busy, no change", faster(1), busy(0), 0},
		{"busy, 3% faster", faster(1), then(busy(0), slower(.97)), .03},
		{"guard, busy, 8% slower", noSlower(1), then(busy(0), slower(1.08)), -.08},
		{"5 scores, +0.30", betterScore(5), tasks(.30), .30},
	} {
		l, covered := newLab(t, s.world), 0
		for range attempts {
			m := l.attempt(s.design).Verdict().Metrics[0]
			if (m.Low == nil || *m.Low <= s.effect) && (m.High == nil || *m.High >= s.effect) {
				covered++
			}
		}
		t.Logf("%s: covered %.1f%%", s.name, percent(covered, attempts))
		atLeast(t, s.name, percent(covered, attempts), 90)
	}
}

func TestTargetStallsAreFlagged(t *testing.T) {
	var saved float64
	l := newLab(t, then(busy(.05), stalls, func(_ *rand.Rand, p *gate.Pair) { saved += p.Base.Values[0] - p.Head.Values[0] }))
	var passes, warnings int
	for range attempts {
		saved = 0
		g := l.attempt(faster(1))
		if !passed(g) {
			continue
		}
		passes++
		if saved < 0 {
			warnings++
		}
		if warned := g.Verdict().Metrics[0].Summed != nil; warned != (saved < 0) {
			t.Fatalf("the head saved %v in all, and warned is %v", saved, warned)
		}
	}
	t.Logf("passed %.0f%%, %.0f%% of them with a warning", percent(passes, attempts), percent(warnings, passes))
	atLeast(t, "warnings", float64(warnings), 1)
}

func TestTargetCheapRoundsFindSmallGains(t *testing.T) {
	cheap := func(_ *rand.Rand, p *gate.Pair) { p.Seconds = .1 }
	dear := simulate(t, faster(1), busy(.015))
	atLeast(t, "points gained", simulate(t, faster(1), then(busy(.015), cheap)).passed-dear.passed, 20)
	atMost(t, "no change passed", simulate(t, faster(1), then(busy(0), cheap)).passed, 3.5)
}

func TestTargetVoidsKeepValidity(t *testing.T) {
	voids := func(r *rand.Rand, p *gate.Pair) { p.Void = r.Float64() < .3 }
	r := simulate(t, faster(1), then(busy(0), voids))
	atMost(t, "passed", r.passed, 3.5)
	atMost(t, "failed", r.failed, 3.5)
}

func TestTargetRandomFaultOnceSeenNeverPasses(t *testing.T) {
	for name, s := range faultKinds() {
		for where, fault := range map[string]world{
			"one case":  onCase(1, atTimes(0, .1, s.fault)),
			"all cases": atTimes(0, .1, s.fault),
		} {
			t.Run(name+", "+where, func(t *testing.T) {
				var seen bool
				l := newLab(t, then(quiet(.2), s.start, fault, func(_ *rand.Rand, p *gate.Pair) {
					seen = seen || p.Head.Gap != "" || p.Head.Score < p.Base.Score || p.Head.Output != p.Base.Output
				}))
				states, total := map[gate.State]int{}, 0
				for total < attempts {
					seen = false
					if state, _ := l.attempt(checked(3, wall(gate.Improve, .01))).Outcome(); seen {
						states[state]++
						total++
					}
				}
				t.Logf("passed %.2f%%, failed %.1f%%", percent(states[gate.Passed], total), percent(states[gate.Failed], total))
				atMost(t, "passed", percent(states[gate.Passed], total), .3)
				atLeast(t, "failed", percent(states[gate.Failed], total), 98)
			})
		}
	}
}

func TestTargetFlakyCaseBrokenOutrightFails(t *testing.T) {
	for name, w := range map[string]world{
		"score":  atTimes(.3, 1, wrongAnswer),
		"output": then(outputs, atTimes(.1, 0, otherOutput), func(_ *rand.Rand, p *gate.Pair) { p.Head.Output = "?" }),
	} {
		t.Run(name, func(t *testing.T) {
			atMost(t, "passed", simulate(t, checked(3, wall(gate.Guard, .05)), onCase(1, w)).passed, .5)
		})
	}
}

func TestTargetFlakyCaseStopsNothing(t *testing.T) {
	for name, s := range faultKinds() {
		flaky := then(s.start, onCase(1, atTimes(.3, .3, s.fault)))
		t.Run(name+", gain", func(t *testing.T) {
			atLeast(t, "passed", simulate(t, checked(3, wall(gate.Improve, .01)), then(quiet(.1), flaky)).passed, 98)
		})
		t.Run(name+", guard", func(t *testing.T) {
			atLeast(t, "passed", simulate(t, checked(3, wall(gate.Guard, .05)), then(quiet(0), flaky)).passed, 98)
		})
	}
	t.Run("300 cases, each a coin flip", func(t *testing.T) {
		l, failures := newLab(t, atTimes(.5, .5, wrongAnswer)), 0
		for range 200 {
			if state, _ := l.attempt(checked(300)).Outcome(); state == gate.Failed {
				failures++
			}
		}
		t.Logf("failed %.1f%%", percent(failures, 200))
		atMost(t, "failed", percent(failures, 200), 2)
	})
	t.Run("2% of all trials crash", func(t *testing.T) {
		r := simulate(t, checked(20, wall(gate.Guard, .05)), then(quiet(0), atTimes(.02, .02, crash)))
		atLeast(t, "passed", r.passed, 90)
		atMost(t, "failed", r.failed, 1)
	})
}
