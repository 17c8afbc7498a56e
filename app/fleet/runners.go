package fleet

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"ork/runner"
	"ork/runner/remote"
)

const maxOffer = 32 << 10

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// member is a runner that has joined.
type member struct {
	id, poolName, token, state string
	arrived, seen              int64
	offerText                  string

	// These are set where it is matched against jobs.
	pool  *Pool
	offer runner.Offer
}

const memberColumns = "id, pool, token, state, arrived, seen, offer"

func (m *member) columns() []any {
	return []any{&m.id, &m.poolName, &m.token, &m.state, &m.arrived, &m.seen, &m.offerText}
}

func refuse(code remote.Code, format string, args ...any) error {
	return &remote.Refusal{Code: code, Reason: fmt.Sprintf(format, args...)}
}

func revoked(id string) error {
	return refuse(remote.Revoked, "the runner %s has been revoked; to join anew, delete its credential.json and give it a valid token", id)
}

func randomID(length int) string { return strings.ToLower(rand.Text()[:length]) }

// poolOf returns the pool that a token lets a runner join.
func (f *Fleet) poolOf(token string) (*Pool, error) {
	pool := f.tokens[remote.Fingerprint(token)]
	switch {
	case pool != nil:
		return pool, nil
	case len(f.pools) > 1:
		return nil, refuse(remote.WrongToken, "the App refused the token: ORK_RUNNER_TOKEN must be the App's own, or that of one of its pools")
	default:
		return nil, refuse(remote.WrongToken, "the App refused the token, since it has none: set ORK_RUNNER_TOKEN for `ork serve` too")
	}
}

// join gives a runner a credential. It is random, and only its fingerprint is
// kept, so a database that is lost takes every credential with it.
func (f *Fleet) join(ctx context.Context, pool *Pool, token string, hello remote.Hello) (remote.Welcome, error) {
	if !validName.MatchString(hello.Name) {
		return remote.Welcome{}, refuse(remote.Malformed, "--name must be at most 63 letters, digits, dots and dashes")
	}
	offer, err := offerText(hello.Offer)
	if err != nil {
		return remote.Welcome{}, err
	}
	was, known, err := f.memberWith(ctx, hello.Was)
	if err != nil {
		return remote.Welcome{}, err
	} else if was.state == "revoked" {
		return remote.Welcome{}, revoked(was.id)
	}
	welcome := remote.Welcome{ID: hello.Name + "-" + randomID(6), Pool: pool.Name, Credential: "ork_runner_" + rand.Text() + rand.Text()}
	err = f.db.Tx(ctx, "", func(tx *sql.Tx) error {
		if err := exec(ctx, tx, "DELETE FROM fleet_runners WHERE id = $1 AND state <> 'revoked'", was.id); err != nil {
			return err
		}
		return exec(ctx, tx, `INSERT INTO fleet_runners (id, name, pool, credential, token, offer, state, arrived, seen) VALUES ($1, $2, $3, $4, $5, $6, 'in', $7, $7)`,
			welcome.ID, hello.Name, pool.Name, remote.Fingerprint(welcome.Credential), remote.Fingerprint(token), offer, f.now())
	})
	if err != nil {
		return remote.Welcome{}, err
	}
	if known {
		_ = f.takeBack(ctx, was.id, true) // or else its lease runs out
	}
	f.opts.Log.Info().Str("runner", welcome.ID).Str("pool", pool.Name).Strs("labels", hello.Offer.Machine.Labels).Msg("a runner joined")
	f.arrived(ctx, pool)
	return welcome, nil
}

func offerText(offer runner.Offer) (string, error) {
	text := encode(offer)
	switch {
	case len(text) > maxOffer:
		return "", refuse(remote.TooLarge, "a runner's description must be under %d bytes", maxOffer)
	case offer.Machine.Platform == "" || offer.Machine.CPUs < 1:
		return "", refuse(remote.Malformed, "a runner must say what platform it is, and how many CPUs it has")
	case offer.NoPlain == "" && offer.Machine.Sandbox != "bubblewrap":
		return "", refuse(remote.Malformed, "the App never has a repository's code run without a sandbox")
	}
	return string(text), nil
}

func (f *Fleet) memberWith(ctx context.Context, credential string) (member, bool, error) {
	return first(ctx, f.db, (*member).columns, "SELECT "+memberColumns+" FROM fleet_runners WHERE credential = $1", remote.Fingerprint(credential))
}

// identify returns the runner with a credential. That lasts no longer than the
// token that it came from, so changing a token shuts out all who had it.
func (f *Fleet) identify(ctx context.Context, credential string) (*member, error) {
	m, known, err := f.memberWith(ctx, credential)
	switch m.pool = f.tokens[m.token]; {
	case err != nil:
		return nil, err
	case m.state == "revoked":
		return nil, revoked(m.id)
	case !known || m.pool == nil || m.pool.Name != m.poolName:
		return nil, refuse(remote.Unknown, "the App does not know this credential; join with a token")
	}
	return &m, nil
}

// see notes that a runner is there, and what it offers.
func (f *Fleet) see(ctx context.Context, m *member, offer string) error {
	arrives := m.state != "in" || m.seen <= f.ago(f.opts.Lease) || offer != m.offerText
	if arrives {
		m.arrived = f.now()
	} else if m.seen > f.ago(f.opts.Lease/6) {
		return nil
	}
	err := exec(ctx, f.db, "UPDATE fleet_runners SET state = 'in', offer = $2, arrived = $3, seen = $4 WHERE id = $1 AND state <> 'revoked'", m.id, offer, m.arrived, f.now())
	if err == nil && arrives {
		f.arrived(ctx, m.pool)
	}
	return err
}

func (f *Fleet) arrived(ctx context.Context, pool *Pool) {
	if pool.Actions != nil {
		f.answerSummons(ctx, pool)
	}
	f.tell(ctx, newRunner)
}

// leave takes a runner offline. Its credential stays good.
func (f *Fleet) leave(ctx context.Context, m *member) error {
	if err := exec(ctx, f.db, "UPDATE fleet_runners SET state = 'left', seen = $2 WHERE id = $1 AND state = 'in'", m.id, f.now()); err != nil {
		return err
	}
	f.tell(ctx, runnerGone)
	return f.takeBack(ctx, m.id, false)
}
