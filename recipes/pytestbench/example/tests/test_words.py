import pytest
from words import distinct


def test_repeats_count_once():
    assert distinct(["a", "b", "a"]) == 2


@pytest.mark.parametrize("size", [500, 1000])
def test_distinct(benchmark, size):
    words = [f"word{i}" for i in range(size)]
    assert benchmark(distinct, words) == size
