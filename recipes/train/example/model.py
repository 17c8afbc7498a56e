"""A sum of sine waves, with a weight for each."""

import math

WAVES = 2


def features(x: float) -> list[float]:
    return [math.sin(k * x) for k in range(1, WAVES + 1)]


def predict(weights: list[float], x: float) -> float:
    return sum(w * f for w, f in zip(weights, features(x), strict=True))
