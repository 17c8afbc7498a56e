version: 1
goals:
  questions:
    recipe: ds1000
    run: sh "$ORK_REPO/agent.sh"
    edit: [agent.sh]
    cases: {heldout: data/ds1000.jsonl}
