package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ork/app/database"
	"ork/app/fleet"
	"ork/app/forge/github"
	"ork/app/review"
	"ork/app/sources"
	"ork/app/web/portal"
)

// appSettings is the App's part of the environment.
type appSettings struct {
	app             *github.App
	secret, keyFile string
	owners          []string
	onboard         int
	grants          sources.Grants
	portal          portal.Settings
}

func readAppSettings() (s appSettings, err error) {
	required := []string{"ORK_APP_ID", "ORK_PRIVATE_KEY_FILE", "ORK_WEBHOOK_SECRET", "ORK_OWNERS"}
	if unset := slices.DeleteFunc(required, func(name string) bool { return strings.TrimSpace(os.Getenv(name)) != "" }); len(unset) > 0 {
		return s, refuse("set %s; `ork serve --help` says what each is", strings.Join(unset, ", "))
	}
	id, err := strconv.ParseInt(strings.TrimSpace(os.Getenv("ORK_APP_ID")), 10, 64)
	if err != nil {
		return s, refuse("ORK_APP_ID must be the number that the App's settings page calls App ID")
	}
	if s.keyFile, err = filepath.Abs(os.Getenv("ORK_PRIVATE_KEY_FILE")); err != nil {
		return s, err
	}
	key, err := os.ReadFile(s.keyFile)
	if err != nil {
		return s, refuse("ORK_PRIVATE_KEY_FILE must name the App's private key: %w", err)
	}
	const byDefault = "10"
	limit := cmp.Or(strings.ToLower(strings.TrimSpace(os.Getenv("ORK_ONBOARDING"))), byDefault)
	if s.onboard, err = strconv.Atoi(limit); limit != "off" && (err != nil || s.onboard < 0) {
		return s, refuse("ORK_ONBOARDING must be off, or the most repositories to open a first pull request in at once, such as %s", byDefault)
	}
	s.secret = os.Getenv("ORK_WEBHOOK_SECRET")
	s.owners = strings.Fields(strings.ReplaceAll(os.Getenv("ORK_OWNERS"), ",", " "))
	if s.grants, err = readGrants(); err != nil {
		return s, err
	}
	if s.portal, err = portal.ReadSettings(os.Getenv); err != nil {
		return s, review.Refuse(err)
	}
	if s.app, err = github.NewApp(github.Options{AppID: id, PrivateKey: key, URL: os.Getenv("ORK_GITHUB_URL"), Details: s.portal.Details}); err != nil {
		return s, review.Refuse(err)
	}
	return s, nil
}

// readPools gathers the pools that the flags and the environment name.
func readPools(flags serveFlags) (pools []fleet.Pool, err error) {
	if flags.pools != "" {
		if pools, err = fleet.ReadPools(flags.pools); err != nil {
			return nil, review.Refuse(err)
		}
	}
	if tokens := strings.Fields(os.Getenv("ORK_RUNNER_TOKEN")); len(tokens) > 0 {
		pools = append(pools, fleet.Pool{Name: fleet.Default, Tokens: tokens})
	}
	if !flags.noRunner {
		pools = append(pools, fleet.NewBuiltInPool())
	} else if len(pools) == 0 {
		return nil, refuse("with --no-runner, nothing could be measured until runners can join; set ORK_RUNNER_TOKEN, or give --pools")
	}
	return pools, nil
}

// fleetFile holds the fleet's tables, unless they are on PostgreSQL.
const fleetFile = "fleet.db"

// openDatabase opens the one that the fleet's tables are in.
func openDatabase(ctx context.Context, data string) (*database.DB, error) {
	url := strings.TrimSpace(os.Getenv("ORK_DATABASE_URL"))
	if url == "" {
		return database.OpenSQLite(ctx, filepath.Join(data, fleetFile), true)
	}
	db, err := database.OpenPostgres(ctx, url)
	if errors.Is(err, database.ErrBadURL) {
		return nil, review.Refuse(err)
	}
	return db, err
}

func readGrants() (sources.Grants, error) {
	grants, err := sources.ParseGrants(os.Getenv(sources.Variable))
	if err != nil {
		return nil, review.Refuse(err)
	}
	return grants, nil
}
