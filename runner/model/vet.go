package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// mostDepth is well beyond how deep a request nests, tools' own JSON aside.
const mostDepth = 16

// contentTypes are the blocks, items and sources that carry their content with them.
const contentTypes = `text image document base64 content search_result thinking redacted_thinking ephemeral
	tool_use tool_result tool_reference direct
	image_url file function custom refusal
	message input_text output_text input_image input_file reasoning summary_text reasoning_text
	function_call function_call_output custom_tool_call custom_tool_call_output additional_tools
	tool_search_call tool_search_output local_shell_call local_shell_call_output apply_patch_call apply_patch_call_output`

// clientTool matches the types of tools that the caller runs, not the provider.
var clientTool = regexp.MustCompile(`^(|function|custom|namespace|local_shell|apply_patch|(bash|text_editor|computer|memory)_\d{8})$`)

// vetField reads the value of one of a request's fields.
func (r reader) vetField(name string) error {
	switch name {
	case "messages", "system", "input", "instructions":
		return r.vetContent()
	case "tools":
		return r.each(r.vetTool)
	case "tool_choice": // which can call for a provider's tool that is not listed
		if r.PeekKind() == '{' {
			return r.vetTool()
		}
	case "context_management":
		return r.members(func(string) error { return r.each(r.vetEdit) })
	}
	return r.skip()
}

var errTooDeep = errors.New("the request nests too deeply")

// vetContent refuses whatever has the provider fetch something.
func (r reader) vetContent() error {
	switch kind := r.PeekKind(); {
	case r.StackDepth() > mostDepth:
		return errTooDeep
	case kind == '[':
		return r.each(r.vetContent)
	case kind == '{':
		return r.vetObject()
	}
	return r.skip()
}

func (r reader) vetObject() error {
	var named, described bool
	err := r.members(func(name string) error {
		given := r.PeekKind() != 'n'
		named, described = named || given && name == "id", described || given && among(name, "type role function")
		return r.vetMember(name)
	})
	if err == nil && named && !described {
		return errors.New("an item that is only an id is not allowed, as the provider would look it up; send its content")
	}
	return err
}

func (r reader) vetMember(name string) error {
	switch kind := r.PeekKind(); {
	case kind == 'n':
		return r.skip()
	case name == "type":
		word, err := r.word()
		if err == nil && !among(word, contentTypes) {
			return fmt.Errorf("content of the type %.50q is not allowed; send text, or images and documents as base64", word)
		}
		return err
	case kind != '{' && (among(name, "url file_id file_data") || strings.HasSuffix(name, "_url")):
		word, err := r.word()
		inline := strings.HasPrefix(word, "data:") || name == "file_data" && !strings.Contains(word, ":")
		if err == nil && !inline {
			return fmt.Errorf("%s is not allowed, as the provider would fetch it; send the content as base64", name)
		}
		return err
	case name == "tools":
		return r.each(r.vetTool)
	case among(name, "input arguments action operation citations annotations logprobs provider_specific_fields reasoning_details"):
		return r.skip() // a model's earlier output, which the provider only quotes
	}
	return r.vetContent()
}

// vetTool reads a tool, or a choice among tools.
func (r reader) vetTool() error {
	if r.StackDepth() > mostDepth {
		return errTooDeep
	}
	var kind, execution string
	err := r.members(func(name string) (err error) {
		switch name {
		case "type":
			kind, err = r.word()
		case "execution":
			execution, err = r.word()
		case "tools":
			err = r.each(r.vetTool)
		default:
			err = r.skip()
		}
		return err
	})
	harmless := clientTool.MatchString(kind) || among(kind, "auto any none tool allowed_tools") || kind == "tool_search" && execution == "client"
	if err == nil && !harmless {
		return fmt.Errorf("the tool %.50q is not allowed, as the provider would run it; turn it off", kind)
	}
	return err
}

// vetEdit lets the provider trim a conversation, but not have a model sum it up,
// which is billed apart.
func (r reader) vetEdit() error {
	return r.members(func(name string) error {
		if name != "type" {
			return r.skip()
		}
		kind, err := r.word()
		if err == nil && !strings.HasPrefix(kind, "clear_") {
			return fmt.Errorf("the context edit %.50q is not allowed; only those that clear are", kind)
		}
		return err
	})
}
