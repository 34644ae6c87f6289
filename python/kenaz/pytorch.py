"""An entry point and its `vjp` as a differentiable function of PyTorch."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


def leaves_of(value: Any) -> list[Any]:
    """Records are flattened in the order of their names, whatever a dict's own order is."""
    if isinstance(value, Mapping):
        return [leaf for name in sorted(value) for leaf in leaves_of(value[name])]
    if isinstance(value, tuple):
        return [leaf for part in value for leaf in leaves_of(part)]
    return [value]


def shaped_like(model: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(model, Mapping):
        return {name: shaped_like(model[name], leaves) for name in sorted(model)}
    if isinstance(model, tuple):
        return tuple(shaped_like(part, leaves) for part in model)
    return next(leaves)


def outline(value: Any) -> Any:
    """Its tuples and dicts, without the arrays, which would be kept alive."""
    return shaped_like(value, iter([None] * len(leaves_of(value))))


def autograd(function: Callable[..., Any], vjp: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps two entry points in a torch.autograd.Function, and gives a function of tensors.

    `vjp` takes the arguments of `function` and then the adjoint of its result. It gives the adjoint
    of the first argument, or a tuple with those of the first several:

        entry f w x = ...
        entry f_vjp w x y' = vjp (\\(w, x) -> f w x) (w, x) y'
    """
    import numpy as np
    import torch

    def to_tensor(leaf: Any, device: Any) -> Any:
        if not hasattr(leaf, "__array__"):
            return leaf
        if not isinstance(leaf, np.ndarray | np.generic):
            return torch.from_dlpack(leaf)
        return torch.from_numpy(np.require(leaf, requirements="W")).to(device)

    def call(entry: Callable[..., Any], ctx: Any, model: Any, leaves: list[Any]) -> Any:
        plain = (leaf.detach().resolve_neg() if torch.is_tensor(leaf) else leaf for leaf in leaves)
        result = entry(*shaped_like(model, plain))
        return outline(result), [to_tensor(leaf, ctx.device) for leaf in leaves_of(result)]

    class Futhark(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(ctx: Any, outlines: list[Any], *leaves: Any) -> tuple[Any, ...]:
            tensors = [leaf for leaf in leaves if torch.is_tensor(leaf)]
            ctx.save_for_backward(*tensors)
            ctx.others = {i: leaf for i, leaf in enumerate(leaves) if not torch.is_tensor(leaf)}
            ctx.device = tensors[0].device if tensors else "cpu"
            ctx.outlines = outlines
            model, results = call(function, ctx, outlines[0], list(leaves))
            outlines.append(model)
            return tuple(results)

        @staticmethod
        @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
        def backward(ctx: Any, *adjoints: Any) -> tuple[Any, ...]:
            wanted = ctx.needs_input_grad[1:]
            saved = iter(ctx.saved_tensors)
            leaves = [ctx.others[i] if i in ctx.others else next(saved) for i in range(len(wanted))]
            arguments, result = ctx.outlines
            _, given = call(vjp, ctx, (*arguments, result), [*leaves, *adjoints])
            if any(wanted[len(given) :]):
                raise RuntimeError("an argument requires a gradient that the vjp does not give")
            return None, *(given[i] if is_wanted else None for i, is_wanted in enumerate(wanted))

    def differentiable(*arguments: Any) -> Any:
        outlines = [outline(arguments)]
        results = Futhark.apply(outlines, *leaves_of(arguments))
        return shaped_like(outlines[1], iter(results))

    return differentiable
