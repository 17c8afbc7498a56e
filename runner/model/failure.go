package model

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// failure is a try that went wrong, perhaps through the provider's fault.
type failure struct {
	// cause is in our own words, as a provider's may quote part of the key.
	cause string
	// doubtful is set if a request can provoke it from a provider that is well.
	doubtful bool
	retries  int           // how many are worth making
	after    time.Duration // the wait that the provider asks for, if asked is set
	asked    bool
	// status and body are the provider's answer, if it gave one.
	status int
	body   string
}

// judge returns the failure that an error's status and body stand for, or nil if
// they plainly blame the request.
func (p patience) judge(from provider, status int, header http.Header, body string) *failure {
	f, said := &failure{status: status, body: body}, strings.ToLower(body)
	switch {
	case status == http.StatusPaymentRequired, containsAny(said, "insufficient_quota", "credit balance", "usage limits", "spend_limit"):
		f.cause, f.doubtful = "the account has no credit left, or has reached its limit", true
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		f.cause, f.doubtful = "it refuses the runner's "+KeyVariable(from.name), true
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3,
		containsAny(said, "model_not_found", "not a valid model", "invalid model"):
		f.cause, f.doubtful = "it has no such model, or the runner's "+urlVariable(from.name)+" is wrong", true
	case status == http.StatusTooManyRequests && strings.Contains(said, "request too large"):
		return nil // for the account's limit, however long it waits
	case status == http.StatusTooManyRequests:
		f.cause, f.retries = "its rate limit did not lift", p.limitRetries
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable, status == statusOverloaded:
		f.cause, f.retries = "it is overloaded or down", p.retries
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		f.cause, f.doubtful, f.retries = "it has an error of its own", true, p.retries
	default:
		return nil
	}
	f.cause += fmt.Sprintf(" (status %d)", status)
	f.after, f.asked = retryAfter(header)
	if header.Get("X-Should-Retry") == "false" {
		f.retries = 0
	}
	return f
}

const statusOverloaded = 529

// statusOf returns the status that suits an error that came under 200 OK.
func statusOf(answer gjson.Result) int {
	detail := answer.Get("error")
	if !detail.IsObject() {
		detail = answer
	}
	if code := detail.Get("code").Int(); code >= 400 && code < 600 {
		return int(code)
	}
	switch kind := cmp.Or(detail.Get("code").Str, detail.Get("type").Str); {
	case strings.Contains(kind, "rate_limit"):
		return http.StatusTooManyRequests
	case containsAny(kind, "overloaded", "slow_down", "unavailable"):
		return http.StatusServiceUnavailable
	case among(kind, "error api_error server_error timeout_error") || kind == "":
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func retryAfter(header http.Header) (time.Duration, bool) {
	number := func(name string, unit time.Duration) (time.Duration, bool) {
		n, err := strconv.ParseFloat(header.Get(name), 64)
		return time.Duration(min(n, 1e9) * float64(unit)), err == nil && n >= 0
	}
	if wait, ok := number("Retry-After-Ms", time.Millisecond); ok {
		return wait, true
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at)), true
	}
	return number("Retry-After", time.Second)
}

// unreachable words an error of the network's, whose own text names the host.
func (p patience) unreachable(from provider, err error) *failure {
	why, doubtful := "the connection failed", false
	if _, is := errors.AsType[*net.DNSError](err); is {
		why = "its name does not resolve"
	} else if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		why = "its certificate is not trusted"
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		why = "it refuses connections"
	} else {
		doubtful = true // a proxy may drop a request for its size
	}
	return &failure{cause: fmt.Sprintf("%s; check the runner's network and %s", why, urlVariable(from.name)), doubtful: doubtful, retries: p.retries}
}
