"""The models and the common mistakes that the benchmarks borrow from the tests."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.gallery import cases
from tests.harness import zoo
from tests.harness.mistakes import MISTAKES

__all__ = ["MISTAKES", "cases", "zoo"]
