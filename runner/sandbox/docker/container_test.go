//go:build linux

package docker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"

	"ork/runner/sandbox"
)

func TestGPUsAreRequestedByUUID(t *testing.T) {
	requests := make(chan container.CreateRequest, 1)
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/create"):
			var request container.CreateRequest
			if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
				t.Error(err)
			}
			requests <- request
			fmt.Fprint(w, `{"Id": "box"}`)
		case strings.HasSuffix(r.URL.Path, "/start"):
			http.Error(w, "could not select device driver", http.StatusInternalServerError)
		}
	}))
	defer engine.Close()
	c, err := client.NewClientWithOpts(client.WithHost("tcp://" + engine.Listener.Addr().String()))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	s := &Sandbox{engine: &Engine{client: c}, scratch: t.TempDir()}
	for want, uuids := range map[string][]string{
		"[NVIDIA_VISIBLE_DEVICES=void] []": nil,
		"[NVIDIA_VISIBLE_DEVICES=GPU-a,GPU-b] [{nvidia 0 [GPU-a GPU-b] [[gpu compute utility]] map[]}]": {"GPU-a", "GPU-b"},
	} {
		_, err := s.Open(t.Context(), sandbox.Spec{GPUs: sandbox.GPUs{UUIDs: uuids}})
		if err == nil || strings.Contains(err.Error(), "NVIDIA Container Toolkit") != (uuids != nil) {
			t.Fatalf("got %v", err)
		}
		if r := <-requests; fmt.Sprint(r.Env, r.HostConfig.DeviceRequests) != want {
			t.Errorf("got %v %v, want %s", r.Env, r.HostConfig.DeviceRequests, want)
		}
	}
}
