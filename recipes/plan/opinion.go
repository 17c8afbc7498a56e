package plan

// Opinion is what a model made of the two sides' answers to one case, the base's
// first. It is advice, so it is never a Reading.
type Opinion struct {
	Rubrics int    `json:"rubrics"`
	Met     [2]int `json:"met"` // how many of them each answer meets
	// Preferred marks the better answer, if they were Compared and it was no tie.
	Compared  bool    `json:"compared"`
	Preferred [2]bool `json:"preferred"`
}
