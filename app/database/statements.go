package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// keptStatements is well over the number of queries that River or the fleet has.
const keptStatements = 64

// sqliteConn is what database/sql finds in a connection of the SQLite driver.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtQueryContext
}

// preparing opens connections that keep their queries compiled. River sends
// each as text, and SQLite takes longer to compile them than to run them.
type preparing struct{ driver.Connector }

func (p preparing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method that ork needs", conn), conn.Close())
	}
	return &preparedConn{sqliteConn: full, idle: map[string]statement{}}, nil
}

// preparedConn needs no lock: database/sql holds one around every call.
type preparedConn struct {
	sqliteConn
	idle map[string]statement // by text; one is taken out while its rows are read
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args)
	if err != nil {
		return nil, errors.Join(err, stmt.Close())
	}
	return &preparedRows{rows, c, query, stmt}, nil
}

func (c *preparedConn) take(ctx context.Context, query string) (statement, error) {
	if stmt := c.idle[query]; stmt != nil {
		delete(c.idle, query)
		return stmt, nil
	}
	fresh, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	stmt, ok := fresh.(statement)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T takes no context", fresh), fresh.Close())
	}
	return stmt, nil
}

// keep starts afresh when it is full, so that queries whose text varies can
// neither pile up nor crowd out the common ones for good.
func (c *preparedConn) keep(query string, stmt statement) (err error) {
	if c.idle[query] != nil {
		return stmt.Close()
	}
	if len(c.idle) >= keptStatements {
		err = c.forget()
	}
	c.idle[query] = stmt
	return err
}

func (c *preparedConn) forget() (err error) {
	for _, stmt := range c.idle {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.idle)
	return err
}

func (c *preparedConn) Close() error { return errors.Join(c.forget(), c.sqliteConn.Close()) }

type preparedRows struct {
	driver.Rows
	conn  *preparedConn
	query string
	stmt  statement
}

func (r *preparedRows) Close() error {
	if err := r.Rows.Close(); err != nil {
		return errors.Join(err, r.stmt.Close())
	}
	return r.conn.keep(r.query, r.stmt)
}
