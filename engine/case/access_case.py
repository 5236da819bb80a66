"""An `access_window` case: an execution window, and how a kernel accesses each tensor in it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from . import limits
from .schema import CaseFile, Count, Keyword, Offset, Pair, Positive, Schema, Sides, spelled_out
from .tensor import Tensor

Dimension = Annotated[tuple[Offset, Offset, Offset], spelled_out("start", "end", "step")]
AccessScale = Annotated[float, Field(ge=-1024, le=1024)]


class Window(Schema):
    x: Dimension
    y: Dimension = (0, 1, 1)


class TensorInfo(Schema):
    size: Pair[Positive]
    padding: Sides = (0, 0, 0, 0)
    resizable: bool = True

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        limits.ELEMENTS.check(self.size[0] * self.size[1], f"{self.size[0]} × {self.size[1]}")
        return self


class Access(Schema):
    kind: Keyword[Literal["rectangle", "horizontal", "vertical"]] = "rectangle"
    tensor: TensorInfo
    x: Offset = 0
    y: Offset = 0
    width: Offset = 1
    height: Offset = 1
    scale_x: AccessScale = 1.0
    scale_y: AccessScale = 1.0

    @model_validator(mode="after")
    def _own_axis_only(self) -> Self:
        unused: dict[str, tuple[Any, ...]] = {
            "horizontal": (self.y, self.height, self.scale_y),
            "vertical": (self.x, self.width, self.scale_x),
        }
        if unused.get(self.kind, (0, 1, 1)) != (0, 1, 1):
            raise ValueError(f"a {self.kind} access carries only its own axis")
        return self


class Region(Schema):
    anchor: Pair[Offset]
    size: Pair[Count]


class AccessCase(CaseFile):
    op: Keyword[Literal["access_window"]]
    runtime: str | None = None  # carried along: these rules are the Compute Library's alone
    window: Window
    accesses: Annotated[tuple[Access, ...], Field(min_length=1, max_length=16)]
    border: Sides = (0, 0, 0, 0)
    border_undefined: bool = False
    input_valid_region: Region | None = None

    # The box filter that runs through the accesses; they do not change the result.
    kernel: Pair[Positive] | None = None
    input: Tensor | None = None

    @model_validator(mode="after")
    def _filter_fits(self) -> Self:
        size = self.accesses[0].tensor.size
        if self.input and self.input.shape != size:
            raise ValueError(f"input must have the first tensor's size, {list(size)}")
        if self.kernel:
            limits.WINDOW_TAPS.check(self.kernel[0] * self.kernel[1], "The kernel")
        return self
