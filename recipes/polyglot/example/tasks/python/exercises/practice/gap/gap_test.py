import unittest

from gap import gap


class Test(unittest.TestCase):
    def test_plain(self) -> None:
        self.assertEqual(gap(7, 3), 4)

    def test_edge(self) -> None:
        self.assertEqual(gap(-2, 3), 5)
