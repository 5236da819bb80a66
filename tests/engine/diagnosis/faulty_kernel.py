"""A slow, plain kernel that can have any of the faults. It shares no code with the engine's."""

from functools import cache, cached_property
from itertools import product
from math import ceil, floor, prod

import numpy as np

LOWEST = float(np.finfo(np.float32).min)
STRAY, GAP, STALE, LANES = 37, 3, 2, 4


def same(size, span, stride, extra, transposed, lower):
    total = span + extra - stride if transposed else (-(-size // stride) - 1) * stride + span - size
    total = max(total, 0)
    return (total - total // 2, total // 2) if lower else (total // 2, total - total // 2)


def reflected(at, size):
    period = max(2 * (size - 1), 1)
    return min(at % period, -at % period)


class Kernel:
    def __init__(self, case, faults=()):
        self.case, self.faults, self.transposed = case, faults, case.transposed
        self.rank = len(case.input_size)
        self.zero = case.input.zero_point if case.input.quantized else 0
        self.spans = self.spans_at(case.dilation)
        self.x = self.read_input()
        self.intended = self.pads = self.resolved(case.padding, case.dilation)
        self.size = self.sized()
        for fault in faults:
            self.repad(fault)
        self.along, self.input_size = cache(self.along), case.input_size

    def spans_at(self, dilation):
        return [(k - 1) * d + 1 for k, d in zip(self.case.kernel_size, dilation, strict=True)]

    def resolved(self, padding, dilation):
        if not isinstance(padding, str):
            return padding
        case = self.case
        axes = zip(
            case.input_size, self.spans_at(dilation), case.stride, case.output_padding, strict=True
        )
        pairs = [same(*axis, self.transposed, padding == "same_lower") for axis in axes]
        before, after = zip(*pairs, strict=True)
        return (0, 0) * self.rank if padding == "valid" else before + after

    def read_input(self):
        x = self.case.channels_last_input.astype(float)
        n, *size, c = x.shape
        if "layout_misread" in self.faults:
            flat, last = self.case.input.array.astype(float).ravel(), self.case.layout[-1] == "C"
            x = np.moveaxis(flat.reshape(n, c, *size), 1, -1) if last else flat.reshape(x.shape)
        if "row_pitch_ignored" in self.faults and c == 1:
            memory = np.pad(x.reshape(n, -1), ((0, 0), (0, prod(size[:-1]) * GAP)))
            x = memory.reshape(n, *size[:-1], size[-1] + GAP, 1)[..., : size[-1], :]
        return x

    def repad(self, fault):
        case, pads, rank = self.case, self.pads, self.rank
        before, after = pads[:rank], pads[rank:]
        names = [
            name
            for name in ("same_upper", "same_lower")
            if case.padding in (name, self.resolved(name, case.dilation))
        ]

        def picked(*orders):
            return tuple(pads[place] for place in orders[rank - 1])

        edits = {
            "pad_axes_swapped": picked((0, 1), (1, 0, 3, 2), (0, 2, 1, 3, 5, 4)),
            "pad_order_interleaved": picked((0, 1), (0, 2, 1, 3), (0, 2, 4, 1, 3, 5)),
            "pad_order_last_axis_first": picked((0, 1), (2, 0, 3, 1), (4, 2, 0, 5, 3, 1)),
            "end_pad_copies_begin": before + before,
        }
        if before == after:
            edits["symmetric_as_same"] = self.resolved("same_upper", case.dilation)
        if names:
            edits["same_as_symmetric"] = tuple((span - 1) // 2 for span in self.spans) * 2
            edits["same_side_swapped"] = after + before
            edits["same_ignores_dilation"] = self.resolved(names[0], (1,) * rank)
            edits["same_dilation_axes_swapped"] = self.resolved(names[0], case.dilation[::-1])
        self.pads = edits.get(fault, pads)
        keeps_size = self.transposed and fault in ("same_as_symmetric", "pad_axes_swapped")
        if fault in edits and not keeps_size and not getattr(self, "kept", False):
            self.size = self.sized()
        self.kept = getattr(self, "kept", False) or (keeps_size and self.pads != pads)

    def sized(self):
        case, sizes = self.case, []
        if case.output_size:
            return list(case.output_size)
        up = case.ceil_mode != ("ceil_mode_flipped" in self.faults)
        for axis, (n, s, e) in enumerate(
            zip(case.input_size, case.stride, self.spans, strict=True)
        ):
            before, after = self.pads[axis :: self.rank]
            size = (n + before + after - e + (s - 1) * up) // s + 1
            if up and (size - 1) * s >= n + before and "ceil_extra_window" not in self.faults:
                size -= 1
            full = (n - 1) * s + e + case.output_padding[axis]
            sizes.append(max(full - before - after if self.transposed else size, 0))
        return sizes

    def along(self, axis, output, tap):
        """The coordinate of a tap, and whether it is a pixel, padding, overhang or nothing."""
        case, faults = self.case, self.faults
        n, s, (before, after) = (
            case.input_size[axis],
            case.stride[axis],
            self.pads[axis :: self.rank],
        )
        d = 1 if "dilation_ignored" in faults else case.dilation[axis]
        if self.transposed:
            shift = -before * s if "transpose_pads_input" in faults else before
            at, hole = divmod(output + shift - tap * d, s)
            return at, "nothing" if hole else "pixel" if 0 <= at < n else "padding"
        start = output * s - before
        at = start + tap * d
        if "dilated_start_clamped" in faults and case.op == "max_pool" and d > 1:
            moved = max(start, 0) + tap * d
            if moved < min(start + (case.kernel_size[axis] - 1) * d + 1, n):
                return moved, "pixel"
            return at, "padding" if at < n + after else "overhang"
        return at, "pixel" if 0 <= at < n else "padding" if at < n + after else "overhang"

    def adaptive_window(self, axis, output):
        n, m = self.case.input_size[axis], self.size[axis]
        if "adaptive_fixed_window" in self.faults:
            return range(output * (n // m), output * (n // m) + n - (m - 1) * (n // m))
        rounded = floor if "adaptive_end_floored" in self.faults else ceil
        return range(floor(output * n / m), rounded((output + 1) * n / m))

    def window(self, image, output):
        """What each tap reads, by its place in the kernel."""
        if self.case.output_size:
            pixels = product(*(self.adaptive_window(*one) for one in enumerate(output)))
            return {at: image[at] for at in pixels}
        places = product(*map(range, self.case.kernel_size))
        return {place: self.tap(image, output, place) for place in places}

    def tap(self, image, output, place):
        """The values that a tap reads, or the name of what lies there."""
        case, faults, size = self.case, self.faults, self.input_size
        at, kinds = zip(*map(self.along, range(self.rank), output, place), strict=True)
        kind = min(kinds)  # nothing, overhang, padding and pixel are in alphabetical order
        if self.transposed:
            return image[at] if kind == "pixel" else kind
        if "bounds_use_output_size" in faults and any(np.greater_equal(at, self.size)):
            return kind if kind == "overhang" else "padding"
        if kind == "pixel":
            return image[at]
        if "row_wraparound" in faults:
            flat = sum(one * prod(size[axis + 1 :]) for axis, one in enumerate(at))
            if 0 <= flat < prod(size):
                return image.reshape(prod(size), -1)[flat]
        clamps = "old_dilated_max_clamp" in faults and case.op == "max_pool"
        if ("pad_replicated" in faults and kind == "padding") or (
            clamps and max(case.dilation) > 1
        ):
            return image[tuple(np.clip(at, 0, np.subtract(size, 1)))]
        reflects = case.pad_mode == "reflect" and not {"pad_mode_ignored", "row_wraparound"} & {
            *faults
        }
        if reflects and kind == "padding":
            return image[tuple(map(reflected, at, size))]
        return kind

    def fill(self):
        if "pad_stray_constant" in self.faults:
            return STRAY
        if "pad_raw_zero" in self.faults and self.zero:
            return 0
        return self.zero if "max_pad_zero" in self.faults and self.case.op == "max_pool" else None

    def cell(self, image, output):
        case, faults = self.case, self.faults
        window = self.window(image, output)
        places, taps = window.keys(), window.values()
        kinds = [tap if isinstance(tap, str) else "pixel" for tap in taps]
        padding = None if self.fill() is None else np.full(case.channels, self.fill())
        reads = {
            place: tap if kind == "pixel" else padding
            for place, tap, kind in zip(places, taps, kinds, strict=True)
            if kind == "pixel" or (kind == "padding" and padding is not None)
        }
        if case.weights:
            appended = any(np.add(output, case.output_padding) >= self.size)
            return self.convolved(
                {} if appended and "output_padding_zero_filled" in faults else reads
            )
        values = np.array(list(reads.values()), float).reshape(-1, case.channels)
        if case.op == "max_pool":
            return values.max(0, initial=self.zero if "max_init_zero" in faults else -np.inf)
        counted = case.count_padding or "divisor_counts_padding" in faults
        counted = counted and "divisor_skips_padding" not in faults
        divisor = kinds.count("pixel") + counted * kinds.count("padding")
        divisor += ("divisor_counts_overhang" in faults) * kinds.count("overhang")
        return self.averaged(values, np.float64(divisor))

    @cached_property
    def weights(self):
        weights = self.case.weights.array.astype(float) - self.case.weights.zero_point
        if "kernel_flipped" in self.faults:
            return weights[:, *[slice(None, None, -1)] * self.rank]
        return weights

    def convolved(self, reads):
        case, tensor, weights = self.case, self.case.weights, self.weights
        total = np.zeros(len(weights)) + (case.bias.array if case.bias else 0)
        if reads:
            by_group = np.reshape([*reads.values()], (len(reads), case.groups, -1)) - self.zero
            values = by_group.repeat(len(weights) // case.groups, 1)
            total += np.einsum("toi,oti->o", values, weights[:, *zip(*reads, strict=True)])
        if not case.input.quantized:
            return total
        scale, zero_point = case.output_quantization
        return np.rint(total * case.input.scale * np.array(tensor.scale) / scale) + zero_point

    def averaged(self, values, divisor):
        mean = (values - self.zero).sum(0) / divisor
        if not self.case.input.quantized:
            return mean
        if "avg_divides_each_tap" in self.faults:
            unread = (
                (divisor - len(values)) * np.trunc(self.zero / divisor) * (divisor > len(values))
            )
            return np.trunc(values / divisor).sum(0) + unread
        stored = ((values - self.zero).sum(0) + self.zero * divisor) / divisor
        if "avg_truncates" in self.faults:
            return np.trunc(stored)
        if "avg_ties_away" in self.faults:
            return np.trunc(stored + np.copysign(0.5, stored))
        return np.rint(mean) + self.zero

    @np.errstate(all="ignore")
    def cells(self):
        """As they are computed, before they are stored: channels last, in float64."""
        written = *self.size[:-1], self.size[-1] + STALE * ("stale_indirection" in self.faults)
        outputs = list(product(*map(range, written)))[: prod(self.size)]
        cells = [[self.cell(image, output) for output in outputs] for image in self.x]
        return np.reshape(cells, (len(self.x), *self.size, self.case.output_channels))

    def output(self):
        """None where a window holds no pixel and kernels have no common answer."""
        case, cells = self.case, self.cells()
        if not cells.size or not (np.isfinite(cells).all() or "ceil_extra_window" in self.faults):
            return None
        if case.input.quantized:
            if np.isnan(cells).any():
                return None
            cells = cells.clip(np.iinfo(case.input.dtype).min, np.iinfo(case.input.dtype).max)
        cells = np.where(cells == -np.inf, LOWEST, cells)
        if "channel_tail_dropped" in self.faults and cells.shape[-1] > LANES:
            cells[..., cells.shape[-1] // LANES * LANES :] = 0
        ordered = cells if case.layout[-1] == "C" else np.moveaxis(cells, -1, 1)
        return ordered.astype(case.input.dtype)
