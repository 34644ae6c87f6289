"""An entry point and its `vjp` as a differentiable function of PyTorch.

PyTorch follows only a flat list of tensors. The entry points' own types say how their records and
tuples come apart, so an argument and its adjoint line up whatever form each has.
"""

from collections.abc import Callable, Sequence
from typing import Any


def parts_of(entry: Any, arguments: Sequence[Any]) -> list[Any]:
    pairs = zip(entry._params, entry.__signature__.bind(*arguments).args, strict=True)
    return [part for param, argument in pairs for part in param.parts(argument)]


def leaf_types(*places: Any) -> list[str]:
    return [leaf.type_name for place in places for leaf in place.leaves]


def autograd(function: Any, vjp: Any) -> Callable[..., Any]:
    """Wraps two entry points in a torch.autograd.Function, and gives a function of tensors.

    `vjp` takes the arguments of `function` and then the adjoint of its result. It gives the adjoint
    of the first argument, or a tuple with those of the first several:

        entry f w x = ...
        entry f_vjp w x y' = vjp (\\(w, x) -> f w x) (w, x) y'
    """
    import numpy as np
    import torch

    taken, given = leaf_types(*function._params), leaf_types(vjp._result)
    if (
        leaf_types(*vjp._params) != taken + leaf_types(function._result)
        or given != taken[: len(given)]
    ):
        raise TypeError(f"{vjp!r} does not give the adjoints of {function!r}")

    def to_tensor(part: Any, device: Any) -> Any:
        if not hasattr(part, "__array__"):
            return part
        if not isinstance(part, np.ndarray | np.generic):
            return torch.from_dlpack(part)
        return torch.from_numpy(np.require(part, requirements="W")).to(device)

    def call(entry: Any, parts: Sequence[Any], device: Any) -> list[Any]:
        plain = (part.detach() if torch.is_tensor(part) else part for part in parts)
        result = entry(*(param.join(plain) for param in entry._params))
        return [to_tensor(part, device) for part in entry._result.parts(result)]

    class Futhark(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(ctx: Any, *parts: Any) -> tuple[Any, ...]:
            tensors = [part for part in parts if torch.is_tensor(part)]
            ctx.save_for_backward(*tensors)
            ctx.others = {i: part for i, part in enumerate(parts) if not torch.is_tensor(part)}
            ctx.device = tensors[0].device if tensors else "cpu"
            return tuple(call(function, parts, ctx.device))

        @staticmethod
        @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
        def backward(ctx: Any, *adjoints: Any) -> tuple[Any, ...]:
            wanted = ctx.needs_input_grad
            saved = iter(ctx.saved_tensors)
            parts = [ctx.others[i] if i in ctx.others else next(saved) for i in range(len(wanted))]
            slopes = call(vjp, [*parts, *adjoints], ctx.device)
            if any(wanted[len(slopes) :]):
                raise RuntimeError("an argument requires a gradient that the vjp does not give")
            return tuple(slopes[i] if is_wanted else None for i, is_wanted in enumerate(wanted))

    def differentiable(*arguments: Any) -> Any:
        return function._result.join(iter(Futhark.apply(*parts_of(function, arguments))))

    return differentiable
