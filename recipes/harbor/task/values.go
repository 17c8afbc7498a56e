package task

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/recipes/textfile"
)

func (l *loader) oneOf(key, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		l.refuse(fmt.Sprintf("`%s` is %s", key, textfile.Quote(value)), "write "+strings.Join(choices, " or "))
	}
}

func (l *loader) number(key string, n, most number) float64 {
	if !(n >= 0 && n <= most) {
		l.refuse(fmt.Sprintf("`%s` is %v", key, n), fmt.Sprintf("write a number from 0 to %.0f", most))
		return 0
	}
	return float64(n)
}

func (l *loader) seconds(key string, n number, usual time.Duration) time.Duration {
	const week = 7 * 24 * 3600
	return cmp.Or(time.Duration(l.number(key, n, week)*float64(time.Second)), usual)
}

var oldSize = regexp.MustCompile(`^([\d.]+)([KMG])$`)

// size reads KEY_mb, or the older KEY, such as "2G".
func (l *loader) size(key string, mb number, old string) int64 {
	if old != "" {
		var n float64
		if parts := oldSize.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(old))); parts != nil {
			n, _ = strconv.ParseFloat(parts[1], 64) // 0 is refused below
			n *= map[string]float64{"K": 1.0 / 1024, "M": 1, "G": 1024}[parts[2]]
		}
		if n < 1 || mb != 0 && int64(mb) != int64(n) {
			l.refuse(fmt.Sprintf("`%s` is not a size, or not that of `%[1]s_mb`", key), "keep `"+key+"_mb` alone")
		}
		mb = number(n)
	}
	return int64(l.number(key+"_mb", mb, 1<<30)) << 20
}

// user returns the first that is set.
func (l *loader) user(choices ...any) string {
	for _, user := range choices {
		switch user.(type) {
		case nil:
		case string, int64:
			return fmt.Sprint(user)
		default:
			l.refuse("a `user` is neither a name nor a number", "correct it")
		}
	}
	return ""
}

var template = regexp.MustCompile(`^\$\{([^}:]+)(:-(.*))?\}$`)

// resolve fills in the values that are templates, where Harbor would read the host's variables.
func (l *loader) resolve(env map[string]string) map[string]string {
	resolved := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := env[name]
		if parts := template.FindStringSubmatch(value); parts != nil {
			var given bool
			if value, given = l.variables[parts[1]]; !given && parts[2] == "" {
				l.refuse(textfile.Quote(env[name])+" would read the host's variables, which no task can", "give it a value in the goal's `with.env`, or a default, as in ${NAME:-value}")
			} else if !given {
				value = parts[3]
			}
		}
		if resolved[name] = value; name == "" || strings.Contains(name, "=") || strings.ContainsRune(name+value, 0) {
			l.refuse(textfile.Quote(name)+" cannot be a variable", "correct its name or its value")
		}
	}
	return resolved
}
