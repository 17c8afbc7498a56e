"""Fits the weights to data.txt by stochastic gradient descent."""

import json
import os
import random
import time
from pathlib import Path

from model import WAVES, features, predict

STEPS, RATE = 3000, 0.02

deadline = time.monotonic() + 0.8 * float(os.environ["ORK_TIME_BUDGET"])
random.seed(os.environ["ORK_SEED"])
data = [
    [float(n) for n in line.split()]
    for line in Path("data.txt").read_text().splitlines()
]
weights = [0.0] * WAVES
for _ in range(STEPS):
    if time.monotonic() > deadline:
        break
    x, y = random.choice(data)
    miss = predict(weights, x) - y
    weights = [w - RATE * miss * f for w, f in zip(weights, features(x), strict=True)]
Path(os.environ["ORK_OUTPUT"], "weights.json").write_text(json.dumps(weights))
