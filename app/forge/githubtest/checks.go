package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// Limits on a check run, in bytes. GitHub states none for names and titles, so
// the stand-in holds clients to a cautious one.
const (
	maxOutput = 65535
	maxTitle  = 255
)

// Check is a check run.
type Check struct {
	ID, App        int64
	Head, Name     string
	Status         string // queued, in_progress or completed
	Conclusion     string // once completed
	Title, Summary string
	DetailsURL     string
}

// Checks returns every App's runs on a commit, oldest first.
func (r *Repo) Checks(head string) []Check {
	defer r.s.lock()()
	var runs []Check
	for _, run := range r.checks {
		if run.Head == head {
			runs = append(runs, *run)
		}
	}
	return runs
}

// Check returns the App's newest run of a name on a commit, which is the one
// that counts, or the zero Check.
func (r *Repo) Check(head, name string) Check {
	defer r.s.lock()()
	return *cmp.Or(r.newest(head, name), &Check{})
}

// PostCheck adds a run as the App c.App, and returns its id.
func (r *Repo) PostCheck(c Check) int64 {
	defer r.s.lock()()
	c.ID, c.Status = r.s.newID(), cmp.Or(c.Status, "in_progress")
	if c.Conclusion != "" {
		c.Status = "completed"
	}
	r.checks = append(r.checks, &c)
	r.runQueue()
	return c.ID
}

// Rerun presses Re-run on one of the App's checks. The run stays as it is.
func (r *Repo) Rerun(login, head, name string) {
	defer r.s.lock()()
	run := r.newest(head, name)
	if run == nil || run.Status != "completed" {
		r.s.t.Fatalf("githubtest: there is no Re-run button, as %s has no completed %s", head, name)
		return
	}
	r.emit("check_run", login, object{"action": "rerequested", "check_run": r.checkJSON(run)})
}

// RerunAll presses "Re-run all checks" on the App's suite for a commit.
func (r *Repo) RerunAll(login, head string) {
	defer r.s.lock()()
	r.emit("check_suite", login, object{"action": "rerequested", "check_suite": r.fullSuiteJSON(AppID, head)})
}

func (r *Repo) newest(head, name string) *Check {
	for _, run := range slices.Backward(r.checks) {
		if run.App == AppID && run.Head == head && run.Name == name {
			return run
		}
	}
	return nil
}

// newestChecks gives the newest of each App and name, newest first.
func (r *Repo) newestChecks(head string) []Check {
	var newest []Check
	for _, run := range slices.Backward(r.checks) {
		if run.Head == head && !slices.ContainsFunc(newest, func(o Check) bool { return o.App == run.App && o.Name == run.Name }) {
			newest = append(newest, *run)
		}
	}
	return newest
}

func (r *Repo) createCheck(c *call) reply {
	run := &Check{App: c.token.app(), Status: "queued"}
	var in struct {
		Head string `json:"head_sha"`
	}
	if !c.decode(&in) || len(in.Head) != 40 || r.commitAt(in.Head) != in.Head {
		return invalid("No commit found for SHA: " + in.Head)
	}
	if err := run.apply(c); err != nil {
		return invalid(err.Error())
	}
	run.ID, run.Head = r.s.newID(), in.Head
	r.checks = append(r.checks, run)
	r.emitCheck("created", run)
	return created(r.checkJSON(run))
}

func (r *Repo) updateCheck(c *call) reply {
	i := slices.IndexFunc(r.checks, func(run *Check) bool { return run.ID == c.id() })
	if i < 0 {
		return notFound()
	}
	run := *r.checks[i]
	if run.App != c.token.app() {
		return refuse(http.StatusForbidden, "Invalid app_id: the check run can only be modified by the App that created it.")
	}
	if err := run.apply(c); err != nil {
		return invalid(err.Error())
	}
	*r.checks[i] = run
	if run.Status == "completed" {
		r.emitCheck("completed", &run)
	}
	return ok(r.checkJSON(&run))
}

func (r *Repo) emitCheck(action string, run *Check) {
	r.emit("check_run", Bot, object{"action": action, "check_run": r.checkJSON(run)})
	r.runQueue()
}

// apply takes the fields that a call gives. A completed run silently stays so.
func (run *Check) apply(c *call) error {
	var in struct {
		Name, Status, Conclusion string
		DetailsURL               string `json:"details_url"`
		Output                   *struct {
			Title, Summary *string
			Text           string
		}
	}
	if !c.decode(&in) {
		return errors.New("a field has the wrong type")
	}
	run.Name, run.DetailsURL = cmp.Or(in.Name, run.Name), cmp.Or(in.DetailsURL, run.DetailsURL)
	switch {
	case run.Name == "" || len(run.Name) > maxTitle:
		return errors.New("name must have 1 to 255 bytes")
	case !slices.Contains([]string{"", "queued", "in_progress", "completed"}, in.Status):
		return fmt.Errorf("%q is not a status that an App can set", in.Status)
	case !slices.Contains([]string{"", "success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"}, in.Conclusion):
		return fmt.Errorf("%q is not a conclusion that an App can set", in.Conclusion)
	case in.Conclusion != "":
		run.Status, run.Conclusion = "completed", in.Conclusion
	case in.Status == "completed":
		return errors.New("a completed run needs a conclusion")
	case run.Status != "completed":
		run.Status = cmp.Or(in.Status, run.Status)
	}
	if out := in.Output; out != nil {
		if out.Title == nil || out.Summary == nil {
			return errors.New("output needs both title and summary")
		}
		if len(*out.Title) > maxTitle || len(*out.Summary) > maxOutput || len(out.Text) > maxOutput {
			return errors.New("output exceeds a maximum bytesize: 255 for title, 65535 for summary and text")
		}
		run.Title, run.Summary = *out.Title, *out.Summary
	}
	return nil
}

// listChecks gives superseded runs even under filter=latest, as GitHub can.
func (r *Repo) listChecks(c *call) reply {
	head := r.commitAt(c.PathValue("ref"))
	if head == "" {
		return invalid("No commit found for SHA: " + c.PathValue("ref"))
	}
	wants := func(parameter, value string) bool { return cmp.Or(c.URL.Query().Get(parameter), value) == value }
	var items []object
	for _, run := range slices.Backward(r.checks) {
		if run.Head == head && wants("app_id", fmt.Sprint(run.App)) && wants("check_name", run.Name) && wants("status", run.Status) {
			items = append(items, r.checkJSON(run))
		}
	}
	return r.s.page(c, "check_runs", items)
}

func (r *Repo) commitAt(rev string) string {
	out, err := r.command("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}").Output()
	if err != nil {
		return ""
	}
	return string(out[:len(out)-1])
}
