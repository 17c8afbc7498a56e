# Copy this to .github/workflows/ork.yml, and fill in the `uses:` line.
# ork's docs/action.md says what this mode can and cannot do.
name: ork

# Any run does all that is missing, so an event is only a reason to look.
on:
  # Not pull_request, which would run the pull request's own version of this
  # file. Never add a step that checks out or runs a pull request's code here:
  # ork fetches it itself, and runs it in a sandbox.
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review, edited, closed]
  issue_comment:
    types: [created]
  push:
    branches: [main] # the default branch
  merge_group:
  check_run:
    types: [rerequested] # the Re-run button, with an App
  schedule:
    - cron: "17 */6 * * *" # hourly, if a goal has `schedule: hourly`
  workflow_dispatch:

permissions: {}

jobs:
  ork:
    if: >-
      github.event_name != 'issue_comment' ||
      (contains(github.event.comment.body, '/ork') && github.event.comment.user.type != 'Bot')

    # For your own machine: [self-hosted, linux], or [self-hosted, linux, gpu].
    runs-on: ubuntu-latest
    timeout-minutes: 330

    # One run at a time. The one that waits stands in for all that came before it.
    concurrency:
      group: ork
      cancel-in-progress: false

    # With an App, ork does not use the workflow's token: delete these.
    permissions:
      contents: write # the ledger, ork's branches, and merges
      issues: write # replies, and the pinned issue
      pull-requests: write
      statuses: write

    steps:
      # Your own copy of ork, at a full commit id. No account can have this name.
      - uses: _OWNER_/ork/deploy/action@_COMMIT_
        with:
          # Without these two, ork uses the workflow's token.
          app-id: ${{ vars.ORK_APP_ID }}
          private-key: ${{ secrets.ORK_PRIVATE_KEY }}
          # For goals that have `runner: {labels: [gpu]}`:
          # labels: gpu
          # For goals and agents that name a model:
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          # openai-api-key: ${{ secrets.OPENAI_API_KEY }}
