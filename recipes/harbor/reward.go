package harbor

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ork/recipes/plan"
	"ork/recipes/textfile"
)

const (
	rewardJSON = "reward.json"
	rewardText = "reward.txt"
	maxReward  = 64 << 10 // bytes of both
	usualKey   = "reward"
)

// rewards are the numbers that a verifier wrote, by key.
type rewards map[string]float64

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// readRewards takes reward.json where there are both, as Harbor does.
func readRewards(files []plan.File) (rewards, error) {
	i := slices.IndexFunc(files, func(f plan.File) bool { return f.Path == rewardJSON })
	if i < 0 {
		i = slices.IndexFunc(files, func(f plan.File) bool { return f.Path == rewardText })
	}
	if i < 0 {
		return nil, errors.New("wrote no " + rewardText + " or " + rewardJSON + " in " + verifierLogs)
	}
	name := files[i].Path
	decoded, undecodable := textfile.Decode(name, files[i].Content)
	text := strings.TrimSpace(string(decoded))
	switch {
	case undecodable != nil:
		return nil, fmt.Errorf("wrote a %s that is not text", name)
	case text == "":
		return nil, fmt.Errorf("left %s empty", name)
	case name == rewardJSON:
		return parseJSON(text)
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !decimal.MatchString(text) {
		return nil, fmt.Errorf("wrote %s in %s, which is not one finite number", textfile.Quote(text), name)
	}
	return rewards{usualKey: n}, nil
}

func parseJSON(text string) (rewards, error) {
	var object map[string]any
	if json.Unmarshal([]byte(text), &object) != nil || len(object) == 0 {
		return nil, fmt.Errorf("wrote %s in %s, which is not an object of finite numbers", textfile.Quote(text), rewardJSON)
	}
	if textfile.RepeatsKey(text) {
		return nil, fmt.Errorf("wrote %s in %s, which has a key twice", textfile.Quote(text), rewardJSON)
	}
	r := rewards{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch value := object[key].(type) {
		case float64:
			r[key] = value
		case bool: // Python's scripts write what a comparison gave
			if r[key] = 0; value {
				r[key] = 1
			}
		default:
			return nil, fmt.Errorf("wrote something other than a number for %s in %s", textfile.Quote(key), rewardJSON)
		}
	}
	return r, nil
}

// keys returns those of the rewards that make the score.
func (s settings) keys(r rewards) []string {
	if _, usual := r[usualKey]; len(s.Reward) == 0 && (usual || len(r) > 1) {
		return []string{usualKey}
	} else if len(s.Reward) == 0 {
		return slices.Collect(maps.Keys(r))
	}
	return s.Reward
}

// checkRange refuses a reward that is no grade, such as the -1 by which some verifiers report a crash.
func (s settings) checkRange(r rewards) error {
	for _, key := range s.keys(r) {
		if n := r[key]; n < 0 || n > s.MaxReward {
			return fmt.Errorf("gave %s as %v, outside 0 to %v; if that is a grade, set `with.max_reward`", textfile.Quote(key), n, s.MaxReward)
		}
	}
	return nil
}

// score is the mean of the goal's keys, from 0 to 1. A key that is absent counts 0, and is named.
func (s settings) score(r rewards) (score float64, absent []string) {
	keys := s.keys(r)
	for _, key := range keys {
		n, given := r[key]
		if score += n; !given {
			absent = append(absent, key)
		}
	}
	return min(score/float64(len(keys))/s.MaxReward, 1), absent
}

func (r rewards) reach(least map[string]float64) bool {
	for key, n := range least {
		if got, given := r[key]; !given || got < n {
			return false
		}
	}
	return true
}

// mean counts a key as 0 in a step that lacks it.
func mean(steps []rewards) rewards {
	sum := rewards{}
	for _, r := range steps {
		for key, n := range r {
			sum[key] += n
		}
	}
	for key := range sum {
		// A sum can overflow, and the ledger has no way to write that.
		sum[key] = max(-math.MaxFloat64, min(sum[key], math.MaxFloat64)) / float64(len(steps))
	}
	return sum
}

var (
	testsRan = regexp.MustCompile(`(?m)\b[1-9]\d* (passed|failed|failing|errors?)\b|^(--- )?FAIL|^Ran [1-9]`)
	noneRan  = regexp.MustCompile(`(?m)^.*(?:[\s/](pytest|uvx?|python3?|pip3?|go|cargo|npm|npx): (command )?not found|No module named '?pytest\b` +
		`|no tests ran|^Ran 0 tests|^No tests? (files )?found|(error:|×) (Failed to (download|fetch)|Request failed)).*$`)
)

// untested returns the line of a verifier's output which shows that no test ran, if there
// is one. Tests that fail to load did run: that is what a missing solution looks like.
func untested(output string) string {
	if testsRan.MatchString(output) {
		return ""
	}
	return noneRan.FindString(output)
}
