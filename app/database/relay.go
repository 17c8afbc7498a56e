package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// longestPayload is PostgreSQL's limit on a notification.
	longestPayload = 7999
	// envelope is sender, topic and message. Quoting lets any bytes through.
	envelope = "%q %q %q"
	// silence is how long the listening connection may be quiet before it is asked
	// for a sign of life, and then how long it has to give one.
	silence     = 5 * time.Second
	sendTimeout = 2 * time.Second
	redialPause = 250 * time.Millisecond
)

// relay carries signals between processes, by LISTEN and NOTIFY.
type relay struct {
	id     string // to know its own signals, which were told at once
	config *pgx.ConnConfig
	to     *listeners
	stop   context.CancelFunc
	done   chan struct{}
}

// openRelay is listening by the time it returns.
func openRelay(ctx context.Context, config *pgx.ConnConfig, to *listeners) (*relay, error) {
	r := &relay{id: rand.Text(), config: config, to: to, done: make(chan struct{})}
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	go r.run(ctx, conn)
	return r, nil
}

func (r *relay) close() {
	r.stop()
	<-r.done
}

// send outlasts ctx: what the signal is about has happened regardless.
func (r *relay) send(ctx context.Context, db *sql.DB, topic, message string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	payload := fmt.Sprintf(envelope, r.id, topic, message)
	if len(payload) > longestPayload {
		payload = fmt.Sprintf(envelope, r.id, topic, "")
	}
	_, _ = db.ExecContext(ctx, "SELECT pg_notify('ork', $1)", payload)
}

func (r *relay) dial(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, r.config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	if _, err := conn.Exec(ctx, "LISTEN ork"); err != nil {
		_ = conn.Close(ctx) // it is broken already
		return nil, err
	}
	return conn, nil
}

func (r *relay) run(ctx context.Context, conn *pgx.Conn) {
	defer close(r.done)
	for {
		for r.receive(ctx, conn) {
		}
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		_ = conn.Close(last) // a failure to say goodbye still closes it
		cancel()
		if conn = r.redial(ctx); conn == nil {
			return
		}
		for _, l := range r.to.all() {
			l.hear("")
		}
	}
}

// redial returns nil once ctx has ended.
func (r *relay) redial(ctx context.Context) *pgx.Conn {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(redialPause):
		}
		if conn, err := r.dial(ctx); err == nil {
			return conn
		}
	}
}

// receive passes on at most one signal, and reports whether conn is still alive.
func (r *relay) receive(ctx context.Context, conn *pgx.Conn) bool {
	waiting, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	note, err := conn.WaitForNotification(waiting)
	if err != nil {
		asking, cancel := context.WithTimeout(ctx, silence)
		defer cancel()
		return conn.Ping(asking) == nil
	}
	var sender, topic, message string
	if _, err := fmt.Sscanf(note.Payload, envelope, &sender, &topic, &message); err == nil && sender != r.id {
		r.to.tell(topic, message)
	}
	return true
}
