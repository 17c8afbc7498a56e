#!/usr/bin/env bash
# Starts PostgreSQL with the user, password and database that the image "postgres" would have.
set -euo pipefail

if [ ! -e "$PGDATA/PG_VERSION" ]; then
	initdb --encoding UTF8 --username "$POSTGRES_USER" --pwfile <(echo "$POSTGRES_PASSWORD") --auth scram-sha-256
	echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
	echo "CREATE DATABASE \"$POSTGRES_USER\"" | postgres --single postgres
fi
exec postgres -c listen_addresses='*'
