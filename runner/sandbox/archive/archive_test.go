package archive

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"ork/recipes/plan"
)

// pack writes entries as the engine would, each of its Size in spaces.
func pack(t *testing.T, headers ...tar.Header) io.Reader {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, h := range headers {
		if err := write(w, &h, strings.NewReader(strings.Repeat(" ", int(h.Size)))); err != nil {
			t.Fatal(err)
		}
	}
	return &out
}

func TestMoveLeavesOutWhatCouldReachTheVerifiersOwnFiles(t *testing.T) {
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: "app/" + name, Linkname: target}
	}
	from := pack(t,
		tar.Header{Name: "app/"}, tar.Header{Name: "app/d/", Mode: 0o755}, tar.Header{Name: "app/run", Mode: 0o4755, Size: 1},
		link("d/near", "../run"), link("far", "/tests/expected"), link("d/up", "../../tests"), link("round", "d/near/../.."),
		tar.Header{Typeflag: tar.TypeFifo, Name: "app/pipe"}, tar.Header{Name: "app/d/cache/x"}, tar.Header{Name: "app/x.pyc"},
		tar.Header{Typeflag: tar.TypeLink, Name: "app/same", Linkname: "app/run"}, tar.Header{Typeflag: tar.TypeLink, Name: "app/other", Linkname: "app/far"},
	)
	var out bytes.Buffer
	if err := Move(tar.NewWriter(&out), from, plan.Step{Path: "/app", ToPath: "/to", Except: []string{"cache", "*.pyc"}}, 1<<20); err != nil {
		t.Fatal(err)
	}
	var got []string
	err := each(tar.NewReader(&out), func(h *tar.Header, _ io.Reader) error {
		got = append(got, fmt.Sprintf("%c %s %o %s", h.Typeflag, h.Name, h.Mode, h.Linkname))
		return nil
	})
	if want := []string{"0 to 755 ", "5 to 777 ", "5 to/d 755 ", "0 to/run 755 ", "2 to/d/near 0 ../run", "1 to/same 0 to/run"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCollectRefusesAllButSmallPlainFiles(t *testing.T) {
	top := tar.Header{Name: "logs/"}
	for want, headers := range map[string][]tar.Header{
		`"/logs" is a link`:                       {{Typeflag: tar.TypeSymlink, Name: "logs", Linkname: "/tmp"}},
		`"/logs/n" is a link`:                     {top, {Typeflag: tar.TypeLink, Name: "logs/n", Linkname: "logs/a"}},
		`"/logs/n" is not a plain file`:           {top, {Name: "logs/n/"}},
		`"/logs/n" is over the limit of 10 bytes`: {top, {Name: "logs/other", Size: 20}, {Name: "logs/n", Size: 11}},
		`"/logs" holds more than 5000 bytes`:      {top, {Name: "logs/other", Size: 5000}},
	} {
		if _, err := Collect(pack(t, headers...), plan.Step{Path: "/logs", Only: []string{"n"}, Most: 10}, 5000); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCollectTakesEveryFileUnlessSomeAreNamed(t *testing.T) {
	from := pack(t, tar.Header{Name: "out/"}, tar.Header{Name: "out/a", Size: 1}, tar.Header{Name: "out/d/"}, tar.Header{Name: "out/d/b"})
	if files, err := Collect(from, plan.Step{Path: "/out"}, 1<<20); err != nil || len(files) != 2 || files[1].Path != "d/b" {
		t.Errorf("got %+v, %v", files, err)
	}
}
