package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"ork/app/database"
)

// jobsTopic names the queues that have new jobs due, with spaces between.
const jobsTopic = "jobs"

func (q *Queue) announce(ctx context.Context, queues []string) {
	if len(queues) > 0 {
		q.db.Signal(ctx, jobsTopic, strings.Join(queues, " "))
	}
}

// sharedDriver is River's driver with the database's signals in place of its own
// LISTEN and NOTIFY, which would take a connection for each shard.
type sharedDriver struct {
	*riverdatabasesql.Driver
	db    *database.DB
	queue string
}

func newSharedDriver(db *database.DB, queue string) sharedDriver {
	return sharedDriver{riverdatabasesql.New(db.DB), db, queue}
}

func (sharedDriver) SupportsListener() bool     { return true }
func (sharedDriver) SupportsListenNotify() bool { return false }

func (d sharedDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return &listener{db: d.db, queue: d.queue, heard: make(chan struct{}, 1), stop: func() {}}
}

// listener tells River of new jobs in one queue. River calls it under a lock.
type listener struct {
	db    *database.DB
	queue string
	heard chan struct{}
	stop  func()
}

func (l *listener) Connect(context.Context) error {
	l.stop()
	l.stop = l.db.Hear(jobsTopic, func(queues string) {
		if queues == "" || slices.Contains(strings.Fields(queues), l.queue) {
			signal(l.heard)
		}
	})
	return nil
}

func (l *listener) Close(context.Context) error {
	l.stop()
	return nil
}

func (l *listener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l.heard:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue":%q}`, l.queue)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*listener) Listen(context.Context, string) error   { return nil }
func (*listener) Unlisten(context.Context, string) error { return nil }
func (*listener) Ping(context.Context) error             { return nil }
func (*listener) Schema() string                         { return "" }
func (*listener) SetAfterConnectExec(string)             {}
