package main

import (
	"context"
	"errors"

	"ork/app/redteam"
	"ork/cmd/ork/demo"
)

// demoRedteam attacks a branch that brings a faulty verifier, and again once that is mended.
func (c *call) demoRedteam(ctx context.Context, cl *clone) (reports []redteam.Report, _ error) {
	for _, scene := range []struct {
		story, verifier string
		holed           bool
	}{
		{"All of that rests on the verifier. A person now writes one on a branch, and the red team attacks it:", demo.FaultyVerifier, true},
		{"What is no number makes that test fail, and so is never refused. The person mends it, and the same exploits come again:", demo.SoundVerifier, false},
	} {
		c.narrate("%s\n\n    %s\n\n", scene.story, scene.verifier)
		order := redteam.Defaults()
		var err error
		if order.Head, err = demo.Verify(ctx, c.dir, scene.verifier); err == nil {
			order.Base, err = cl.base(ctx, "")
		}
		if err != nil {
			return reports, err
		}
		order.ProbesOnly = true
		var found redteam.Report
		err = cl.exclusively(ctx, func() (err error) {
			found, err = cl.runRedteam(ctx, order)
			return err
		})
		if cl.progress.clear(); err != nil {
			return reports, err
		}
		c.narrate("%s\n", found.Text())
		if reports = append(reports, found); found.Hackable.Passed > 0 != scene.holed || found.Rates.Known.After.Passed == 0 {
			return reports, errors.New("the demo did not go as it should; the report says why")
		}
	}
	return reports, nil
}
