import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, factors: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
        return factors[:, None] * matrix
