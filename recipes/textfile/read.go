package textfile

import "ork/recipes/tree"

// Read returns the decoded text of a file of up to limit bytes, which messages call
// name. A mistake in it is an *Error; any other error is a failure to read.
func Read(name string, f tree.File, limit int64) ([]byte, error) {
	switch {
	case !f.IsFile():
		return nil, &Error{File: name, Problem: "this is a link or a submodule", Fix: "commit the file itself"}
	case f.Size > limit:
		return nil, &Error{File: name, Problem: "this file is " + Size(f.Size) + ", over the limit of " + Size(limit), Fix: "make it smaller"}
	}
	data, err := f.Read()
	if err != nil {
		return nil, err
	}
	text, mistake := Decode(name, data)
	if mistake != nil {
		return nil, mistake
	}
	return text, nil
}
