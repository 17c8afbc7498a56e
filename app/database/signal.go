package database

import (
	"context"
	"slices"
	"sync"
)

// Signal tells the listeners on topic: this handle's once, before it returns,
// and on PostgreSQL those of every other, as best it can. A message of several
// kilobytes reaches the others as "". Call it after a transaction, not within.
func (db *DB) Signal(ctx context.Context, topic, message string) {
	db.listeners.tell(topic, message)
	if db.Shared() {
		db.relay.send(ctx, db.DB, topic, message)
	}
}

// Hear has hear called for each signal on topic, and with "" when some may have
// been missed. It must not block, and may be called from several goroutines. A
// call that is under way may outlast stop.
func (db *DB) Hear(topic string, hear func(message string)) (stop func()) {
	return db.listeners.add(&listener{topic, hear})
}

type listener struct {
	topic string
	hear  func(message string)
}

type listeners struct {
	mu sync.Mutex
	// list is replaced, never changed, so that it is called without the lock.
	list []*listener
}

func (ls *listeners) add(l *listener) (remove func()) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.list = append(slices.Clip(ls.list), l)
	return func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		ls.list = slices.DeleteFunc(slices.Clone(ls.list), func(other *listener) bool { return other == l })
	}
}

func (ls *listeners) all() []*listener {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.list
}

func (ls *listeners) tell(topic, message string) {
	for _, l := range ls.all() {
		if l.topic == topic {
			l.hear(message)
		}
	}
}
