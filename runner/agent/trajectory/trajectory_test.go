package trajectory

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestALongTrajectoryIsBoundedAndKeepsItsEnd(t *testing.T) {
	const key = "throw-away-key"
	var file bytes.Buffer
	w := New(&file, key, "", "none")
	w.Add(Event{Kind: Start, Text: "none of " + key})
	for range 100 {
		w.Add(Event{Kind: Call, Tool: key, Input: strings.Repeat(key, 1000), Text: strings.Repeat("\x01\xff", 5000)})
	}
	w.Add(Event{Kind: End, Text: strings.Repeat("\x01", 50_000)})
	if file.Len() > maxSize || strings.Contains(file.String(), key[:8]) {
		t.Errorf("it has %d bytes, or a part of the key", file.Len())
	}
	var events []Event
	for line := range bytes.Lines(file.Bytes()) {
		var e Event
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	first, last := events[0], events[len(events)-1]
	if first != (Event{Version: 1, Kind: Start, Text: "none of [key]"}) || last.Kind != End || last.Omitted == 0 || last.Omitted+len(events) != 102 {
		t.Errorf("%d events, from %+v to a %s that omits %d", len(events), first, last.Kind, last.Omitted)
	}
}
