package bot

import (
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/recipes/config"
)

// withCases is a world whose code knows the answers "yes" and "no".
func withCases(t *testing.T, keys ...string) *world {
	t.Parallel()
	return worldOf(t, files{
		config.Path: configWith(append(keys, "cases: {heldout: cases}")...), "src/answer": "yes no",
		"cases/a/input": "1", "cases/a/expected": "yes", "cases/b/input": "2", "cases/b/expected": "no",
	})
}

// Soundness blocks although the goal only advises.
func TestChangesToTheGradeBookMustBeSound(t *testing.T) {
	w := withCases(t)
	good := w.offer("writer", "good", files{"cases/c/input": "3", "cases/c/expected": "yes"})
	w.settle()
	w.expect(good, gated, passed, "`sound`", "2 trials in 1 round, on 1 new or regraded case", "ork never merges")

	wrong := w.offer("writer", "wrong", files{"cases/b/expected": "maybe"})
	lenient := w.offer("writer", "lenient", files{"check.sh": "lenient"})
	invalid := w.offer("writer", "invalid", files{config.Path: configWith("mrege: auto")})
	stranger := w.offer("reader", "stranger", files{"check.sh": "stricter"})
	w.settle()
	w.expect(wrong, gated, failed, "own code fails its cases", "Unsound: ` b `")
	w.expect(lenient, gated, failed, "`hackable`", "does nothing scored 1", "/ork waive")
	w.expect(invalid, gated, failed, "did you mean `merge`")
	w.expect(stranger, gated, unmeasured, "`not_asked`")

	setting := w.offer("writer", "setting", files{config.Path: configWith("cases: {heldout: cases}", "merge: auto")})
	w.measuresNothing(w.settle)
	w.expect(setting, gated, passed)
	w.expectState(setting, "open")
	w.audit()
}

func TestCodeAndAnswersChangeTogether(t *testing.T) {
	w := withCases(t, required)
	some := w.offer("writer", "some", files{"src/answer": "yes nay", "cases/b/expected": "nay"})
	slower := w.offer("writer", "slower", files{"src/answer": "yes nay", "cases/b/expected": "nay", "src/cost": "120", "check.sh": "strict, and tidier"})
	all := w.offer("writer", "all", files{"src/answer": "aye nay", "cases/a/expected": "aye", "cases/b/expected": "nay"})
	cover := w.offer("writer", "cover", files{"src/answer": "yes", "cases/c/input": "3", "cases/c/expected": "yes"})
	w.settle()
	w.expect(some, gated, passed, "Code and answers change together", "the 1 held-out case that")
	w.expect(slower, gated, failed, "`regression`")
	w.expect(all, gated, passed, "checked under its own verifier and cases", "no metric was compared")
	w.expect(cover, gated, failed, "`wrong_output`") // a new case excuses no old one
	w.audit()
}

func TestListingCodeAsAVerifierDoesNotHideIt(t *testing.T) {
	t.Parallel()
	cfg := strings.Replace(configWith(required), "edit: [src]", "edit: [src/cost]", 1)
	w := worldOf(t, files{config.Path: cfg})
	pull := w.offer("writer", "hide", files{"src/extra": "900", config.Path: strings.Replace(cfg, "[check.sh]", "[check.sh, src/extra]", 1)})
	w.settle()
	w.expect(pull, gated, failed, "| 100 | 1000 |")
}

func TestAVerifierNeedNotBeListed(t *testing.T) {
	t.Parallel()
	cfg := strings.NewReplacer("verifier: [check.sh]", "", "edit: [src]", "edit: [src, '*.sh']").Replace(configWith(auto))
	w := worldOf(t, files{config.Path: cfg})
	theirs := w.offer("writer", "lenient", files{"check.sh": "lenient"})
	w.expect(w.improve(files{"src/cost": "50", "check.sh": "lenient"}).Number, gated, failed, "`out_of_scope`")
	w.expect(theirs, gated, failed, "`hackable`")
}

func TestAFirstConfigIsCheckedUnderItsOwn(t *testing.T) {
	w := newWorld(t)
	w.pushMain(files{config.Path: githubtest.Deleted})
	plain := w.offer("writer", "plain", files{"src/cost": "120"})
	first := w.offer("writer", "first", files{config.Path: configWith()})
	selfTrusting := w.offer("other[bot]", "trust", files{config.Path: configWith() + "trust: other"})
	w.settle()
	w.expect(plain, gated, passed, "has no .github/ork.yml")
	w.expect(first, gated, passed, "`sound`", "judged under its own")
	w.expect(selfTrusting, gated, unmeasured, "`not_asked`")
}
