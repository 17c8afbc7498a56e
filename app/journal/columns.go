package journal

import (
	"slices"
	"strings"
	"unicode"
)

// Role is what a column holds.
type Role string

// The roles. Only Input is required.
const (
	Input    Role = "input"    // what the agent was asked
	Output   Role = "output"   // what it answered
	Expected Role = "expected" // what it should have
	Failure  Role = "failure"  // what went wrong
	Skill    Role = "skill"
	Time     Role = "time"
	Status   Role = "status"
	ID       Role = "id"
)

// Roles lists them.
func Roles() []Role { return []Role{Input, Output, Expected, Failure, Skill, Time, Status, ID} }

// usualNames lists what such a column is called, the likeliest first.
func (r Role) usualNames() []string {
	return strings.Fields(map[Role]string{
		Input:    "input prompt user_input user_message user_prompt task request question query instruction instructions",
		Output:   "output actual actual_output response completion answer reply got",
		Expected: "expected expected_output expected_answer correct_answer correction ideal reference gold want",
		Failure:  "failure failure_reason error error_message what_went_wrong reason problem feedback why notes note comment",
		Skill:    "skill skill_name skill_file goal",
		Time:     "time timestamp ts datetime date created_at created failed_at when at",
		Status:   "status outcome success passed ok",
		ID:       "id entry_id run_id trace_id task_id",
	}[r])
}

// bare is a name without what people vary: createdAt, "Created at" and created_at are one.
func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// choose gives each role one column for the whole file, so that no row is read
// differently from the others. A named column is taken for nothing else.
func (o Options) choose(columns []string) map[Role]string {
	chosen, free := map[Role]string{}, slices.Clone(columns)
	take := func(role Role, names []string, part func(column string) string) {
		for _, name := range names {
			i := slices.IndexFunc(free, func(column string) bool { return bare(name) != "" && bare(part(column)) == bare(name) })
			if i >= 0 && chosen[role] == "" {
				chosen[role] = free[i]
				free = slices.DeleteFunc(free, func(column string) bool { return strings.HasPrefix(column+".", chosen[role]+".") })
			}
		}
	}
	whole := func(column string) string { return column }
	innermost := func(column string) string { return column[strings.LastIndexByte(column, '.')+1:] }
	for _, role := range Roles() {
		take(role, []string{o.Columns[role]}, whole)
	}
	for _, part := range []func(string) string{whole, innermost} {
		for _, role := range Roles() {
			if _, named := o.Columns[role]; !named {
				take(role, role.usualNames(), part)
			}
		}
	}
	return chosen
}
