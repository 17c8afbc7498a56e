package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ork/app/skillbox"
	"ork/runner/model/chat"
)

// skillsCommand holds what the skills recipe runs inside its boxes.
func (c *call) skillsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "The steps of a skills trial, which ork runs in a sandbox", Hidden: true}
	cmd.AddCommand(c.skillsAnswer(), c.skillsGrade(), c.skillsAdvise())
	return cmd
}

func (c *call) skillsAnswer() *cobra.Command {
	var maxTokens int
	cmd := &cobra.Command{
		Use:   "answer PATTERN...",
		Short: "Send the skill files and standard input to $ORK_MODEL, and print its answer",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			skill, err := skillbox.Skill(os.DirFS(c.dir), patterns)
			if err != nil {
				return err
			}
			model, err := chat.Open(os.Getenv("ORK_MODEL"), os.Getenv)
			if err != nil {
				return err
			}
			answer, err := skillbox.Answer(cmd.Context(), model, skill, cmd.InOrStdin(), maxTokens)
			if err == nil {
				_, err = fmt.Fprintln(c.stdout, answer)
			}
			return err
		},
	}
	cmd.Flags().IntVar(&maxTokens, "max-tokens", 0, "the longest answer")
	return cmd
}

func (c *call) skillsGrade() *cobra.Command {
	return &cobra.Command{
		Use:   "grade",
		Short: "Score $ORK_STDOUT by the assertions of $ORK_CASE",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return skillbox.Grade(cmd.Context(), os.Getenv("ORK_CASE"), os.Getenv("ORK_STDOUT"), c.stdout, c.stderr)
		},
	}
}

func (c *call) skillsAdvise() *cobra.Command {
	var compare bool
	cmd := &cobra.Command{
		Use:   "advise BASE_ANSWER HEAD_ANSWER",
		Short: "Have $ORK_MODEL grade two answers by the rubrics of $ORK_CASE",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, answers []string) error {
			grader, err := chat.Open(os.Getenv("ORK_MODEL"), os.Getenv)
			if err != nil {
				return err
			}
			opinion, err := skillbox.Advise(cmd.Context(), grader, os.Getenv("ORK_CASE"), [2]string(answers), compare)
			if err != nil {
				return err
			}
			return json.NewEncoder(c.stdout).Encode(opinion)
		},
	}
	cmd.Flags().BoolVar(&compare, "compare", false, "also ask which answer is better")
	return cmd
}
