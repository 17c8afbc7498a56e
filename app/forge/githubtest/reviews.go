package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// Review is a review that only comments. It never counts for or against a merge.
type Review struct {
	ID                 int64
	Number             int
	Author, Head, Body string
	Comments           []LineComment
}

// LineComment is a review's comment on one line.
type LineComment struct {
	Path       string
	Line       int
	Side, Body string
}

// Review reviews a pull request's head.
func (r *Repo) Review(login string, number int, body string) {
	defer r.s.lock()()
	r.reviews = append(r.reviews, Review{ID: r.s.newID(), Number: number, Author: login, Head: r.mustPull(number).Head, Body: body})
}

// Reviews returns a pull request's reviews, oldest first.
func (r *Repo) Reviews(number int) []Review {
	defer r.s.lock()()
	return r.reviewsOf(number)
}

func (r *Repo) reviewsOf(number int) (reviews []Review) {
	for _, review := range r.reviews {
		if review.Number == number {
			reviews = append(reviews, review)
		}
	}
	return reviews
}

func (r *Repo) listReviews(p *Pull, c *call) reply {
	var items []object
	for _, review := range r.reviewsOf(p.Number) {
		items = append(items, r.reviewJSON(review))
	}
	return r.s.page(c, "", items)
}

// createReview takes all of a review or none of it, as GitHub does.
func (r *Repo) createReview(p *Pull, c *call) reply {
	var in struct {
		Commit      string `json:"commit_id"`
		Event, Body string
		Comments    []LineComment
	}
	switch decoded := c.decode(&in); {
	case !decoded || in.Event != "COMMENT":
		return unprocessable("The stand-in takes only reviews whose event is COMMENT")
	case strings.TrimSpace(in.Body) == "" || len(in.Body) > maxBody:
		return unprocessable(badBody)
	case in.Commit != "" && !r.contains(p.Head, in.Commit):
		return unprocessable("The commit is not part of the pull request")
	}
	review := Review{ID: r.s.newID(), Number: p.Number, Author: c.token.login(), Head: cmp.Or(in.Commit, p.Head), Body: in.Body, Comments: in.Comments}
	for _, comment := range in.Comments {
		if strings.TrimSpace(comment.Body) == "" || !r.inDiff(r.branches[p.Base], review.Head, comment) {
			return unprocessable("Line could not be resolved")
		}
	}
	r.reviews = append(r.reviews, review)
	return ok(r.reviewJSON(review))
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// inDiff reports whether a comment's line is in a hunk of the pull request's diff.
func (r *Repo) inDiff(base, head string, c LineComment) bool {
	for _, header := range hunkHeader.FindAllStringSubmatch(r.git("--literal-pathspecs", "diff", base+"..."+head, "--", c.Path), -1) {
		side := header[3:]
		if c.Side == "LEFT" {
			side = header[1:]
		}
		first, _ := strconv.Atoi(side[0])
		count, _ := strconv.Atoi(cmp.Or(side[1], "1"))
		if first <= c.Line && c.Line < first+count {
			return true
		}
	}
	return false
}

// unprocessable is invalid for the calls whose errors are plain strings.
func unprocessable(message string) reply {
	body := errorJSON(http.StatusUnprocessableEntity, "Unprocessable Entity")
	body["errors"] = []string{message}
	return reply{status: http.StatusUnprocessableEntity, body: body}
}

func (r *Repo) reviewJSON(review Review) object {
	page, pull := fmt.Sprint(r.pageOf(review.Number), "#pullrequestreview-", review.ID), fmt.Sprint(r.apiURL(), "/pulls/", review.Number)
	return object{
		"id": review.ID, "node_id": fmt.Sprint("PRR_", review.ID), "user": r.s.userJSON(review.Author), "author_association": "NONE",
		"body": review.Body, "state": "COMMENTED", "commit_id": review.Head, "submitted_at": longAgo,
		"html_url": page, "pull_request_url": pull, "_links": object{"html": object{"href": page}, "pull_request": object{"href": pull}},
	}
}
