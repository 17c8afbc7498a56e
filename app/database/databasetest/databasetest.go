// Package databasetest gives tests fresh databases of both kinds.
//
// PostgreSQL's come from the server that $ORK_TEST_POSTGRES names, or else from
// one that is started for the test, which takes a second or two.
package databasetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"ork/app/database"
)

// Each runs test as the subtests "sqlite" and "postgres". Each has one fresh
// database, and open returns another handle on it, which is closed at cleanup.
func Each(t *testing.T, test func(t *testing.T, open func() *database.DB)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "test.db")
		test(t, func() *database.DB {
			db, err := database.OpenSQLite(t.Context(), file, false)
			return closedAtCleanup(t, db, err)
		})
	})
	t.Run("postgres", func(t *testing.T) {
		url := URL(t)
		test(t, func() *database.DB { return Open(t, url) })
	})
}

// Open returns a handle on a PostgreSQL database, which is closed at cleanup.
func Open(t testing.TB, url string) *database.DB {
	t.Helper()
	db, err := database.OpenPostgres(t.Context(), url)
	return closedAtCleanup(t, db, err)
}

func closedAtCleanup(t testing.TB, db *database.DB, err error) *database.DB {
	t.Helper()
	check(t, err)
	// Closing a connection whose server a test has killed is an error of no interest.
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// URL returns that of a fresh, empty PostgreSQL database. It skips the test if
// there is no PostgreSQL.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("ORK_TEST_POSTGRES")
	if server == "" {
		return Start(t).URL()
	}
	fresh, err := url.Parse(server)
	if err != nil {
		t.Fatal("ORK_TEST_POSTGRES must be a postgres:// URL whose user may create databases")
	}
	name := "ork_test_" + strings.ToLower(rand.Text())
	check(t, execute(server, "CREATE DATABASE "+name))
	t.Cleanup(func() { check(t, execute(server, "DROP DATABASE "+name+" WITH (FORCE)")) })
	fresh.Path = "/" + name
	return fresh.String()
}

// execute takes no test's context, which has ended by the time of cleanup.
func execute(url string, statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
