# Copy this to .github/workflows/ork-runner.yml, and fill in the `uses:` line.
# The App starts it when a pool has work. ork's docs/deploy.md says what it needs.
name: ork runner

on:
  workflow_dispatch:
    inputs:
      runs_on:
        description: The job's runs-on labels, as a JSON array.
        required: true
      labels:
        description: What the runner offers to goals that ask for labels, with commas between.
        required: false

# A runner talks to the App alone, and holds no GitHub credential.
permissions: {}

jobs:
  runner:
    runs-on: ${{ fromJSON(inputs.runs_on) }}
    timeout-minutes: 360
    steps:
      # Your own copy of ork, at a full commit id. No account can have this name.
      - uses: _OWNER_/ork/deploy/action/runner@_COMMIT_
        with:
          # Never from an input: whoever could start this workflow would be sent the token.
          server: ${{ vars.ORK_SERVER }}
          token: ${{ secrets.ORK_RUNNER_TOKEN }}
          labels: ${{ inputs.labels }}
          # For a pool that has `providers`:
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          # openai-api-key: ${{ secrets.OPENAI_API_KEY }}
