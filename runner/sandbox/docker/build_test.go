//go:build linux

package docker

import "testing"

func TestAnOfflineBuildCannotHaveTheEngineDownload(t *testing.T) {
	for text, remote := range map[string]bool{
		"ADD data.tar /data":                           false,
		"ADD --chown=app:app a /a":                     false,
		"RUN echo \\\n  ADD a /b\nCOPY a /$B":          false,
		"# ADD http://example.test/a /":                false,
		"add http://example.test/a /":                  true,
		"\ufeff  ADD\t--chmod=1 http://example.test /": true,
		"A\\\r\n# note\n\nDD http://example.test/a /":  true,
		"# escape=`\nADD `\n http://example.test/a /":  true,
		"ONBUILD ADD ${URL} /":                         true,
		`ADD ["http\u003a//example.test/a", "/"]`:      true,
	} {
		if line := remoteAdd(text + "\n"); (line != "") != remote {
			t.Errorf("%q: found %q", text, line)
		}
	}
}
