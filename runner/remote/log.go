package remote

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	logEvery = time.Second
	logChunk = MaxCall / 4
	logCut   = "\n(the rest of this log is over the limit)\n"
)

// logStream holds a lease's log until the App has it. A write never waits for
// the network.
type logStream struct {
	mu   sync.Mutex
	text []byte
	sent int
}

func (l *logStream) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if room := MaxLog - len(logCut) - len(l.text); room >= len(p) {
		l.text = append(l.text, p...)
	} else if room >= 0 {
		l.text = append(append(l.text, p[:room]...), logCut...)
	}
	return len(p), nil
}

func (l *logStream) unsent() Log {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Log{Offset: l.sent, Text: slices.Clone(l.text[l.sent:])}
}

// stream sends what is new, until ctx ends. What fails goes with the next.
func (l *logStream) stream(ctx context.Context, h held) {
	for sleep(ctx, logEvery) {
		log := l.unsent()
		if log.Text = log.Text[:min(len(log.Text), logChunk)]; len(log.Text) == 0 {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, callLimit)
		if h.post(bounded, "log", log, ignore) == nil {
			l.mu.Lock()
			l.sent += len(log.Text)
			l.mu.Unlock()
		}
		cancel()
	}
}
