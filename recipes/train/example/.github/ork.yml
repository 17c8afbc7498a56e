version: 1
goals:
  fit:
    about: Lower the model's error on points that it has not seen.
    recipe: train
    with:
      time: 10s
      predict: python3 predict.py
    run: python3 train.py
    edit: [model.py, train.py]
    verify: python3 eval/score.py
    verifier: [eval/score.py]
    cases: {train: eval/train, heldout: eval/heldout}
    metrics:
      error: {better: lower, improve: true}
