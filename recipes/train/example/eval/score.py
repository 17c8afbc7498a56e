"""Prints the mean squared error of the predictions."""

import json
import os
from pathlib import Path

answers = Path(os.environ["ORK_CASE"], "expected").read_text().split()
predictions = Path(os.environ["ORK_STDOUT"]).read_text().split()
misses = [float(p) - float(a) for p, a in zip(predictions, answers, strict=True)]
print(json.dumps({"error": sum(miss**2 for miss in misses) / len(misses)}))
