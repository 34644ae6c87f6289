"""Futhark programs as Python modules.

model = kenaz.load("model.fut", backend="multicore")
loss, params = model.step(params, images, labels, 0.1)
"""

from .compiler import CompileError, CompileWarning
from .loading import compile, load
from .pytorch import autograd

__all__ = ["CompileError", "CompileWarning", "autograd", "compile", "load"]
