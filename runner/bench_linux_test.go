package runner

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/sandbox"
	"ork/runner/sandbox/bubblewrap"
)

// trialJob is a job of one pair, whose trials have the shape of the command
// recipe's, with or without a verifier's box.
func (b *bench) trialJob(files, boxes int) Job {
	var sources []tree.File
	for i := range files {
		sources = append(sources, tree.Text(fmt.Sprintf("d%d/f%d", i/100, i), []byte("content")))
	}
	build := b.build("", b.add(sources...), "")
	p := b.script("true", build)
	p.Boxes[0].Mounts = []plan.Mount{{At: "/ork/in", Tree: b.tree("input", "1")}}
	p.Steps[0].Stdin = "/ork/in/input"
	p.Steps = append(p.Steps, stop("box"))
	if boxes == 1 {
		p.Steps = append(p.Steps, plan.Step{Action: plan.Collect, Name: "output", Box: "box", Path: plan.OutputDir, Want: plan.Sum})
	} else {
		p.Boxes = append(p.Boxes, p.Boxes[0])
		p.Boxes[1].Name = "verify"
		p.Steps = append(p.Steps,
			plan.Step{Action: plan.Copy, Box: "box", Path: plan.OutputDir, To: "verify", ToPath: plan.OutputDir},
			plan.Step{Action: plan.Copy, Of: "run", To: "verify", ToPath: "/ork/stdout"},
			execIn("verify", "verify", "true"))
	}
	job := Job{Builds: []plan.Build{build}, Pairs: []Pair{{p, p}}, Timed: true}
	b.run(job) // fills the cache
	return job
}

// compare alternates two pieces of work, each of two trials, and reports the
// median time of a trial in each, and their ratio.
func compare(b *testing.B, nameA string, workA func(), nameB string, workB func()) {
	var times [2][]float64
	for b.Loop() {
		for i, work := range []func(){workA, workB} {
			began := time.Now()
			work()
			times[i] = append(times[i], time.Since(began).Seconds()*1000/2)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), nameA+"-ms")
	b.ReportMetric(median(times[1]), nameB+"-ms")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// bare returns the command that only starts the sandbox, and runs true in it.
func (b *bench) bare() []string {
	if b.image != "" {
		return []string{"docker", "run", "--rm", "--network=none", b.image, "true"}
	}
	s, err := b.sandbox(b.Context(), "")
	if err != nil {
		b.Fatal(err)
	}
	spec := sandbox.Spec{Base: b.TempDir(), Mounts: []sandbox.Mount{{At: "/ork/in", Folder: b.TempDir()}}}
	return append(s.(*bubblewrap.Sandbox).CommandLine(spec, b.TempDir()), "/bin/true")
}

// BenchmarkTrial compares a whole trial with starting its sandboxes and nothing more.
func BenchmarkTrial(b *testing.B) {
	for _, v := range []variant{bwrap, inDocker} {
		for _, boxes := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/boxes=%d", v.name, boxes), func(b *testing.B) {
				bench := newBench(b, v)
				job := bench.trialJob(10, boxes)
				bare := bench.bare()
				compare(b, "trial", func() { bench.run(job) }, "bare", func() {
					for range 2 * boxes {
						cmd := exec.Command(bare[0], bare[1:]...)
						if cmd.Stderr = os.Stderr; cmd.Run() != nil {
							b.Fatal(cmd)
						}
					}
				})
			})
		}
	}
}

// BenchmarkLargeRepository compares a trial in 20,000 files with one in ten.
func BenchmarkLargeRepository(b *testing.B) {
	for _, v := range []variant{bwrap, inDocker} {
		b.Run(v.name, func(b *testing.B) {
			bench := newBench(b, v)
			large, small := bench.trialJob(20_000, 1), bench.trialJob(10, 1)
			compare(b, "large", func() { bench.run(large) }, "small", func() { bench.run(small) })
		})
	}
}

// BenchmarkPrecision measures a command of 33 ms against one of 30. It reports
// the median difference in a pair, which should be 3 ms, and its median deviation.
func BenchmarkPrecision(b *testing.B) {
	for _, v := range isolated {
		b.Run(v.name, func(b *testing.B) {
			bench := newBench(b, v)
			build := bench.candidate()
			pair := Pair{bench.script("./candidate spin 30", build), bench.script("./candidate spin 33", build)}
			diffs := map[string][]float64{}
			for b.Loop() {
				out := bench.run(Job{Builds: []plan.Build{build}, Pairs: []Pair{pair}, Timed: true}).Pairs[0].Outcomes
				x, y := out[0]["run"], out[1]["run"]
				diffs["wall-ms"] = append(diffs["wall-ms"], (y.Wall-x.Wall).Seconds()*1000)
				diffs["cpu-ms"] = append(diffs["cpu-ms"], (y.CPU-x.CPU).Seconds()*1000)
			}
			b.ReportMetric(0, "ns/op")
			for unit, values := range diffs {
				middle := median(values)
				for i := range values {
					values[i] = math.Abs(values[i] - middle)
				}
				b.ReportMetric(middle, unit)
				b.ReportMetric(median(values), "±"+unit)
			}
		})
	}
}

// BenchmarkMountedTree is the cost of unpacking one small case.
func BenchmarkMountedTree(b *testing.B) {
	bench := newBench(b, plain)
	e := &execution{Runner: bench.Runner, trees: bench.trees}
	for i := 0; b.Loop(); i++ {
		if _, err := e.mount(b.Context(), bench.tree("input", fmt.Sprint(i))); err != nil {
			b.Fatal(err)
		}
	}
}
