"""The memory that a kernel works on. Where it lives is chosen apart from how it is used.

Storage gets its length last, from the subscripts that it was given, so no access is out of bounds.
"""
from dataclasses import dataclass, field
from enum import Enum, auto

from nest_builder import Index
from programs.elements import MOST_N, Element


class Home(Enum):
    GLOBAL = auto()
    STATIC = auto()
    LOCAL = auto()
    ALLOCATED = auto()
    MEMBER = auto()
    # These are pointers, which `main` aims before each call.
    PARAMETER = auto()
    GLOBAL_POINTER = auto()
    MEMBER_POINTER = auto()

    @property
    def is_aimed(self) -> bool:
        return self in (Home.PARAMETER, Home.GLOBAL_POINTER, Home.MEMBER_POINTER)

    @property
    def is_in_kernel(self) -> bool:
        return self in (Home.STATIC, Home.LOCAL, Home.ALLOCATED)


@dataclass(eq=False)
class Storage:
    """`length` items of `type`, or just one if that is None. Each is made of `element`s, with no padding."""
    name: str
    type: str
    element: Element
    home: Home
    length: int | None
    is_observed: bool
    is_restrict: bool = False

    @property
    def is_pointer(self) -> bool:
        return self.home.is_aimed or self.home == Home.ALLOCATED

    @property
    def size(self) -> str:
        return f"{self.length or 1} * sizeof({self.type})"

    def declaration(self) -> str:
        if self.is_pointer:
            return f"{self.type} *{'restrict ' * self.is_restrict}{self.name}"
        return f"{self.type} {self.name}" + (f"[{self.length}]" if self.length else "")

    def address(self, owner: str = "") -> str:
        return f"{'' if self.is_pointer or self.length else '&'}{owner}{self.name}"

    def fill(self, owner: str = "") -> str:
        return f"fill_{self.element.name}({self.address(owner)}, {self.size});"

    def keep(self, owner: str = "") -> str:
        return f"keep_{self.element.name}({self.address(owner)}, {self.size});"


@dataclass
class Scalar:
    text: str
    element: Element

    def __str__(self) -> str:
        return self.text

    def load(self) -> str:
        return self.element.to_unsigned(self.text)


@dataclass
class Array:
    """A way to subscript whichever of `stores` the expression `base` leads to."""
    base: str
    element: Element
    stores: list[Storage] = field(default_factory=list)
    form: str = "{base}[{index}]"

    def reserve(self, length: int) -> str:
        """Returns a pointer to at least so many items."""
        for store in self.stores:
            store.length = max(store.length or 1, length)
        return self.base

    def at(self, index: Index) -> Scalar:
        assert index.low >= 0
        return Scalar(self.form.format(base=self.reserve(index.top.at(MOST_N)), index=index), self.element)
