package main

import (
	"testing"

	gh "github.com/google/go-github/v93/github"
)

// must stops a test if a call fails, as in must(os.ReadFile(name))(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// answer is must for a call of go-github.
func answer[T any](value T, _ *gh.Response, err error) func(testing.TB) T { return must(value, err) }
