package database

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	defaultConnections = 16
	connectTimeout     = 5 * time.Second
	// deadAfter ends a connection to a host that has vanished, as in a failover.
	deadAfter = 20 * time.Second
	// session stops a frozen process from holding a lock for ever, and has a
	// statement see what was committed while its transaction waited for one.
	// Poolers refuse these as parameters of the connection.
	session = `SET idle_in_transaction_session_timeout = '10s'; SET default_transaction_isolation = 'read committed'`
)

// ErrBadURL means that no connection was tried.
var ErrBadURL = errors.New("not a PostgreSQL URL")

// OpenPostgres connects to the database that a URL names. It uses up to
// pool_max_conns connections, and one more to listen on. No error has the password.
func OpenPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	db := &DB{DB: stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, session)
		return err
	}))}
	db.SetMaxOpenConns(int(config.MaxConns))
	db.SetMaxIdleConns(int(config.MaxConns))
	db.SetConnMaxIdleTime(time.Minute)
	db.SetConnMaxLifetime(config.MaxConnLifetime)
	if db.relay, err = openRelay(ctx, config.ConnConfig, &db.listeners); err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to PostgreSQL: %s: %w", advice(err), err), db.DB.Close())
	}
	return db, nil
}

// parseURL quotes nothing of a URL whose parts are in doubt, since any of them
// could be a piece of the password.
func parseURL(raw string) (*pgxpool.Config, error) {
	const form = "write postgres://USER:PASSWORD@HOST:5432/DATABASE"
	raw = strings.TrimSpace(raw)
	scheme, rest, _ := strings.Cut(raw, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, fmt.Errorf("%w: %s", ErrBadURL, form)
	}
	parsed, err := url.Parse(raw)
	if at := strings.LastIndex(rest, "@"); err != nil || at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, fmt.Errorf("%w: %s, and percent-encode any @ / ? # %% or space within a part (@ is %%40)", ErrBadURL, form)
	}
	config, err := pgxpool.ParseConfig(raw)
	if err != nil {
		why := err.Error()
		if quoted := strings.LastIndex(why, "`: "); quoted >= 0 {
			why = why[quoted+len("`: "):]
		}
		return nil, fmt.Errorf("%w: %s", ErrBadURL, why)
	}
	if !parsed.Query().Has("pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.MaxConns < 2 {
		return nil, fmt.Errorf("%w: pool_max_conns must be at least 2, since one connection is kept for leases", ErrBadURL)
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	conn.DialFunc = (&net.Dialer{
		Timeout: conn.ConnectTimeout, Control: limitSilence,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: deadAfter / 4, Interval: deadAfter / 4, Count: 3},
	}).DialContext
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "ork"
	}
	return config, nil
}

func advice(err error) string {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		return "check that it is running, and the URL's host, port and sslmode"
	}
	switch refusal.Code {
	case "28P01":
		return "check the URL's user and password"
	case "28000":
		return "check the URL's user and sslmode, and that pg_hba.conf lets this host in"
	case "3D000":
		return "create the database, or name another in the URL"
	case "53300":
		return "raise its max_connections, or lower pool_max_conns in the URL"
	case "57P03":
		return "try again once it has started"
	case "25006":
		return "name the primary in the URL, not a standby"
	}
	return "see its log"
}
