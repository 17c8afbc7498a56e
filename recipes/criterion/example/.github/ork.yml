version: 1
goals:
  speed:
    recipe: criterion
