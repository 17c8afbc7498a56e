package bot

import (
	"context"
	"fmt"
	"strings"
)

func helpCommand() command {
	return command{name: "help", help: "Lists these commands.", most: -1, readOnly: true,
		run: func(context.Context, *repo, order) (string, error) { return help(), nil }}
}

func help() string {
	var b strings.Builder
	b.WriteString("| Command | Does |\n|---|---|\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&b, "| %s | %s |\n", cmd.usage(), cmd.help)
	}
	return b.String()
}
