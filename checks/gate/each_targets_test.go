//go:build !race

package gate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"ork/checks/gate"
)

// longAttempts is how many are simulated where each takes hundreds of pairs.
const longAttempts = 500

// loud are times with 5% of noise, which is as much as a guard tolerates.
func loud(r *rand.Rand, p *gate.Pair) {
	set(p, math.Exp(.05*r.NormFloat64()), math.Exp(.05*r.NormFloat64()))
}

func TestTargetEachCase(t *testing.T) {
	guard, gain := unchecked(30, eachWall(gate.Guard)), unchecked(30, eachWall(gate.Improve))
	noMargin := unchecked(30, eachWall(gate.Improve))
	noMargin.Claims[0].Margin = 0
	one := func(factor float64) world { return onCase(7, slower(factor)) }
	for _, s := range []struct {
		name           string
		design         gate.Design
		world          world
		passed, failed [2]float64 // the least and the most
		trials         float64
	}{
		{"guard, busy, no change", guard, busy(0), [2]float64{99, 100}, [2]float64{0, .5}, 1000},
		{"guard, loud, no change", guard, loud, [2]float64{98, 100}, [2]float64{0, .5}, 1600},
		{"guard, 1 at the tolerance", guard, then(busy(0), one(1.05)), [2]float64{0, 5}, [2]float64{0, 1}, 1700},
		{"guard, all at the tolerance", unchecked(5, eachWall(gate.Guard)), then(busy(0), slower(1.05)), [2]float64{0, .5}, [2]float64{0, 5}, 850},
		{"guard, 1 is 10% slower and 29 10% faster", guard, then(busy(0), slower(.9), one(1.1/.9)), [2]float64{0, 0}, [2]float64{99, 100}, 600},
		{"gain, no change", gain, busy(0), [2]float64{0, 1}, [2]float64{0, 100}, 2050},
		{"gain, no change and no margin", noMargin, busy(0), [2]float64{0, 3.5}, [2]float64{0, 5}, 1900},
		{"gain, 1 is 10% faster", gain, then(busy(0), one(.9)), [2]float64{97, 100}, [2]float64{0, 1}, 2150},
		{"gain, all 3% faster", gain, then(busy(0), slower(.97)), [2]float64{99, 100}, [2]float64{0, .5}, 1100},
		{"gain, 1 is 10% slower and 29 10% faster", gain, then(busy(0), slower(.9), one(1.1/.9)), [2]float64{0, 0}, [2]float64{99, 100}, 650},
		{"gain, 1 is 10% faster and 29 3% slower", gain, then(busy(0), slower(1.03), one(.9/1.03)), [2]float64{0, 0}, [2]float64{98, 100}, 1800},
	} {
		t.Run(s.name, func(t *testing.T) {
			r := simulateSome(t, s.design, s.world, longAttempts)
			atLeast(t, "passed", r.passed, s.passed[0])
			atMost(t, "passed", r.passed, s.passed[1])
			atLeast(t, "failed", r.failed, s.failed[0])
			atMost(t, "failed", r.failed, s.failed[1])
			atMost(t, "trials", r.trials, s.trials)
		})
	}
}

func TestTargetWeightedScore(t *testing.T) {
	// Each of the 5 cases of the first part weighs as much as 4 of the second.
	parts := func(d gate.Design) gate.Design {
		d.Parts = []gate.Part{{Name: "few", Weight: 1, Cases: 5}, {Name: "many", Weight: 1, Cases: 20}}
		return d
	}
	gains := func(few, many float64) world { return inParts(5, tasks(few), tasks(many)) }
	t.Run("gain, -0.20 and +0.20", func(t *testing.T) {
		atMost(t, "passed", simulateSome(t, parts(betterScore(25)), gains(-.2, .2), longAttempts).passed, 3.5)
	})
	t.Run("gain, +0.30 and -0.05", func(t *testing.T) {
		atLeast(t, "passed", simulateSome(t, parts(betterScore(25)), gains(.3, -.05), longAttempts).passed, 85)
	})
	t.Run("guard, no change", func(t *testing.T) {
		atLeast(t, "passed", simulateSome(t, parts(sameScore(25)), gains(0, 0), longAttempts).passed, 95)
	})
	t.Run("guard, -0.20 and none", func(t *testing.T) {
		atMost(t, "passed", simulateSome(t, parts(sameScore(25)), gains(-.2, 0), longAttempts).passed, 3.5)
	})
}
