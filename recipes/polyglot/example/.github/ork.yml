version: 1
goals:
  coding:
    about: Make the agent solve more exercises.
    recipe: polyglot
    with: {model: anthropic/NAME, harness: harness}
    cases:
      path: tasks
      train: {only: '*-greet'}
      heldout: {except: '*-greet'}
