# shellcheck shell=bash
# Settings for a quick build of a static ork.
export CGO_ENABLED=0 GOFLAGS='-buildvcs=false -trimpath -ldflags=-w'

# These clients are most of what there is to compile, and almost none of them runs.
# With no inlining or instrumentation, they take half the time.
for client in anthropics openai google/go-github; do
	GOFLAGS+=" '-gcflags=github.com/$client/...=-l -dwarf=false -race=false'"
done
