package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyABoxThatAsksSeesADataSet(t *testing.T) {
	prefix := t.TempDir() // a toolchain, which bubblewrap shows
	write(t, prefix, "bin/tool", "")
	t.Setenv("PATH", prefix+"/bin:"+os.Getenv("PATH"))
	words := write(t, prefix, "share/corpus/words", "word")
	if err := os.Chmod(words, 0o666); err != nil {
		t.Fatal(err)
	}
	data := map[string]string{"corpus": filepath.Dir(words), "file": write(t, prefix, "share/file", "single"), "other": write(t, prefix, "share/other", "s3cret")}
	variants := []variant{bwrap, inDocker, plain}
	for i := range variants {
		variants[i].opts.Data = data
	}
	each(t, variants, func(t *testing.T, b *bench) {
		asks := b.script("ls $ORK_DATA; cat $ORK_DATA/corpus/words $ORK_DATA/file")
		asks.Boxes[0].Data = []string{"corpus", "file", "corpus"}
		without := b.script("echo [$ORK_DATA]")
		if b.opts.Sandbox != "none" {
			asks.Steps[0].Command += "; ! (echo spoilt >>/ork/data/corpus/words)"
			without.Steps[0].Command += "; ls /ork/data; cd " + prefix + " && cat share/corpus/words share/file share/other; :"
		}
		r := b.run(Job{Pairs: []Pair{{asks, without}}})
		b.prints(r.Pairs[0].Outcomes[0]["run"], "corpus file wordsingle")
		b.prints(r.Pairs[0].Outcomes[1]["run"], "[]")
		if text, err := os.ReadFile(words); string(text) != "word" || !slices.Equal(r.Machine.Data, []string{"corpus", "file"}) {
			t.Errorf("left %q, %v; recorded %q", text, err, r.Machine.Data)
		}
	})
}

func TestABadOfferIsRefusedAtTheStart(t *testing.T) {
	dir := t.TempDir()
	set, repo := filepath.Dir(write(t, dir, "set/part/file", "")), filepath.Dir(write(t, dir, "home/repo/expected", ""))
	closed := write(t, dir, "closed", "")
	if err := os.Chmod(closed, 0); err != nil {
		t.Fatal(err)
	}
	for want, opts := range map[string]Options{
		"cannot name a data set": {Data: map[string]string{"../a": set}},
		"does not exist":         {Data: map[string]string{"a": set + "/absent"}},
		"would show " + repo:     {Data: map[string]string{"a": dir + "/home"}, Hide: []string{repo}},
		"lies in ork's cache":    {Data: map[string]string{"a": dir + "/cache/runner"}},
		"neither a folder nor":   {Data: map[string]string{"a": os.DevNull}},
		"may not read":           {Data: map[string]string{"a": closed}},
		`"a" and "b" overlap`:    {Data: map[string]string{"a": set, "b": dir + "/set"}},
		"no scheme, path or":     {Hosts: []string{"https://a.example"}},
	} {
		opts.Dir = dir + "/cache"
		_, err := New(opts)
		mistake, ok := errors.AsType[*OfferError](err)
		if !ok {
			t.Fatalf("got %v, want an OfferError with %q", err, want)
		}
		wantError(t, err, mistake, want)
	}
}
