import unittest

from greet import greet


class Test(unittest.TestCase):
    def test_plain(self) -> None:
        self.assertEqual(greet("Ada"), "Hello, Ada!")

    def test_edge(self) -> None:
        self.assertEqual(greet(""), "Hello, world!")
