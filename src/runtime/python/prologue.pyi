import builtins as _builtins
from collections.abc import Mapping as _Mapping
from typing import Any as _Any
from typing import Literal as _Literal
from typing import Protocol as _Protocol
from typing import TypedDict as _TypedDict

import numpy as _np
from numpy.typing import ArrayLike as _ArrayLike
from numpy.typing import NDArray as _NDArray

kenaz: _Any

class _Handle(_Protocol):
    type_name: _builtins.str
    def store(self) -> _builtins.bytes: ...
