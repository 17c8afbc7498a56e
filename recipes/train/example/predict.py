"""Prints a prediction for each line of input."""

import json
import os
import sys
from pathlib import Path

from model import predict

weights = json.loads(Path(os.environ["ORK_TRAINED"], "weights.json").read_text())
for line in sys.stdin:
    print(predict(weights, float(line)))
