version: 1
goals:
  # With no agent, this checks each task that a pull request adds or changes.
  # To measure one, add `with: {model: PROVIDER/NAME}`, or your own as `run`.
  tasks:
    recipe: harbor
    cases: {heldout: tasks}
