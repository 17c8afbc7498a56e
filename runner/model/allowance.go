package model

import (
	"sync"

	"ork/recipes/plan"
)

// rounding is what sums of dollars may be off by. It is less than a token costs.
const rounding = 1e-12

// Allowance is the dollars that a job's gateways share. It lives in memory: the
// ledger had all of it charged before the job began.
type Allowance struct {
	usd float64

	mu    sync.Mutex
	usage plan.Usage
}

// NewAllowance returns an allowance of which nothing is spent.
func NewAllowance(usd float64) *Allowance { return &Allowance{usd: usd} }

// Usage is all that has been charged to it.
func (a *Allowance) Usage() plan.Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.usage
}

// Spent reports whether nothing is left.
func (a *Allowance) Spent() bool { return a.Usage().USD >= a.usd-rounding }

func (a *Allowance) charge(u plan.Usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.usage = a.usage.Plus(u)
}
