package main

import (
	"github.com/spf13/cobra"

	"ork/recipes/schema"
)

func (c *call) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the config's JSON Schema, for editors",
		Long: `Print the JSON Schema of .github/ork.yml, as this ork reads it. To have an editor
complete, explain and check the keys, keep it beside the config:

  ork schema > .github/ork.schema.json

and begin the config with this line:

  # yaml-language-server: $schema=ork.schema.json

Write the file again when you upgrade ork.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := c.stdout.Write(schema.JSON())
			return err
		},
	}
}
