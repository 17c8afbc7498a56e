package review

import (
	"errors"
	"fmt"

	"ork/app/ledger"
	"ork/checks/critic"
)

// Audit reads each stored reply of the critic's again. It checks the opinion
// against it, and that no diff was read anew once it had one.
func Audit(view *ledger.View) (opinions int, problems []string, _ error) {
	names, err := view.Reviewed()
	for _, name := range names {
		record, err := view.Review(name)
		if err == nil {
			err = auditReview(record)
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("review %.8s: %v", name, err))
		} else if record.Last().Opinion != nil {
			opinions++
		}
	}
	return opinions, problems, err
}

func auditReview(record ledger.Review) error {
	var last ledger.ReviewEvent
	for _, e := range record.Events {
		switch {
		case last.Opinion != nil:
			return errors.New("it goes on after its verdict")
		case (last.Kind == ledger.ReviewBegan) != (e.Kind == ledger.ReviewEnded):
			return errors.New("its tries do not begin and end in turn")
		case e.Kind == ledger.ReviewEnded || e.Opinion != nil:
			if err := auditOpinion(e, last.Token); err != nil {
				return err
			}
		}
		last = e
	}
	return nil
}

func auditOpinion(ended ledger.ReviewEvent, token string) error {
	switch again, err := critic.ReadReply(ended.Reply, token); {
	case ended.Opinion == nil && again.Hold:
		return errors.New("a reply holds the change, but was recorded as no verdict")
	case ended.Opinion != nil && (err != nil || again.Hold != ended.Opinion.Hold):
		return errors.New("its verdict is not the one that its reply gives")
	default:
		return nil
	}
}
