"""A slow, plain kernel that can have any of the faults. It shares no code with the engine's."""

from itertools import product

import numpy as np

LOWEST = float(np.finfo(np.float32).min)
STRAY, GAP, STALE, LANES = 37, 3, 2, 4


def same(size, span, stride, extra, transposed, lower):
    total = span + extra - stride if transposed else (-(-size // stride) - 1) * stride + span - size
    total = max(total, 0)
    return (total - total // 2, total // 2) if lower else (total // 2, total - total // 2)


class Kernel:
    def __init__(self, case, faults=()):
        self.case, self.faults, self.transposed = case, faults, case.transposed
        self.zero = case.input.zero_point if case.input.quantized else 0
        self.spans = self.spans_at(case.dilation)
        self.x = self.read_input()
        self.intended = self.pads = self.resolved(case.padding, case.dilation)
        self.size = self.sized()
        for fault in faults:
            self.repad(fault)

    def spans_at(self, dilation):
        return [(k - 1) * d + 1 for k, d in zip(self.case.kernel_size, dilation, strict=True)]

    def resolved(self, padding, dilation):
        if not isinstance(padding, str):
            return padding
        case = self.case
        axes = zip(
            case.input_size, self.spans_at(dilation), case.stride, case.output_padding, strict=True
        )
        (t, b), (left, r) = (same(*a, self.transposed, padding == "same_lower") for a in axes)
        return (0, 0, 0, 0) if padding == "valid" else (t, left, b, r)

    def read_input(self):
        n, h, w, c = self.case.channels_last_input.shape
        x = self.case.channels_last_input.astype(float)
        if "layout_misread" in self.faults:
            flat, nhwc = self.case.input.array.astype(float).ravel(), self.case.layout == "NHWC"
            x = flat.reshape(n, c, h, w).transpose(0, 2, 3, 1) if nhwc else flat.reshape(x.shape)
        if "row_pitch_ignored" in self.faults and c == 1:
            memory = np.pad(x.reshape(n, -1), ((0, 0), (0, h * GAP)))
            x = memory.reshape(n, h, w + GAP, 1)[:, :, :w]
        return x

    def repad(self, fault):
        case, (t, left, b, r) = self.case, self.pads
        names = [
            name
            for name in ("same_upper", "same_lower")
            if case.padding in (name, self.resolved(name, case.dilation))
        ]
        edits = {
            "pad_axes_swapped": (left, t, r, b),
            "pad_order_interleaved": (t, b, left, r),
            "pad_order_last_axis_first": (b, t, r, left),
            "end_pad_copies_begin": (t, left, t, left),
        }
        if (t, left) == (b, r):
            edits["symmetric_as_same"] = self.resolved("same_upper", case.dilation)
        if names:
            edits["same_as_symmetric"] = tuple((span - 1) // 2 for span in self.spans) * 2
            edits["same_side_swapped"] = (b, r, t, left)
            edits["same_ignores_dilation"] = self.resolved(names[0], (1, 1))
            edits["same_dilation_axes_swapped"] = self.resolved(names[0], case.dilation[::-1])
        self.pads = edits.get(fault, self.pads)
        keeps_size = self.transposed and fault in ("same_as_symmetric", "pad_axes_swapped")
        if fault in edits and not keeps_size and not getattr(self, "kept", False):
            self.size = self.sized()
        self.kept = getattr(self, "kept", False) or (keeps_size and self.pads != (t, left, b, r))

    def sized(self):
        case, sizes = self.case, []
        ceil = case.ceil_mode != ("ceil_mode_flipped" in self.faults)
        for axis, (n, s, e) in enumerate(
            zip(case.input_size, case.stride, self.spans, strict=True)
        ):
            before, after = self.pads[axis::2]
            size = (n + before + after - e + (s - 1) * ceil) // s + 1
            if ceil and (size - 1) * s >= n + before and "ceil_extra_window" not in self.faults:
                size -= 1
            full = (n - 1) * s + e + case.output_padding[axis]
            sizes.append(max(full - before - after if self.transposed else size, 0))
        return sizes

    def along(self, axis, output, tap):
        """The coordinate of a tap, and whether it is a pixel, padding, overhang or nothing."""
        case, faults = self.case, self.faults
        n, s, (before, after) = case.input_size[axis], case.stride[axis], self.pads[axis::2]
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

    def tap(self, image, row, column, ky, kx):
        """The values that a tap reads, or the name of what lies there."""
        case, faults, (h, w) = self.case, self.faults, self.case.input_size
        (y, kind_y), (x, kind_x) = self.along(0, row, ky), self.along(1, column, kx)
        kind = min(kind_y, kind_x, key=["nothing", "overhang", "padding", "pixel"].index)
        if self.transposed:
            return image[y, x] if kind == "pixel" else kind
        if "bounds_use_output_size" in faults and (y >= self.size[0] or x >= self.size[1]):
            return kind if kind == "overhang" else "padding"
        if kind == "pixel":
            return image[y, x]
        if "row_wraparound" in faults and 0 <= y * w + x < h * w:
            return image[divmod(y * w + x, w)]
        clamps = "old_dilated_max_clamp" in faults and case.op == "max_pool"
        if ("pad_replicated" in faults and kind == "padding") or (
            clamps and max(case.dilation) > 1
        ):
            return image[np.clip(y, 0, h - 1), np.clip(x, 0, w - 1)]
        reflects = case.pad_mode == "reflect" and not {"pad_mode_ignored", "row_wraparound"} & {
            *faults
        }
        if reflects and kind == "padding":
            return np.pad(image, ((9, 9), (9, 9), (0, 0)), "reflect")[y + 9, x + 9]
        return kind

    def fill(self):
        if "pad_stray_constant" in self.faults:
            return STRAY
        if "pad_raw_zero" in self.faults and self.zero:
            return 0
        return self.zero if "max_pad_zero" in self.faults and self.case.op == "max_pool" else None

    def cell(self, image, row, column):
        case, faults = self.case, self.faults
        places = list(product(*map(range, case.kernel_size)))
        taps = [self.tap(image, row, column, *place) for place in places]
        kinds = [tap if isinstance(tap, str) else "pixel" for tap in taps]
        padding = None if self.fill() is None else np.full(case.channels, self.fill())
        reads = {
            place: tap if kind == "pixel" else padding
            for place, tap, kind in zip(places, taps, kinds, strict=True)
            if kind == "pixel" or (kind == "padding" and padding is not None)
        }
        if case.weights:
            extra_y, extra_x = case.output_padding
            appended = row >= self.size[0] - extra_y or column >= self.size[1] - extra_x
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

    def convolved(self, reads):
        case, tensor = self.case, self.case.weights
        weights = tensor.array.astype(float) - tensor.zero_point
        weights = weights[:, ::-1, ::-1] if "kernel_flipped" in self.faults else weights
        total = np.zeros(len(weights)) + (case.bias.array if case.bias else 0)
        for (ky, kx), values in reads.items():
            by_group = (values - self.zero).reshape(case.groups, -1)
            total += (by_group.repeat(len(weights) // case.groups, 0) * weights[:, ky, kx]).sum(1)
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
        """As they are computed, before they are stored: NHWC, in float64."""
        height, width = self.size
        written_width = width + STALE * ("stale_indirection" in self.faults)
        places = [divmod(flat, written_width) for flat in range(height * width)]
        cells = [[self.cell(image, *place) for place in places] for image in self.x]
        return np.reshape(cells, (len(self.x), height, width, self.case.output_channels))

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
        if "channel_tail_dropped" in self.faults and cells.shape[3] > LANES:
            cells[..., cells.shape[3] // LANES * LANES :] = 0
        ordered = cells if case.layout == "NHWC" else cells.transpose(0, 3, 1, 2)
        return ordered.astype(case.input.dtype)
