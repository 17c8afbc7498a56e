package githubtest

// policy is all that a repository's rules together demand of one branch.
type policy struct {
	checks []requiredCheck
	strict bool // a head must contain its base
	queue  bool // merges go through a merge queue
	// The pushes that the one who asked may not make.
	noPush, noForce, noDelete bool
}

// requiredCheck is met only by the App app, or by anybody if that is 0.
type requiredCheck struct {
	name string
	app  int64
}

// protection is a repository's rules.
type protection struct {
	branches map[string]policy
}

// policy gives the rules that bind a login on a branch.
func (r *Repo) policy(branch, _ string) policy { return r.protection.branches[branch] }

func (r *Repo) amend(branch string, change func(*policy)) {
	defer r.s.lock()()
	if r.protection.branches == nil {
		r.protection.branches = map[string]policy{}
	}
	p := r.protection.branches[branch]
	change(&p)
	r.protection.branches[branch] = p
}

// Protect makes a branch refuse pushes, and take a merge only when the named
// checks, pinned to the App, pass on the head.
func (r *Repo) Protect(branch string, checks ...string) {
	r.amend(branch, func(p *policy) {
		p.checks, p.noPush, p.noForce, p.noDelete = nil, true, true, true
		for _, name := range checks {
			p.checks = append(p.checks, requiredCheck{name, AppID})
		}
	})
}

// RequireUpToDate makes a branch take only heads that contain it.
func (r *Repo) RequireUpToDate(branch string) { r.amend(branch, func(p *policy) { p.strict = true }) }

// RequireQueue makes a branch take merges only through its merge queue.
func (r *Repo) RequireQueue(branch string) { r.amend(branch, func(p *policy) { p.queue = true }) }

// protectionRoutes serves rulesets and classic protection.
func (s *Server) protectionRoutes() map[string]handler { return nil }
