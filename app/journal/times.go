package journal

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ork/recipes/textfile"
)

// DateOrder says how to read a date such as 01/02/2026.
type DateOrder string

// The orders. With neither, the journal's own dates must settle it.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	yearLast = regexp.MustCompile(`^(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d\d)\b`)
	epoch    = regexp.MustCompile(`^\d{10}(\.\d+|(\d{3}){0,3})$`)
	serial   = regexp.MustCompile(`^[4-6]\d{4}([.,]\d+)?$`) // days, as a spreadsheet counts them: 2009 to 2091
)

// readTimes gives the entries their times. They serve only advice, so one that can't
// be read stops nothing.
func (j *Journal) readTimes(times []string, order DateOrder) {
	order = cmp.Or(order, orderOf(times))
	for i, text := range times {
		var read bool
		if j.Entries[i].Time, read = parseTime(text, order); read || text == "" || j.Untimed != nil {
			continue
		}
		j.Untimed = &textfile.Error{File: j.Name, Line: j.Entries[i].Line, Problem: textfile.Quote(text) + " is not a time that ork reads", Fix: "write it like 2026-01-31 14:05"}
		if order == "" && yearLast.MatchString(text) {
			j.Untimed.Problem, j.Untimed.Fix = textfile.Quote(text)+" could have the day or the month first", "say which with --dates dmy or --dates mdy"
		}
	}
}

// orderOf returns the one order that fits every date, if there is just one.
func orderOf(times []string) DateOrder {
	var dayFirst, monthFirst bool
	for _, text := range times {
		if m := yearLast.FindStringSubmatch(text); m != nil {
			first, _ := strconv.Atoi(m[1])
			second, _ := strconv.Atoi(m[3])
			dayFirst, monthFirst = dayFirst || first > 12 || m[2] == ".", monthFirst || second > 12 // nobody writes month.day
		}
	}
	switch {
	case dayFirst == monthFirst:
		return ""
	case dayFirst:
		return DayFirst
	}
	return MonthFirst
}

// parseTime takes a time with no zone for UTC, so that every machine reads the same.
func parseTime(text string, order DateOrder) (time.Time, bool) {
	if epoch.MatchString(text) { // in seconds, or a finer unit
		seconds, _ := strconv.ParseInt(text[:10], 10, 64)
		return time.Unix(seconds, 0).UTC(), true
	}
	if serial.MatchString(text) {
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(days * float64(24*time.Hour))).Round(time.Second), true
	}
	dates := []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006"}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		if order == "" {
			return time.Time{}, false
		}
		dayAndMonth := map[DateOrder]string{DayFirst: "2" + m[2] + "1", MonthFirst: "1" + m[2] + "2"}[order]
		dates = []string{dayAndMonth + m[2] + "2006"[4-len(m[4]):]}
	}
	text = strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(text, ", ", " ")), " "))
	for _, date := range dates {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				if t, err := time.Parse(date+clock+zone, text); err == nil {
					return t.UTC().Truncate(time.Second), true
				}
			}
		}
	}
	return time.Time{}, false
}
