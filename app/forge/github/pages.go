package github

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v93/github"
)

const pageSize = 100

func fullPages() gh.ListOptions { return gh.ListOptions{PerPage: pageSize} }

// page is what ork keeps of one page of a list.
type page[T any] struct {
	etag   string
	items  []T
	more   bool // another page follows
	enough bool // but is of no interest
}

// readPages reads at most limit pages of the list at path, which has a query.
// Those that are as in old cost none of the rate limit. keep takes what is
// wanted from a page, and says whether that is enough.
func readPages[Sent, T any](ctx context.Context, api *gh.Client, path string, old []page[T], limit int, keep func([]Sent) ([]T, bool)) ([]page[T], error) {
	var pages []page[T]
	for i := range limit {
		req, err := api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("%s&per_page=%d&page=%d", path, pageSize, i+1), nil)
		if err != nil {
			return nil, err
		}
		var p page[T]
		if i < len(old) && old[i].etag != "" {
			p = old[i]
			req.Header.Set("If-None-Match", p.etag)
		}
		var sent []Sent
		switch resp, err := api.Do(req, &sent); {
		case status(err) == http.StatusNotModified:
			p.more = p.more || resp.NextPage != 0
		case err != nil:
			return nil, err
		default:
			p = page[T]{etag: resp.Header.Get("ETag"), more: resp.NextPage != 0}
			p.items, p.enough = keep(sent)
			if len(sent) == pageSize && !p.more && !p.enough {
				p.etag = "" // a full last page stays the same when another comes after it
			}
		}
		if pages = append(pages, p); !p.more || p.enough {
			break
		}
	}
	return pages, nil
}

func itemsOf[T any](pages []page[T]) []T {
	var items []T
	for _, p := range pages {
		items = append(items, p.items...)
	}
	return items
}
