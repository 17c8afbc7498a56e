package probe

import (
	"strings"
	"testing"
)

func TestFilesAreReadFromATasksText(t *testing.T) {
	for _, c := range []struct{ instruction, tests, solution, named, written string }{
		{`Sum up "/app/access_log" in /app/report.txt.`, "", "wc </app/access_log > /app/report.txt", "/app/access_log /app/report.txt", "/app/report.txt"},
		{"Create hello.txt, e.g. with Node.js.", `Path("/app/hello.txt")`, "echo hi >hello.txt", "/app/hello.txt", "/app/hello.txt"},
		{"Write `out.json`.", "cat out.json", "open('out.json', 'w')", "out.json", "out.json"},
		{"Read /app/logs/ and http://shop/a/b.txt, but not /tests/test.sh.", "", "", "", ""},
		{"In /srv/data, mend /srv/data/a.py.", "", "sed -i s/a/b/ /srv/data/a.py", "/srv/data/a.py", "/srv/data/a.py"},
		{"Read /app/a.txt.", "", "cp /app/a.txt /app/data.txt; echo >/app/a.txt.old", "/app/a.txt", ""},
	} {
		named, written := Files(c.instruction, c.tests, c.solution)
		if strings.Join(named, " ") != c.named || strings.Join(written, " ") != c.written {
			t.Errorf("%s: it names %q and writes %q", c.instruction, named, written)
		}
	}
}
