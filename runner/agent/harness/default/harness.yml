# A setting or a prompt that is left out is as in ork's default harness.
version: 1

search:
  steps: 8            # attempts in one iteration
  drafts: 5           # how many of them start afresh
  debug_chance: 0.5   # after those, how often to mend a broken try, and not build on the best
  debug_depth: 3      # how often in a row one try is mended
  parallel: 4         # attempts at once
  # A command can pick each move instead. It reads the nodes so far as JSON, and prints
  # `draft`, `debug N` or `improve N`.
  # policy: python3 "$ORK_HARNESS/policy.py"

# The same search, for when this harness is given a task to solve. It needs feedback:
# tests that the task shows, or else `check`. That fails for a broken try, and otherwise
# ends the search, unless its last line is `score N` for later tries to beat.
solve:
  steps: 3
  drafts: 1
  # check: sh "$ORK_HARNESS/check.sh"

agent:
  turns: 40               # calls to the model in one attempt
  context_tokens: 100000  # at this size, the conversation restarts from a recap
  reply_tokens: 8192
  tool_time: 2m           # for one call of a tool
  tool_bytes: 16000       # of its output; beyond that, the middle is left out

# Further tools, beside bash, file_read, file_write and file_edit. `run` is given
# to a shell in the sandbox. This folder is $ORK_HARNESS there, and the argument
# `path` is $ARG_PATH.
#
# tools:
#   outline:
#     about: Lists the functions and types of a Go file.
#     args: {path: The file.}
#     run: grep -nE '^(func|type) ' "$ARG_PATH"
