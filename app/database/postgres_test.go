package database_test

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"ork/app/database"
	"ork/app/database/databasetest"
)

func TestBadURLsAreRefusedWithoutThePassword(t *testing.T) {
	for raw, want := range map[string]string{
		"":                                                  "postgres://USER",
		"host=/none password=hunter2":                       "postgres://USER",
		"mysql://u:hunter2@/db":                             "postgres://USER",
		"postgres://u:hunter2%zz@/db":                       "percent-encode",
		"postgres://u:hunter2/x@/db":                        "percent-encode",
		"postgres://u:1/hunter2@/db":                        "percent-encode",
		"postgres://u:x@hunter2@/db":                        "percent-encode",
		"postgres://u:1#hunter2@/db":                        "percent-encode",
		"postgres://u:hunter2@h:port/db":                    "HOST:5432",
		"postgres://u:hunter2@h/db?sslmode=perhaps":         "sslmode",
		"postgres://h/db?password=hunter2&pool_max_conns=1": "pool_max_conns",
	} {
		_, err := database.OpenPostgres(t.Context(), raw)
		if !errors.Is(err, database.ErrBadURL) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

// hear returns a function that wants the next messages on a topic.
func hear(t *testing.T, db *database.DB, topic string) (want func(...string)) {
	heard := make(chan string, 100)
	t.Cleanup(db.Hear(topic, func(message string) { heard <- message }))
	return func(messages ...string) {
		t.Helper()
		for _, want := range messages {
			select {
			case got := <-heard:
				if got != want {
					t.Fatalf("heard %.40q, want %.40q", got, want)
				}
			case <-time.After(time.Minute):
				t.Fatalf("did not hear %.40q", want)
			}
		}
	}
}

func TestSignals(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, open func() *database.DB) {
		const odd = "a \"b\"\n\x00\xff"
		long := strings.Repeat("x", 9000)
		db, other := open(), open()
		here, there := hear(t, db, "a topic"), hear(t, other, "a topic")
		db.Hear("a topic", func(string) { t.Error("a stopped listener was called") })()
		db.Signal(t.Context(), "another", "no")
		db.Signal(t.Context(), "a topic", odd)
		db.Signal(t.Context(), "a topic", long)
		here(odd, long)
		if db.Shared() {
			there(odd, "")
			other.Signal(t.Context(), "a topic", "no echo came first")
			here("no echo came first")
		}
	})
}

func TestAServerThatFails(t *testing.T) {
	t.Parallel()
	server := databasetest.Start(t)
	db := databasetest.Open(t, server.URL()+"&pool_max_conns=3")
	if most := db.Stats().MaxOpenConnections; most != 3 {
		t.Errorf("up to %d connections, want 3", most)
	}
	refused := func(want string, change func(*url.URL)) {
		t.Helper()
		u, err := url.Parse(server.URL())
		check(t, err)
		change(u)
		password, _ := u.User.Password()
		if _, err = database.OpenPostgres(t.Context(), u.String()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("user and password", func(u *url.URL) { u.User = url.UserPassword("ork", "hunter2") })
	refused("create the database", func(u *url.URL) { u.Path = "/none" })

	want := hear(t, db, "topic")
	server.Kill()
	refused("check that it is running", func(*url.URL) {})
	server.Restart()
	want("")
	databasetest.Open(t, server.URL()).Signal(t.Context(), "topic", "back")
	want("back")
	server.Wipe()
	want("")
}

// The two share a test because each takes ten seconds to be noticed.
func TestSilenceIsNoticed(t *testing.T) {
	t.Parallel()
	server := databasetest.Start(t)
	db := databasetest.Open(t, server.URL())
	want := hear(t, db, "topic")
	listening := int(number(t, db, `SELECT pid FROM pg_stat_activity WHERE query = 'LISTEN ork'`))
	check(t, syscall.Kill(listening, syscall.SIGSTOP))
	defer func() { check(t, syscall.Kill(listening, syscall.SIGCONT)) }()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := db.Tx(t.Context(), "lock", func(*sql.Tx) error {
		check(t, db.Tx(ctx, "lock", func(*sql.Tx) error { return nil }))
		return nil
	})
	if err == nil {
		t.Error("a transaction that had lost its lock was committed")
	}
	want("")
}
