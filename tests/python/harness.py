"""What the tests in Python share."""

import unittest
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
ROOT = HERE.parent.parent


class Case(unittest.TestCase):
    def same(self, got, expected):
        """In type and structure too."""
        self.assertIs(type(got), type(expected))
        if isinstance(expected, dict):
            self.same(sorted(got.items()), sorted(expected.items()))
        elif isinstance(expected, tuple | list):
            for pair in zip(got, expected, strict=True):
                self.same(*pair)
        else:
            np.testing.assert_array_equal(got, expected, strict=True)

    def fails(self, kind, pattern, function, *arguments, **keywords):
        self.assertRaisesRegex(kind, pattern, function, *arguments, **keywords)


def main():
    result = unittest.main(exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - len(result.skipped) - failed} passed, {failed} failed")
    raise SystemExit(failed > 0)
