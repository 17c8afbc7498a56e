package fleet

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// querier is a database or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func exec(ctx context.Context, q querier, query string, args ...any) error {
	_, err := q.ExecContext(ctx, query, args...)
	return err
}

// list reads all of a query's rows. columns says where in a T each column goes.
func list[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// first is list for a query that has one row at most.
func first[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) (row T, found bool, err error) {
	all, err := list(ctx, q, columns, query, args...)
	if len(all) == 0 || err != nil {
		return row, false, err
	}
	return all[0], true, nil
}

// only is the columns of a query that has one.
func only[T any](value *T) []any { return []any{value} }

// asJSON scans a column of JSON into a value.
type asJSON[T any] struct{ into *T }

func (j asJSON[T]) Scan(column any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(column); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal(text.V, j.into)
}

func fromJSON[T any](into *T) asJSON[T] { return asJSON[T]{into} }

// encode is for ork's own types, which always can be.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// perQuery is how many ids one query names.
const perQuery = 100

// amongIDs runs a query that ends in "IN", for each handful of ids. Its own
// arguments are $1 and $2. One text serves all, so it is prepared once.
func amongIDs[T any](ctx context.Context, q querier, columns func(*T) []any, query, tail string, arg1, arg2 int64, ids []string) ([]T, error) {
	places := make([]string, perQuery)
	for i := range places {
		places[i] = fmt.Sprint("$", i+3)
	}
	query += " (" + strings.Join(places, ", ") + ") " + tail
	var all []T
	for some := range slices.Chunk(ids, perQuery) {
		args := []any{arg1, arg2}
		for i := range perQuery {
			args = append(args, some[min(i, len(some)-1)])
		}
		rows, err := list(ctx, q, columns, query, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}
