package journal

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestJournalsAreReadHoweverTheyWereSaved(t *testing.T) {
	want := Entry{Skill: "triage", Input: "Café, 007", Output: "no", Failure: "rude", Time: time.Date(2026, 6, 13, 9, 30, 0, 0, time.UTC)}
	for name, text := range map[string]string{
		"a.jsonl": `{"skill":"triage","input":"Café, 007","output":"no","error":"rude","ts":1781343000123}`,
		"a.log":   `{"createdAt":"2026-06-13T11:30:00.5+02:00","run":{"Prompt":"Café, 007","skillName":"ｔｒｉａｇｅ"},"response":"no","details":{"reason":"rude"}}`,
		"a.json":  `[{"skill":"triage","task":"Café, 007","got":"no","why":"rude","expected":null,"date":"2026/06/13 09:30"}]`,
		"a.csv":   "Failures of June\r\n\r\nDate;Skill;User message;Actual output;What went wrong\r\n13.06.2026 09:30;triage;Caf\xe9, 007;no;rude\r\n;;;;\r\n",
		"b.csv":   "\ufefftime,goal,question,answer,notes\n6/13/26 9:30 AM,triage,\"Café, 007\",no,rude\ntime,goal,question,answer,notes\n",
		"a.tsv":   "when\tskill\trequest\treply\tproblem\n46186.3958333\ttriage\tCafé, 007\tno\trude",
		"a.yaml":  "- {at: 'Jun 13, 2026 09:30 UTC', skill: triage, input: 'Café, 007', output: no, failure: rude}",
	} {
		j, err := Read(name, strings.NewReader(text), Options{})
		if err != nil || len(j.Entries) != 1 {
			t.Errorf("%s: %+v, %v", name, j, err)
		} else if want.Line = j.Entries[0].Line; j.Entries[0] != want {
			t.Errorf("%s: %+v", name, j.Entries[0])
		}
	}
}

func TestNamedColumnsComeFirst(t *testing.T) {
	j, err := Read("a.csv", strings.NewReader("task,Notes,error,status\nT-1,hello,oops,done\n"), Options{Columns: map[Role]string{Input: "notes", Status: ""}})
	if want := (Entry{Line: 2, Input: "hello", Failure: "oops"}); err != nil || j.Entries[0] != want {
		t.Errorf("%+v, %v", j, err)
	}
}

func TestRunsThatWentWellAreMarked(t *testing.T) {
	for text, want := range map[string]bool{"status\nOK": true, "status\nkilled": false, "status\n1": false, "passed\n1": true, "success\nFALSE": false} {
		j, err := Read("a.csv", strings.NewReader("input,"+strings.Replace(text, "\n", "\nx,", 1)), Options{})
		if err != nil || j.Entries[0].Succeeded != want {
			t.Errorf("%q: %+v, %v", text, j, err)
		}
	}
}

func TestAnAmbiguousDateIsNotGuessedAt(t *testing.T) {
	const text = "date,input\n01/02/2026,x\n"
	j, err := Read("a.csv", strings.NewReader(text), Options{})
	if err != nil || !j.Entries[0].Time.IsZero() || !strings.Contains(j.Untimed.Error(), `a.csv:2: "01/02/2026" could have the day or the month first`) {
		t.Errorf("%+v, %v", j, err)
	}
	told, _ := Read("a.csv", strings.NewReader(text), Options{Dates: MonthFirst})
	settled, _ := Read("a.csv", strings.NewReader(text+"20/02/2026,y\n"), Options{})
	if told.Entries[0].Time.Month() != time.January || settled.Entries[0].Time.Month() != time.February {
		t.Errorf("told %v, settled %v", told.Entries[0].Time, settled.Entries[0].Time)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestMistakesNameTheirCauseAndFix(t *testing.T) {
	for want, r := range map[string]io.Reader{
		`a: no column looks like the input; its columns are "ticket, error"; name the one`: strings.NewReader(`{"ticket":"x","error":"y"}`),
		"a:1: no header with a column for the input":                                       strings.NewReader("ticket,error\nx,y\n"),
		"a:2: this is not valid JSON":                                                      strings.NewReader("{\"input\":\"x\"}\n{\"input\":\"y"),
		`a: there is no column "remarks"`:                                                  strings.NewReader("input,remark\nx,y\n"),
		"a: the table is over the limit of 16 MiB":                                         endless{},
		"a:50002: the table has more than the limit of 50000 rows":                         strings.NewReader("input\n" + strings.Repeat("x\n", 50_001)),
	} {
		var opts Options
		if strings.Contains(want, "remarks") {
			opts.Columns = map[Role]string{Failure: "remarks"}
		}
		if _, err := Read("a", r, opts); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("want %s\ngot  %v", want, err)
		}
	}
}
