name: ork
description: Judge pull requests, obey /ork commands and run scheduled iterations on this runner.

inputs:
  token:
    description: The workflow's token. With it ork posts commit statuses.
    default: ${{ github.token }}
  app-id:
    description: The id of a GitHub App. With it ork posts Check Runs as that App, and does not use the token.
    default: ""
  private-key:
    description: The App's private key, from a secret.
    default: ""
  labels:
    description: What this runner offers to goals that ask for labels, with commas between.
    default: ""
  data-sets:
    description: Folders or files that this runner offers to goals that ask for them, as one NAME=PATH a line.
    default: ""
  allow-hosts:
    description: Hosts that this runner offers to goals that ask for them, as HOST[:PORT] with commas between.
    default: ""
  grants:
    description: What Harbor tasks may ask of Docker on this runner, such as internet, with commas between.
    default: ""
  case-sources:
    description: The URLs of other repositories that cases may come from, with commas between.
    default: ""
  anthropic-api-key:
    description: A key for Anthropic's models, from a secret. No sandbox sees it.
    default: ""
  openai-api-key:
    description: A key for OpenAI's models, or for those at OPENAI_BASE_URL, from a secret. No sandbox sees it.
    default: ""
  cache-size:
    description: How much of builds and cases to keep between jobs, such as 40GiB.
    default: ""
  time-limit:
    description: When to stop and leave the rest to the next run. Keep it below the job's timeout.
    default: 5h
  binary:
    description: The path of an ork to run. By default one is built from this Action's own source, which needs Go 1.21 or later.
    default: ""

runs:
  using: composite
  steps:
    # A self-hosted machine is its owner's to change. If it has no sandbox, ork says how to get one.
    - name: Set up bubblewrap
      if: runner.environment == 'github-hosted'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/bubblewrap.sh"

    - name: Build ork
      id: build
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/build.sh"

    # Only this step has the credentials. A runner signals the step's first process alone, hence exec.
    - name: Run ork
      shell: bash
      env:
        BINARY: ${{ inputs.binary || steps.build.outputs.binary }}
        LABELS: ${{ inputs.labels }}
        DATA_SETS: ${{ inputs.data-sets }}
        ALLOW_HOSTS: ${{ inputs.allow-hosts }}
        GRANTS: ${{ inputs.grants }}
        CACHE_SIZE: ${{ inputs.cache-size }}
        TIME_LIMIT: ${{ inputs.time-limit }}
        GITHUB_TOKEN: ${{ inputs.token }}
        ORK_APP_ID: ${{ inputs.app-id }}
        ORK_PRIVATE_KEY: ${{ inputs.private-key }}
        ORK_CASE_SOURCES: ${{ inputs.case-sources }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        OPENAI_API_KEY: ${{ inputs.openai-api-key || env.OPENAI_API_KEY }}
      run: exec bash "$GITHUB_ACTION_PATH/run.sh" action --time-limit="$TIME_LIMIT"
