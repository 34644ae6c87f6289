"""Tuples, records, sums and abstract values, to their leaves and back."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from .device import Runtime, download, leaf_code
from .leaves import Blank, Leaf, Place, Plain
from .native import Buffer

# As the compiler describes a value. See backends/python/describe.c.
Description = dict[str, Any]


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if b else 0,
}


class Owner(Protocol):
    """What the values of a module need of it."""

    abstract_types: "dict[str, Abstract]"

    def runtime(self) -> Runtime: ...

    def restore(self, type_name: str, stored: bytes) -> object: ...


def make_place(about: Description, path: str, owner: Owner) -> Place:
    rank = about["rank"]
    if "abstract" in about:
        return Abstract(about, path, owner)
    if about["form"] == "plain":
        return Plain(path, about["element"], rank, owner.runtime)
    if about["form"] == "sum":
        return (SumArray if rank else Sum)(about, path, owner)
    if about["members"] and not about["members"][0]["name"]:  # an array of empty records
        if rank:
            return Plain(path, "unit", rank, owner.runtime)
        about = about | {"form": "tuple", "members": []}
    return Record(about, path, owner)


def peel(about: Description, rank: int) -> Description:
    """Without so many outer dimensions."""
    names = {
        key: about[key].removeprefix("[]" * rank) for key in ("type", "abstract") if key in about
    }
    members = [peel(member, rank) for member in about["members"]]
    return about | names | {"rank": about["rank"] - rank, "members": members}


def plain_leaves(about: Description, path: str, owner: Owner) -> list[Plain]:
    """All of a value's leaves, whatever hides or encloses them."""
    if about["form"] != "plain":
        return [leaf for each in about["members"] for leaf in plain_leaves(each, path, owner)]
    is_erased = about["element"] == "unit" and about["rank"] == 0
    return [] if is_erased else [Plain(path, about["element"], about["rank"], owner.runtime)]


def on_host(leaf: Leaf, place: Plain) -> Leaf:
    return download(leaf, place.dtype) if is_buffer(leaf) else leaf


def is_buffer(leaf: Leaf) -> bool:
    """It may be of another module, and so of another type."""
    return hasattr(leaf, "read_into")


# ---- Records ----


class Record(Place):
    """A dict, or a tuple. An array of them is the same of arrays, or else a list of elements."""

    def __init__(self, about: Description, path: str, owner: Owner) -> None:
        super().__init__(path, about["type"])
        self.rank = about["rank"]
        self.is_tuple = about["form"] == "tuple"
        self.names = [member["name"] for member in about["members"]]
        self.fields = [
            make_place(member, f"{path}.{member['name']}", owner) for member in about["members"]
        ]
        self.leaves = [leaf for field in self.fields for leaf in field.leaves]

    def flatten(self, value: Any, leaves: list[Leaf]) -> None:
        for field, part in zip(self.fields, self.split(value, self.rank), strict=True):
            field.flatten(part, leaves)

    def split(self, value: Any, rank: int) -> Any:
        if rank > 0 and isinstance(value, list):
            rows = [self.split(element, rank - 1) for element in value]
            return [[row[i] for row in rows] for i in range(len(self.fields))]
        if isinstance(value, np.ndarray | np.void) and value.dtype.names:
            columns = {name: value[name] for name in value.dtype.names}
            value = tuple(columns.values()) if self.is_tuple else columns
        return self.split_tuple(value) if self.is_tuple else self.split_record(value)

    def split_tuple(self, value: object) -> Any:
        if not isinstance(value, tuple | list):
            raise self.wrong_type(value, "a tuple")
        if len(value) != len(self.fields):
            raise self.fault(f"it was given {len(value)} values, and not {len(self.fields)}")
        return value

    def split_record(self, value: Any) -> list[object]:
        if hasattr(value, "_asdict"):
            value = value._asdict()
        elif hasattr(value, "__dataclass_fields__"):
            value = {name: getattr(value, name) for name in value.__dataclass_fields__}
        if not isinstance(value, Mapping):
            raise self.wrong_type(value, "a dict")
        if len(value) != len(self.names) or not all(name in value for name in self.names):
            raise self.fault(f"it was given the fields {list(value)}, and not {self.names}")
        return [value[name] for name in self.names]

    def build(self, leaves: Iterator[Leaf]) -> object:
        return self.assemble([field.build(leaves) for field in self.fields])

    def assemble(self, members: list[object]) -> object:
        return tuple(members) if self.is_tuple else dict(zip(self.names, members, strict=True))

    def parts(self, value: Any) -> list[Any]:
        members = zip(self.fields, self.split(value, self.rank), strict=True)
        return [part for field, member in members for part in field.parts(member)]

    def join(self, parts: Iterator[Any]) -> object:
        return self.assemble([field.join(parts) for field in self.fields])


# ---- Sums ----


def fill_blanks(leaves: list[Leaf], places: list[Plain], sizes: list[list[str]]) -> None:
    """Gives them the sizes that the other arguments imply. `sizes` is as in an IR's Entry."""
    known: dict[str, int] = {}
    for leaf, place, labels in zip(leaves, places, sizes, strict=True):
        if isinstance(leaf, Blank):
            known.update(zip(labels, leaf.outer_shape, strict=False))
        elif place.rank:
            known.update(zip(labels, leaf.shape, strict=True))
        elif labels:
            known[labels[0]] = int(leaf)
    for i, leaf in enumerate(leaves):
        if isinstance(leaf, Blank):
            rest = sizes[i][len(leaf.outer_shape) :]
            inner = [max(known.get(label) or evaluate(label, known), 0) for label in rest]
            leaves[i] = np.zeros([*leaf.outer_shape, *inner], places[i].dtype)


def evaluate(label: str, known: dict[str, int]) -> int:
    """A name that nothing decides is 0."""
    stack: list[int] = []
    for word in label.split():
        if word in OPERATORS:
            right = stack.pop()
            stack.append(OPERATORS[word](stack.pop(), right))
        else:
            stack.append(known.get(word, 0) if word.startswith("n") else int(word))
    return stack[0]


class Sum(Place):
    """A tuple of the constructor's name and its payload. A name alone will do for none."""

    def __init__(self, about: Description, path: str, owner: Owner) -> None:
        super().__init__(path, about["type"])
        tag, *constructors = about["members"]
        self.names = [constructor["name"] for constructor in constructors]
        self.payloads = [
            Record(each | {"form": "tuple"}, f"{path}#{each['name']}", owner)
            for each in constructors
        ]
        self.tag = Plain(path, tag["element"], 0, owner.runtime)
        self.leaves = [self.tag] + [leaf for payload in self.payloads for leaf in payload.leaves]

    def flatten(self, value: Any, leaves: list[Leaf]) -> None:
        parts = (value,) if isinstance(value, str) else value
        if not (isinstance(parts, tuple) and parts and isinstance(parts[0], str)):
            raise self.wrong_type(value, "a tuple that begins with a constructor's name")
        if parts[0] not in self.names:
            raise self.fault(f"{parts[0]!r} is none of {self.names}", ValueError)
        chosen = self.payloads[self.names.index(parts[0])]
        if len(parts) - 1 != len(chosen.fields):
            raise self.fault(
                f"#{parts[0]} takes {len(chosen.fields)}, and not {len(parts) - 1} values"
            )
        leaves.append(self.tag.dtype.type(self.names.index(parts[0])))
        for payload in self.payloads:
            if payload is chosen:
                payload.flatten(parts[1:], leaves)
            else:
                leaves += [Blank() if each.rank else each.dtype.type(0) for each in payload.leaves]

    def build(self, leaves: Iterator[Leaf]) -> object:
        tag = min(int(next(leaves)), len(self.names) - 1)
        shares = [[next(leaves) for _ in payload.leaves] for payload in self.payloads]
        share = iter(shares[tag])
        return (self.names[tag], *(field.build(share) for field in self.payloads[tag].fields))


class SumArray(Place):
    """Nested lists of sums."""

    def __init__(self, about: Description, path: str, owner: Owner) -> None:
        super().__init__(path, about["type"])
        self.rank = about["rank"]
        self.element = Sum(peel(about, self.rank), f"{path}[]", owner)
        self.leaves = plain_leaves(about, path, owner)

    def flatten(self, value: Any, leaves: list[Leaf]) -> None:
        shape: tuple[int, ...] = ()
        elements = [value]
        for _ in range(self.rank):
            for row in elements:
                if not isinstance(row, list):
                    raise self.wrong_type(row, "a list")
            if len(set(map(len, elements))) > 1:
                raise self.fault("its rows have different lengths", ValueError)
            shape += (len(elements[0]) if elements else 0,)
            elements = [element for row in elements for element in row]
        flat: list[Leaf] = []
        for element in elements:
            self.element.flatten(element, flat)
        count = len(self.element.leaves)
        columns = (flat[i::count] for i in range(count))
        for place in self.leaves:
            if self.is_erased_in_element(place):
                leaves.append(np.empty(shape, place.dtype))
            else:
                leaves.append(self.stack(next(columns), shape, place))

    def is_erased_in_element(self, place: Plain) -> bool:
        return place.dtype.kind == "V" and place.rank == self.rank

    def stack(self, rows: list[Leaf], shape: tuple[int, ...], place: Plain) -> Leaf:
        live = {i: on_host(row, place) for i, row in enumerate(rows) if not isinstance(row, Blank)}
        shapes = [row.outer_shape if isinstance(row, Blank) else row.shape for row in rows]
        inner = max(shapes, key=len, default=())
        if any(each != inner[: len(each)] for each in shapes):
            raise self.fault("the arrays in its elements have different shapes", ValueError)
        if not live:
            return Blank(shape + inner)
        stacked = np.zeros((len(rows), *inner), place.dtype)
        for i, row in live.items():
            stacked[i] = row
        return stacked.reshape(shape + inner)

    def build(self, leaves: Iterator[Leaf]) -> object:
        arrays = [(place, np.asarray(next(leaves))) for place in self.leaves]
        columns = [array for place, array in arrays if not self.is_erased_in_element(place)]
        return self.nest(columns, self.rank)

    def nest(self, columns: list[Leaf], rank: int) -> object:
        if rank == 0:
            return self.element.build(iter(columns))
        return [self.nest(list(rows), rank - 1) for rows in zip(*columns, strict=True)]


# ---- Abstract values ----


class Handle:
    """A value of a type that a module of the program hides. Entry points make and take it."""

    def __init__(self, place: "Abstract", leaves: list[Leaf]) -> None:
        self._place = place
        self._leaves = leaves
        self.type_name = place.type_name

    def __repr__(self) -> str:
        return f"<handle of type {self.type_name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._place.owner.restore, (self.type_name, self.store())

    def store(self) -> bytes:
        """Bytes that every back end and every later release can restore."""
        leaves: list[Leaf] = []
        self._place.flatten(self, leaves)
        return self._place.owner.runtime().context().store(self._place.codes, leaves)


class Abstract(Place):
    def __init__(self, about: Description, path: str, owner: Owner) -> None:
        super().__init__(path, about["abstract"])
        self.owner = owner
        self.leaves = plain_leaves(about, path, owner)
        self.codes = b"".join(leaf_code(leaf.dtype, leaf.rank) for leaf in self.leaves)
        for leaf in self.leaves:
            leaf.is_hidden = True
        owner.abstract_types[self.type_name] = self

    def flatten(self, value: Any, leaves: list[Leaf]) -> None:
        """A handle from another module, such as an earlier build, is copied."""
        if not hasattr(value, "_leaves"):
            raise self.wrong_type(value, "a handle from an entry point")
        if value.type_name != self.type_name or value._place.codes != self.codes:
            raise self.fault(f"it was given a handle of another type, {value.type_name}")
        contexts = self.owner.runtime().contexts
        for leaf, place in zip(value._leaves, self.leaves, strict=True):
            if is_buffer(leaf) and leaf.is_spent:
                raise self.fault("an earlier call has consumed the handle in place", ValueError)
            is_ours = type(leaf) is Buffer and leaf.home in contexts
            leaves.append(leaf if is_ours else on_host(leaf, place))

    def build(self, leaves: Iterator[Leaf]) -> object:
        """In an array of sums the leaves are rows, which no call may overwrite."""
        own = [next(leaves) for _ in self.leaves]
        for i, leaf in enumerate(own):
            if isinstance(leaf, np.ndarray):
                own[i] = leaf.copy()
                own[i].flags.writeable = False
        return Handle(self, own)
