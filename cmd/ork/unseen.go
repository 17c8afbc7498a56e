package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"ork/app/git"
	"ork/checks/report"
	"ork/recipes/config"
)

// measureInClone opens the clone for a command that measures commits, or only estimates that.
// It first tells of work that its user may take to be included. base is --base, if given.
func (c *call) measureInClone(ctx context.Context, dryRun bool, base string, do func(*clone) error) error {
	return c.withClone(ctx, !dryRun, func(cl *clone) error {
		cl.tellUncommitted(ctx)
		if base == "" {
			cl.tellUnmergedConfig(ctx)
		}
		return do(cl)
	})
}

func (cl *clone) tellUncommitted(ctx context.Context) {
	const most = 3
	paths, _ := cl.git.Uncommitted(ctx) // the command works without this
	if len(paths) == 0 {
		return
	}
	list := report.Line(strings.Join(paths[:min(most, len(paths))], ", "))
	if len(paths) > most {
		list += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	cl.progress.say("ork reads only commits, so it leaves out what you have not committed: " + list + ".")
}

// tellUnmergedConfig keeps quiet on a branch that is only behind the default one.
func (cl *clone) tellUnmergedConfig(ctx context.Context) {
	branch, err := cl.forge.DefaultBranch(ctx)
	if err != nil {
		return // the command says why
	}
	tip, _ := cl.forge.Tip(ctx, branch)
	head, _ := cl.git.Resolve(ctx, "HEAD")
	if head == tip {
		return
	}
	parted, err := cl.git.Run(ctx, git.Cmd{Args: []string{"merge-base", head, tip}})
	if err != nil {
		return
	}
	at := func(commit string) []byte {
		text, _ := cl.git.ReadFile(commit, config.Path) // it may have none
		return text
	}
	if here := at(head); !bytes.Equal(here, at(tip)) && !bytes.Equal(here, at(parted)) {
		cl.progress.say("ork takes its goals from " + report.Line(branch) + ", which lacks this branch's changes to " + config.Path + ".")
	}
}
