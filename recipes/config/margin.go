package config

// DefaultMargin replaces the margin of the goal's improve claim, unless the file gives one.
func (f Form) DefaultMargin(margin float64) {
	for i, m := range f.Goal.Metrics {
		listed, _ := find(f.metrics.Value, m.Name)
		claim, given := find(listed.Value, "improve")
		if _, isSwitch := truth(claim.Value); m.Improve && (!given || isSwitch || claim.Value.Null()) {
			f.Goal.Metrics[i].Margin = margin
		}
	}
}
