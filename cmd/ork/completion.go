package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/forge/local"
	"ork/app/git"
	"ork/recipes"
	"ork/recipes/config"
)

// addCompletions tells shells what cmd and the commands under it take. A flag means the
// same in every command that has it, so a new command needs nothing here.
func (c *call) addCompletions(cmd *cobra.Command) {
	oneOf := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"goal":    c.fromClone(goalNames),
		"base":    c.fromClone(refNames),
		"claim":   oneOf("improve", "guard"),
		"sandbox": oneOf("bubblewrap", "docker", "none"),
		"recipe":  oneOf(recipes.Names()...),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails only for a flag that has its own
		}
	}
	if strings.HasSuffix(strings.TrimSuffix(cmd.Use, "]"), "REF") {
		cmd.ValidArgsFunction = c.fromClone(refNames)
	}
	for _, sub := range cmd.Commands() {
		c.addCompletions(sub)
	}
}

// fromClone completes from the clone, and writes nothing to it. A prompt is no place for an
// error, so whatever goes wrong offers nothing, and the command itself then says why.
func (c *call) fromClone(list func(context.Context, *git.Repo) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		if clone, err := git.Discover(cmd.Context(), c.dir); err == nil {
			defer clone.Close()
			words, _ = list(cmd.Context(), clone.Repo)
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// goalNames reads the default branch, as the commands do.
func goalNames(ctx context.Context, repo *git.Repo) ([]string, error) {
	forge := local.New(repo, git.Identity{})
	branch, err := forge.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	tip, err := forge.Tip(ctx, branch)
	if err != nil {
		return nil, err
	}
	text, err := repo.ReadFile(tip, config.Path)
	if err != nil {
		return nil, err
	}
	parsed, err := config.Parse(text, recipes.All())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, goal := range parsed.Goals {
		names = append(names, goal.Name)
	}
	return names, nil
}

func refNames(ctx context.Context, repo *git.Repo) ([]string, error) {
	out, err := repo.Run(ctx, git.Cmd{Args: []string{"for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/tags", "refs/remotes"}})
	return strings.Fields(out), err
}
