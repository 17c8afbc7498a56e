package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ork/runner/agent/harness"
)

func (c *call) addHarnessFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.harnessDir, "harness-dir", "", "a `FOLDER` of prompts, search settings and tools for agents (default: ork's own)")
}

// harness returns the one that the command line chose.
func (c *call) harness() (*harness.Harness, error) {
	if c.harnessDir == "" {
		return harness.Default(), nil
	}
	h, err := harness.LoadDir(c.harnessDir)
	if err != nil {
		return nil, refuse("%w", err)
	}
	return h, nil
}

func (c *call) harnessCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "harness", Short: "Start or check a folder for --harness-dir", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // or else a slip would exit 0
	cmd.AddCommand(&cobra.Command{
		Use:   "init FOLDER",
		Short: "Write out the default harness, to start from",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := harness.WriteDefault(args[0]); err != nil {
				return refuse("%w", err)
			}
			fmt.Fprintf(c.stdout, "Next: Edit the files in %s, and run `ork improve --harness-dir %[1]s`.\n", args[0])
			return nil
		},
	}, &cobra.Command{
		Use:   "check FOLDER",
		Short: "Report a harness's mistakes, or the settings that it comes to",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			h, err := harness.LoadDir(args[0])
			if err != nil {
				return refuse("%w", err)
			}
			s, a := h.Search, h.Agent
			fmt.Fprintf(c.stdout, "search: {steps: %d, drafts: %d, debug_chance: %g, debug_depth: %d, parallel: %d}\n", s.Steps, s.Drafts, s.DebugChance, s.DebugDepth, s.Parallel)
			if s.Policy != "" {
				fmt.Fprintf(c.stdout, "policy: %s\n", s.Policy)
			}
			fmt.Fprintf(c.stdout, "solve: {steps: %d, drafts: %d}\n", h.Solve.Steps, h.Solve.Drafts)
			if h.Solve.Check != "" {
				fmt.Fprintf(c.stdout, "check: %s\n", h.Solve.Check)
			}
			fmt.Fprintf(c.stdout, "agent: {turns: %d, context_tokens: %d, reply_tokens: %d, tool_time: %v, tool_bytes: %d}\n", a.Turns, a.ContextTokens, a.ReplyTokens, a.ToolTime, a.ToolBytes)
			for _, t := range h.Tools {
				fmt.Fprintf(c.stdout, "tool %s: %s\n", t.Name, t.Run)
			}
			return nil
		},
	})
	return cmd
}
