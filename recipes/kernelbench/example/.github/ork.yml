version: 1
goals:
  kernels:
    about: Write faster solutions to the problems.
    recipe: kernelbench
    with: {problems: problems, solutions: solutions, memory: 4MiB}
