name: ork runner
description: Run jobs for an ork App until it has none left for this machine.

inputs:
  server:
    description: The App's URL.
    required: true
  token:
    description: The pool's token, from a secret.
    required: true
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
  anthropic-api-key:
    description: A key for Anthropic's models, from a secret. No sandbox sees it.
    default: ""
  openai-api-key:
    description: A key for OpenAI's models, or for those at OPENAI_BASE_URL, from a secret. No sandbox sees it.
    default: ""
  cache-size:
    description: How much of builds and cases to keep between jobs, such as 40GiB.
    default: ""
  binary:
    description: The path of an ork to run. By default one is built from this Action's own source, which needs Go 1.21 or later.
    default: ""

runs:
  using: composite
  steps:
    # GitHub does not enforce `required`, and gives an unset variable or secret as "".
    - name: Check the inputs
      if: inputs.server == '' || inputs.token == ''
      shell: bash
      run: echo "::error::Set this repository's variable ORK_SERVER to the App's URL, and its secret ORK_RUNNER_TOKEN"; exit 2

    # A self-hosted machine is its owner's to change. If it has no sandbox, ork says how to get one.
    - name: Set up bubblewrap
      if: runner.environment == 'github-hosted'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../bubblewrap.sh"

    - name: Build ork
      id: build
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../build.sh"

    # Only this step has the token. A runner signals the step's first process alone, hence exec.
    - name: Run ork
      shell: bash
      env:
        BINARY: ${{ inputs.binary || steps.build.outputs.binary }}
        SERVER: ${{ inputs.server }}
        LABELS: ${{ inputs.labels }}
        DATA_SETS: ${{ inputs.data-sets }}
        ALLOW_HOSTS: ${{ inputs.allow-hosts }}
        GRANTS: ${{ inputs.grants }}
        CACHE_SIZE: ${{ inputs.cache-size }}
        ORK_RUNNER_TOKEN: ${{ inputs.token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        OPENAI_API_KEY: ${{ inputs.openai-api-key || env.OPENAI_API_KEY }}
      run: >-
        exec bash "$GITHUB_ACTION_PATH/../run.sh" runner --once --server="$SERVER"
        --name="actions-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
