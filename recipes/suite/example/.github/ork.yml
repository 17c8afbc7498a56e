version: 1
goals:
  assistant:
    about: Answer more questions correctly.
    recipe: suite
    edit: agent
    run: sh agent/answer.sh
    metrics:
      score: {improve: true, deterministic: true, generalize: false} # leave this out for a real agent
    with:
      parts:
        sums:
          weight: 3
          cases: {heldout: eval/sums.csv}
        shouting:
          cases: {heldout: eval/shouting.csv}
          verifier: eval/shouted.sh
          verify: sh eval/shouted.sh
          runner: {timeout: 10s}
