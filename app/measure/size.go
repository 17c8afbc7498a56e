package measure

// Bounds on the pairs that a batch has for each runner. The first is small
// because a lost batch is charged in full, and nothing is known yet of how long
// a pair takes.
const (
	firstBatch = 16
	mostBatch  = 256
	// mostDealt bounds a batch that is dealt out, which is one file in the ledger.
	mostDealt = 4096
	// deals is how many shares of a batch a runner gets. More would even out
	// runners of unequal speed, at the price of a lease for each.
	deals = 4
)

// batchSize is what to ask of the gate, and of the pool.
type batchSize struct {
	least, most int
	seconds     float64 // of runners' time
	share       int     // as in runner.Job
}

// parallel is how many pairs a runner has going at once.
func (a *attempt) parallel() int {
	if timed(a.Design) {
		return 1
	}
	return max(1, a.Machine.CPUs)
}

// width is how many runners are worth using. Each builds both sides again, so
// until it is known what that costs, only one does. After that, building may take
// no more than a round does, or than a quarter of the budget that is left.
func (a *attempt) width(runners int, builds bool) int {
	switch {
	case a.pace == 0 && builds:
		return 1
	case a.pace == 0:
		return min(runners, a.Design.Cases/4)
	case !builds || a.building == 0:
		return min(runners, a.Design.Cases)
	}
	worth := a.pace * float64(a.Design.Cases) / float64(a.parallel())
	if a.allowed.Seconds > 0 {
		worth = min(worth, (a.allowed.Seconds-a.used.Seconds)/4)
	}
	return int(min(float64(min(runners, a.Design.Cases)), 1+worth/a.building))
}

func (m *Measurer) sizeBatch(a *attempt, width int) batchSize {
	parallel, each := a.parallel(), firstBatch
	if a.pace > 0 {
		each = 1 + int(min(m.opts.Batch.Seconds()/a.pace, mostBatch))
	}
	size := batchSize{most: min(each*parallel, mostBatch), seconds: m.opts.Batch.Seconds()}
	if m.opts.Fill && a.pace > 0 {
		size.least = size.most / 2
	}
	if width > 1 {
		size.deal(a, width, parallel, max(each-1, 1))
	}
	if a.allowed.Trials > 0 {
		size.most = min(size.most, (a.allowed.Trials-a.used.Trials)/2)
	}
	if a.allowed.Seconds > 0 {
		size.seconds = min(size.seconds, a.allowed.Seconds-a.used.Seconds)
	}
	return size
}

// deal widens a batch, of which one runner would finish fit × parallel pairs in
// time. All get the same number of shares, so none idles while the last ends.
// It runs no more than a round ahead of what the gate is sure to need.
func (s *batchSize) deal(a *attempt, width, parallel, fit int) {
	shares := fit
	if s.share = parallel; a.pace > 0 {
		// All runners wait while a batch is recorded, so one of slow pairs runs longer.
		shares, s.share = deals, min(max(fit/deals, 1)*parallel, mostBatch/deals)
		s.seconds = max(s.seconds, deals*a.pace*1.1)
	}
	s.most, s.seconds = min(width*shares*s.share, mostDealt), float64(width)*s.seconds
	s.least = max(s.least, min(s.most, a.Design.Cases))
}
