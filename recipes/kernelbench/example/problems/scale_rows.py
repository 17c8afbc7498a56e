import torch
from torch import nn


class Model(nn.Module):
    """Multiplies each row of a matrix by its own factor, the long way round."""

    def forward(self, factors: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
        return torch.diag(factors) @ matrix


rows = 8192
columns = 4096


def get_inputs() -> list[torch.Tensor]:
    return [torch.rand(rows), torch.rand(rows, columns)]


def get_init_inputs() -> list[int]:
    return []
