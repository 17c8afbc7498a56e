package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/forge/github"
	"ork/app/ledger"
	"ork/app/queue"
	"ork/app/review"
	"ork/checks/report"
	"ork/recipes/textfile"
)

// command is one `/ork` command.
type command struct {
	name, args, help string
	most             int  // arguments; -1 for any number
	maintainers      bool // writers may not give it
	readOnly         bool // it is safe to repeat, and so not recorded
	// run returns the reply, if there is one.
	run func(ctx context.Context, r *repo, o order) (string, error)
}

// order is one giving of a command.
type order struct {
	*queue.Comment
	args []string
}

// arg is the first argument, or "".
func (o order) arg() string { return strings.Trim(strings.Join(o.args[:min(1, len(o.args))], ""), "`") }

func commands() []command {
	return []command{
		helpCommand(), statusCommand(), measureCommand(), proveCommand(), reviewCommand(), waiveCommand(),
		improveCommand(), pauseCommand(), resumeCommand(), revertCommand(), calibrateCommand(), redteamCommand(), rsiCommand(), initCommand(),
	}
}

func (c command) usage() string { return "`" + strings.TrimSpace(prefix+" "+c.name+" "+c.args) + "`" }

// refuse returns an error that becomes the reply.
func refuse(format string, args ...any) error { return review.Refuse(fmt.Errorf(format, args...)) }

// lookUp returns help in place of a command that does not exist.
func lookUp(words []string) (command, []string) {
	if len(words) < 2 {
		return helpCommand(), nil
	}
	name, all := strings.ToLower(strings.TrimRight(words[1], ".:!")), commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], words[2:]
	}
	var names []string
	for _, c := range all {
		names = append(names, c.name)
	}
	unknown := helpCommand()
	unknown.run = func(context.Context, *repo, order) (string, error) {
		reply := "There is no command " + report.Code(name) + "."
		if near, found := textfile.Nearest(name, names); found {
			reply += " Did you mean `" + prefix + " " + near + "`?"
		}
		return reply + "\n\n" + help(), nil
	}
	return unknown, nil
}

// obey carries out a comment's command, once. Only writers are answered, or
// anyone could make ork post. A late comment is one that a sweep found.
func (r *repo) obey(ctx context.Context, c *queue.Comment, late bool) (err error) {
	words := commandIn(c.Body)
	if words == nil || r.heard[c.ID] {
		return nil
	}
	defer func() { r.heard[c.ID] = err == nil }()
	view, lost, err := r.view(ctx)
	if err != nil {
		return err
	}
	if lost == nil {
		if obeyed, err := view.Obeyed(c.ID); obeyed || err != nil {
			return err
		}
	}
	role, err := r.role(ctx, c.Author)
	if role < github.Writer {
		return err
	}
	// What was refused while the ledger was lost has only its reply to show for it.
	if late {
		if replied, err := r.github.Replied(ctx, c.Number, c.ID); replied || err != nil {
			return err
		}
	}
	if err := r.github.React(ctx, c.ID); err != nil {
		return err
	}
	cmd, args := lookUp(words)
	reply, err := r.carryOut(ctx, cmd, order{c, args}, role)
	if err == nil && reply != "" {
		err = r.github.Reply(ctx, c.Number, c.ID, reply)
	}
	if err != nil || cmd.readOnly {
		return err
	}
	// A refusal is recorded too: obeying it later would come as a surprise.
	err = r.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		tx.PutCommand(ledger.Command{Comment: c.ID, Number: c.Number, By: c.Author, Name: cmd.name, Time: r.Measurer.Now()})
		return nil
	})
	if _, lost := errors.AsType[*ledger.LostError](err); lost {
		return nil
	}
	return err
}

func (r *repo) carryOut(ctx context.Context, cmd command, o order, role github.Role) (string, error) {
	switch {
	case cmd.maintainers && role < github.Maintainer:
		return "Only someone with the maintain or admin role can use " + cmd.usage() + ".", nil
	case cmd.most >= 0 && len(o.args) > cmd.most:
		return "Nothing was done. Write " + cmd.usage() + " on a line of its own.", nil
	}
	reply, err := cmd.run(ctx, r, o)
	if lost, ok := errors.AsType[*ledger.LostError](err); ok {
		return report.Block(review.Halted(lost)), nil
	} else if review.Refused(err) {
		return "ork can't do that:\n\n" + report.Block(err.Error()), nil
	}
	return reply, err
}

// missedFor is how long a command whose webhook never came is still obeyed.
const missedFor = 24 * time.Hour

func (r *repo) obeyMissed(ctx context.Context) error {
	comments, errs := r.github.RecentComments(ctx, r.Measurer.Now().Add(-missedFor))
	if errs != nil {
		return errs
	}
	heard := map[int64]bool{}
	for _, c := range comments {
		if errs = errors.Join(errs, r.obey(ctx, new(queue.Comment(c)), true)); r.heard[c.ID] {
			heard[c.ID] = true
		}
	}
	r.heard = heard
	return errs
}
