"""Design spaces: what varies, how it is distributed, and plans that sample it."""

from archimat.space.expressions import Expression
from archimat.space.space import Space
from archimat.space.variables import Categories, Distribution, Range, Variable, read_variable

__all__ = [
    "Categories",
    "Distribution",
    "Expression",
    "Range",
    "Space",
    "Variable",
    "read_variable",
]
