version: 1
goals:
  speed:
    recipe: go-bench
