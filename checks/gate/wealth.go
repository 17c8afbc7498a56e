package gate

import (
	"math"
	"slices"
)

// stakes are the shares of their wealth that five gamblers put on each bet.
// Small ones profit from a slight edge and large ones from a clear one.
func stakes() [5]float64 { return [5]float64{0.05, 0.15, 0.3, 0.6, 0.9} }

// wealth is what each gambler holds, having started with 1. Their mean is the
// evidence. A holding is fraction × 2^power, so it never overflows, and it is
// kept by multiplication alone, which rounds the same on every machine.
type wealth struct {
	fraction [5]float64
	power    [5]int
}

func newWealth() wealth { return wealth{fraction: [5]float64{1, 1, 1, 1, 1}} }

// growth is what n bets that pay x multiply each holding by, up to a limit
// that keeps it finite.
func growth(x float64, n int) (factors [5]float64) {
	const limit = 0x1p500
	for i, stake := range stakes() {
		factors[i] = 1
		for f, n := 1+float64(stake*x), n; n > 0; f, n = min(f*f, limit), n/2 {
			if n%2 == 1 {
				factors[i] = min(factors[i]*f, limit)
			}
		}
	}
	return factors
}

// bet settles a bet that pays x, which is at least -1, for each unit staked.
func (w *wealth) bet(x float64) {
	if x == 0 {
		return
	}
	for i, stake := range stakes() {
		// The conversion forbids a fused multiply-add, which rounds otherwise.
		w.scale(i, 1+float64(stake*x))
	}
}

func (w *wealth) grow(factors [5]float64) {
	for i, f := range factors {
		w.scale(i, f)
	}
}

func (w *wealth) scale(i int, factor float64) {
	if w.fraction[i] *= factor; w.fraction[i] > 0x1p300 || w.fraction[i] < 0x1p-300 {
		w.normalize(i)
	}
}

func (w *wealth) normalize(i int) {
	fraction, power := math.Frexp(w.fraction[i])
	w.fraction[i] = fraction
	w.power[i] += power
}

// evidence may be infinite; ln never is.
func (w *wealth) evidence() float64 {
	sum := 0.0
	for i, f := range w.fraction {
		if w.power[i] != 0 {
			f = math.Ldexp(f, w.power[i])
		}
		sum += f
	}
	return sum / float64(len(w.fraction))
}

func (w *wealth) logs() (logs [5]float64) {
	for i, f := range w.fraction {
		logs[i] = math.Log(f) + float64(w.power[i])*math.Ln2
	}
	return logs
}

func (w *wealth) ln() float64 { return lnMean(w.logs()) }

// reach is how many steps of such growth bring the evidence to bar, up to most.
func (w *wealth) reach(bar float64, step [5]float64, most int) int {
	future := *w
	for n := 1; n < most; n++ {
		if future.grow(step); future.evidence() >= bar {
			return n
		}
	}
	return most
}

// more estimates how many further bets like those in xs, each paying shift
// more, would bring the evidence to bar. It is zero if they never would.
func (w *wealth) more(bar float64, xs []float64, shift float64) int {
	const farthest = 1e6 // beyond this an estimate says nothing but "never"
	future := newWealth()
	for _, x := range xs {
		future.bet(x + shift)
	}
	best, goal, held := math.Inf(1), math.Log(bar*float64(len(w.fraction))), w.logs()
	for i, gained := range future.logs() {
		if gained > 0 {
			best = min(best, (goal-held[i])/gained*float64(len(xs)))
		}
	}
	if best > farthest {
		return 0
	}
	return max(int(math.Ceil(best)), 1)
}

// lnRecord is the log of the evidence after some bets that pay x and some that
// lose the stake.
func lnRecord(wins int, x float64, losses int) float64 {
	var logs [5]float64
	for i, stake := range stakes() {
		logs[i] = float64(wins)*math.Log1p(stake*x) + float64(losses)*math.Log1p(-stake)
	}
	return lnMean(logs)
}

func lnMean(logs [5]float64) float64 {
	top, sum := slices.Max(logs[:]), 0.0
	for _, l := range logs {
		sum += math.Exp(l - top)
	}
	return top + math.Log(sum/float64(len(logs)))
}
