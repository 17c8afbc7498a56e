package compose

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"ork/recipes/textfile"
)

const (
	maxVariables = 1000
	maxValue     = 100 << 10 // under what Linux allows one variable
	maxNesting   = 16
)

var (
	bare   = regexp.MustCompile(`^[A-Za-z_]\w*`)
	braced = regexp.MustCompile(`(?s)^([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?$`)
)

func merged(first, second map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// expand fills in Compose's templates. A variable that is not set is empty.
func expand(text string, variables map[string]string, depth int) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		if out.WriteString(before); out.Len() > maxValue || depth > maxNesting {
			return "", fmt.Errorf("a value is over the limit of %s, or nested too deeply", textfile.Size(maxValue))
		}
		switch name := bare.FindString(rest); {
		case !found:
			return out.String(), nil
		case name != "":
			out.WriteString(variables[name])
			text = rest[len(name):]
		case strings.HasPrefix(rest, "{"):
			end := closing(rest)
			value, err := substitute(rest[1:max(end, 1)], variables, depth)
			if err != nil {
				return "", err
			}
			out.WriteString(value)
			text = rest[end+1:]
		default:
			out.WriteByte('$')
			text = strings.TrimPrefix(rest, "$")
		}
	}
}

// closing finds the brace that matches the first, or returns -1.
func closing(text string) int {
	depth := 0
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func substitute(template string, variables map[string]string, depth int) (string, error) {
	parts := braced.FindStringSubmatch(template)
	if parts == nil {
		return "", fmt.Errorf("the template %s is not valid", textfile.Quote("${"+template))
	}
	name, operator, word := parts[1], parts[3], parts[4]
	value, set := variables[name]
	switch set = set && (value != "" || parts[2] == ""); {
	case operator == "?" && !set:
		return "", fmt.Errorf("the variable %s is required", name)
	case operator == "-" && !set, operator == "+" && set:
		return expand(word, variables, depth+1)
	}
	return value, nil
}
