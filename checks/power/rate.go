package power

import "math"

// Rate bounds how often something happens that did so k times in n tries. The
// bounds are wrong at most 1 time in 20, even for someone who looks after every try
// and stops when they like: a rate is ruled out once the tries are 20 times likelier
// under one that was picked at random.
func Rate(k, n int) (low, high float64) {
	if n == 0 {
		return 0, 1
	}
	factorial := func(n int) float64 {
		ln, _ := math.Lgamma(float64(n + 1))
		return ln
	}
	bar := factorial(k) + factorial(n-k) - factorial(n+1) - math.Log(20)
	edge := func(in, out float64) float64 {
		for range 50 {
			if p := (in + out) / 2; float64(k)*math.Log(p)+float64(n-k)*math.Log1p(-p) > bar {
				in = p
			} else {
				out = p
			}
		}
		return out
	}
	seen := float64(k) / float64(n)
	return edge(seen, 0), edge(seen, 1)
}
