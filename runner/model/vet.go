package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// mostDepth is well beyond how deep content nests, tools' own JSON aside.
const mostDepth = 12

// contentTypes are the blocks, items and sources that carry their content with them.
const contentTypes = `text image document base64 content search_result thinking redacted_thinking ephemeral
	tool_use tool_result tool_reference direct
	image_url file function custom refusal
	message input_text output_text input_image input_file reasoning summary_text reasoning_text
	function_call function_call_output custom_tool_call custom_tool_call_output additional_tools
	tool_search_call tool_search_output local_shell_call local_shell_call_output apply_patch_call apply_patch_call_output`

// clientTool matches the types of tools that the caller runs, not the provider.
var clientTool = regexp.MustCompile(`^(|function|custom|namespace|local_shell|apply_patch|(bash|text_editor|computer|memory)_\d{8})$`)

// members visits an object's. Parsers differ on a name that comes twice or in
// another case, so those are errors.
func members(o gjson.Result, visit func(name string, value gjson.Result) error) (err error) {
	seen := map[string]bool{}
	o.ForEach(func(key, value gjson.Result) bool {
		name := key.Str
		if seen[name] || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' || r >= 'A' && r <= 'Z' }) {
			err = fmt.Errorf("the field %.50q comes twice, or is not in lower case", name)
		} else {
			seen[name], err = true, visit(name, value)
		}
		return err == nil
	})
	return err
}

// each visits the elements of a list, or else the value itself.
func each(value gjson.Result, visit func(gjson.Result) error) (err error) {
	if !value.IsArray() {
		return visit(value)
	}
	value.ForEach(func(_, element gjson.Result) bool {
		err = visit(element)
		return err == nil
	})
	return err
}

func vetField(name string, value gjson.Result) error {
	switch name {
	case "messages", "system", "input", "instructions":
		return vetContent(value, mostDepth)
	case "tools":
		return vetTools(value, mostDepth)
	case "tool_choice":
		return vetChoice(value)
	case "context_management":
		return members(value, func(_ string, edits gjson.Result) error { return each(edits, vetEdit) })
	}
	return nil
}

// vetChoice is needed since a choice can call for a provider's tool that is not listed.
func vetChoice(choice gjson.Result) error {
	if !choice.IsObject() {
		return nil
	}
	return members(choice, func(name string, value gjson.Result) error {
		switch {
		case name == "tools":
			return vetTools(value, mostDepth)
		case name == "type" && !among(value.Str, "auto any none tool allowed_tools") && !clientTool.MatchString(value.Str):
			return serverTool(value)
		}
		return nil
	})
}

func serverTool(kind gjson.Result) error {
	return fmt.Errorf("the tool %.50q is not allowed, as the provider would run it; turn it off", kind.String())
}

// vetEdit lets the provider trim a conversation, but not have a model sum it up,
// which is billed apart.
func vetEdit(edit gjson.Result) error {
	return members(edit, func(name string, value gjson.Result) error {
		if name == "type" && !strings.HasPrefix(value.Str, "clear_") {
			return fmt.Errorf("the context edit %.50q is not allowed; only those that clear are", value.Str)
		}
		return nil
	})
}

var errTooDeep = errors.New("the request nests too deeply")

// vetContent refuses whatever has the provider fetch something.
func vetContent(content gjson.Result, depth int) error {
	switch {
	case content.Type != gjson.JSON:
		return nil
	case depth == 0:
		return errTooDeep
	case content.IsArray():
		return each(content, func(element gjson.Result) error { return vetContent(element, depth-1) })
	}
	return members(content, func(name string, value gjson.Result) error {
		isLink := name == "url" || name == "file_id" || strings.HasSuffix(name, "_url") || name == "file_data" && strings.Contains(value.Str, ":")
		switch {
		case name == "type" && !among(value.Str, contentTypes):
			return fmt.Errorf("content of the type %.50q is not allowed; send text, or images and documents as base64", value.Str)
		case isLink && value.Type != gjson.Null && !value.IsObject() && !strings.HasPrefix(value.Str, "data:"):
			return fmt.Errorf("%s is not allowed, as the provider would fetch it; send the content as base64", name)
		case name == "tools":
			return vetTools(value, depth-1)
		case among(name, "input arguments action operation citations annotations logprobs provider_specific_fields"):
			return nil // a model's earlier output, which the provider only quotes
		}
		return vetContent(value, depth-1)
	})
}

func vetTools(tools gjson.Result, depth int) error {
	if depth == 0 {
		return errTooDeep
	}
	return each(tools, func(tool gjson.Result) error {
		if !tool.IsObject() {
			return errors.New("each tool must be an object")
		}
		return members(tool, func(name string, value gjson.Result) error {
			switch {
			case name == "tools":
				return vetTools(value, depth-1)
			case name != "type", clientTool.MatchString(value.String()):
			case value.Str == "tool_search" && tool.Get("execution").Str == "client":
			default:
				return serverTool(value)
			}
			return nil
		})
	})
}
