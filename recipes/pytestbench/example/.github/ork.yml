version: 1
goals:
  speed:
    recipe: pytest-bench
