package bot

import (
	"context"
	"fmt"
	"strings"

	"ork/app/queue"
	"ork/app/review"
	"ork/checks/report"
)

// command is one `/ork` command. run returns the reply, if there is one.
type command struct {
	name, args, help string
	run              func(ctx context.Context, r *repo, c *queue.Comment, args []string) (string, error)
}

func commands() []command { return []command{improveCommand(), measureCommand()} }

// Handle acts on what an event asks for. The rest of it is only a hint, which
// the Step that follows takes care of.
func (b *Bot) Handle(ctx context.Context, e queue.Event) error {
	switch {
	case e.Comment != nil:
		return b.with(ctx, e.Repo, func(r *repo) error { return r.obey(ctx, e.Comment) })
	case e.Rerun != nil:
		return b.with(ctx, e.Repo, func(r *repo) error { return r.rerun(ctx, e.Rerun) })
	default:
		return nil
	}
}

// obey runs the command on a comment's first line, so that quoted or fenced
// text is inert. Only writers are answered, or anyone could make ork post.
func (r *repo) obey(ctx context.Context, c *queue.Comment) error {
	line, _, _ := strings.Cut(c.Body, "\n")
	words := strings.Fields(line)
	if len(words) == 0 || !strings.EqualFold(words[0], "/ork") {
		return nil
	}
	if may, err := r.github.CanWrite(ctx, c.Author); !may {
		return err
	}
	if err := r.github.React(ctx, c.ID); err != nil {
		return err
	}
	reply, err := help(), error(nil)
	for _, cmd := range commands() {
		if len(words) > 1 && strings.EqualFold(words[1], cmd.name) {
			reply, err = cmd.run(ctx, r, c, words[2:])
		}
	}
	if review.Refused(err) {
		reply, err = "ork can't do that:\n\n"+report.Block(err.Error()), nil
	}
	if err != nil || reply == "" {
		return err
	}
	return r.github.Reply(ctx, c.Number, c.ID, reply)
}

func help() string {
	var b strings.Builder
	b.WriteString("| Command | Does |\n|---|---|\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&b, "| `%s` | %s |\n", strings.TrimSpace("/ork "+cmd.name+" "+cmd.args), cmd.help)
	}
	return b.String()
}
