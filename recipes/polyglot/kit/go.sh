need go
# Compiles the packages that most exercises use, so that no trial has to.
cat >go.mod <<'END'
module warm
END
cat >warm_test.go <<'END'
package warm

import (
	_ "container/heap"
	_ "container/list"
	_ "crypto/rand"
	_ "log"
	_ "math/big"
	_ "testing"
	_ "text/template"
)
END
GOCACHE=$kit/cache GOFLAGS= GOTOOLCHAIN=local CGO_ENABLED=0 go test -c -vet=off -o /dev/null
rm go.mod warm_test.go
