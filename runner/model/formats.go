package model

import "github.com/tidwall/gjson"

// format is one endpoint, and how it is spoken.
type format struct {
	provider string
	path     string // under the provider's URL
	// passed lists the fields of a request that go on. All others are dropped,
	// except those in refused, without which the request would mean something else.
	passed, refused string
	always          string // members that every request gets
	probe           string // members that make the smallest request
	free            bool
	sibling         string // the path of its provider's other format
	// read takes in a whole answer, or one event of a stream.
	read func(*meter, gjson.Result)
}

func formatAt(path string) (format, bool) {
	const hello = `[{"role":"user","content":"Say OK."}]`
	messages := format{
		provider: anthropic, path: "v1/messages", read: (*meter).readMessages,
		passed: `model messages system max_tokens stream stop_sequences temperature top_k top_p thinking
			tools tool_choice cache_control output_config output_format context_management`,
		refused: "container mcp_servers fallbacks thread compaction",
		probe:   `"max_tokens":16,"messages":` + hello,
	}
	switch path {
	case "/v1/messages":
		return messages, true
	case "/v1/messages/count_tokens":
		messages.path, messages.free = "v1/messages/count_tokens", true
		return messages, true
	case "/v1/chat/completions":
		return format{
			provider: openai, path: "chat/completions", sibling: "/v1/responses", read: (*meter).readChat,
			passed: `model messages max_tokens max_completion_tokens stream stop temperature top_k top_p min_p seed
				frequency_penalty presence_penalty logit_bias logprobs top_logprobs reasoning_effort verbosity response_format
				tools tool_choice parallel_tool_calls functions function_call prompt_cache_key`,
			refused: "web_search_options audio models",
			probe:   `"max_completion_tokens":16,"messages":` + hello,
		}, true
	case "/v1/responses":
		return format{
			provider: openai, path: "responses", sibling: "/v1/chat/completions", read: (*meter).readResponses,
			passed: `model input instructions max_output_tokens stream temperature top_p top_logprobs reasoning text truncation
				include tools tool_choice parallel_tool_calls prompt_cache_key`,
			refused: "previous_response_id conversation prompt background models",
			always:  `"store":false`,
			probe:   `"max_output_tokens":16,"store":false,"input":` + hello,
		}, true
	}
	return format{}, false
}
