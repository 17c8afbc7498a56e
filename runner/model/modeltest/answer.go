package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

type object = map[string]any

// answer is a Reply in one format, both whole and as a stream.
type answer struct {
	body object
	// A stream that goes wrong does so between its opening and its closing.
	opening, closing []string
	failure          string
}

func (a answer) whole(w http.ResponseWriter, r Reply) {
	if !r.Cut && !r.Fail {
		send(w, http.StatusOK, a.body)
		return
	}
	text := encode(a.body)
	w.Header().Set("Content-Type", "application/json")
	flush(w, text[:len(text)/2])
	panic(http.ErrAbortHandler)
}

func (a answer) stream(w http.ResponseWriter, req *http.Request, r Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	flush(w, a.opening...)
	if r.Midway != nil {
		select {
		case <-r.Midway:
		case <-req.Context().Done():
			return
		}
	}
	switch {
	case r.Cut:
		panic(http.ErrAbortHandler)
	case r.Fail:
		flush(w, a.failure)
	default:
		flush(w, a.closing...)
	}
}

func flush(w http.ResponseWriter, parts ...string) {
	for _, part := range parts {
		fmt.Fprint(w, part)
		w.(http.Flusher).Flush()
	}
}

func encode(o object) string {
	text, err := json.Marshal(o)
	if err != nil {
		panic(err) // objects hold only plain values
	}
	return string(text)
}

// event writes one whose name is also its type.
func event(name string, data object) string {
	data["type"] = name
	return "event: " + name + "\ndata: " + encode(data) + "\n\n"
}

// pieces splits a text in two, so that a client has to join them.
func pieces(text string) []string {
	runes := []rune(text)
	if len(runes) < 2 {
		return []string{text}
	}
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
