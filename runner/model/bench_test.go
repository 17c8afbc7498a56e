package model

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/runner/model/modeltest"
)

// BenchmarkOverhead makes each streamed call both straight to the provider and
// through a gateway, in turn, and reports the medians of their differences.
func BenchmarkOverhead(b *testing.B) {
	for _, path := range []string{messagesPath, chatPath} {
		for _, kib := range []int{1, 100, 400} {
			b.Run(fmt.Sprintf("%s/%dKiB", path[4:8], kib), func(b *testing.B) {
				provider := canned(b, path)
				r := rigWith(b, variables("ANTHROPIC_BASE_URL", provider, "OPENAI_BASE_URL", provider+"/v1"), 1000, NewAllowance(1000))
				turn := `{"role":"user","content":[{"type":"text","text":"` + strings.Repeat(`a line of some source\n`, 42) + `"}]}`
				body := `{"model":"small","max_tokens":9,"stream":true,"messages":[` + strings.Repeat(turn+",", kib-1) + turn + `]}`
				var direct, added, addedToFirst []time.Duration
				for b.Loop() {
					first0, all0 := timeCall(b, provider+path, "", body)
					first1, all1 := timeCall(b, r.server.URL+path, r.key, body)
					direct, added, addedToFirst = append(direct, all0), append(added, all1-all0), append(addedToFirst, first1-first0)
				}
				b.ReportMetric(median(direct), "direct-ms")
				b.ReportMetric(median(added), "added-ms")
				b.ReportMetric(median(addedToFirst), "first-byte-added-ms")
				b.ReportMetric(1+median(added)/median(direct), "ratio")
			})
		}
	}
}

// canned starts a provider that repeats one scripted stream, and so adds no noise of its own.
func canned(b *testing.B, path string) (url string) {
	stream := newRig(b, 1, always(modeltest.Reply{Text: "an answer"})).ask(path, hello(path, `"stream":true,"stream_options":{"include_usage":true},`)).body
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for event := range strings.SplitAfterSeq(stream, "\n\n") {
			_, _ = io.WriteString(w, event)
			w.(http.Flusher).Flush()
		}
	}))
	b.Cleanup(s.Close)
	return s.URL
}

func timeCall(b *testing.B, url, key, body string) (firstByte, all time.Duration) {
	began := time.Now()
	response, err := post(b.Context(), url, key, body)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	_, err = response.Body.Read(make([]byte, 1))
	firstByte = time.Since(began)
	if _, rest := io.Copy(io.Discard, response.Body); err != nil || rest != nil || response.StatusCode != http.StatusOK {
		b.Fatal(response.Status, err, rest)
	}
	return firstByte, time.Since(began)
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
