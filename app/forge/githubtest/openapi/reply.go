package openapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/getkin/kin-openapi/openapi3filter"
)

// Reply is the answer to a Request.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// CheckReply says how a reply departs from the description.
func (d *Description) CheckReply(r Request, reply Reply) error {
	err := d.withOperation(r, func(in *openapi3filter.RequestValidationInput) error {
		if in.Route.Operation.Responses.Status(reply.Status) == nil || reply.Status == http.StatusNotModified {
			return checkGeneral(r, reply)
		}
		out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: reply.Status, Header: reply.Header, Options: in.Options}
		return openapi3filter.ValidateResponse(context.Background(), out.SetBodyBytes(reply.Body))
	})
	if errors.Is(err, ErrUnknown) {
		return checkGeneral(r, reply)
	}
	return err
}

// checkGeneral allows the replies that GitHub documents for the API as a whole,
// and so lists only for some operations. Each needs its cause in the request,
// where there is one to see. A success is never among them.
func checkGeneral(r Request, reply Reply) error {
	var possible bool
	switch reply.Status {
	case http.StatusNotModified:
		if r.Method != http.MethodGet || r.Header.Get("If-None-Match") == "" || len(reply.Body) > 0 {
			return errors.New("304 answers only a GET with If-None-Match, and has no body")
		}
		return nil
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect:
		possible = reply.Header.Get("Location") != ""
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		possible = len(r.Body) > 0
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests:
		possible = true
	default:
		possible = reply.Status >= http.StatusInternalServerError
	}
	if !possible {
		return fmt.Errorf("GitHub does not answer this with %d", reply.Status)
	}
	var refusal struct{ Message string }
	if json.Unmarshal(reply.Body, &refusal) != nil || refusal.Message == "" {
		return fmt.Errorf("a %d must be a JSON object with a message", reply.Status)
	}
	return nil
}
