package recipes

// describer is a Recipe with words for an editor to show.
type describer interface {
	// Describe has a sentence for each key of `with`. One further in is named as
	// "source.url", with * for a name of the user's choice.
	Describe() (about string, with map[string]string)
}

// Describe says what a recipe measures, and what each key of its `with` means.
func Describe(recipe string) (about string, with map[string]string) {
	if d, ok := table()[recipe].(describer); ok {
		return d.Describe()
	}
	return "", nil
}
