"""Right kernels, 2-D and channels last, written in the styles that people use.

Their parameters are filled by name, as for any kernel that Padscope calls. Slips are put only into
the statements from the first loop on, and into the sizes that are worked out before it.
"""

import math

from tests.engine.diagnosis.mutants.memory import (
    Memory,
    activation_range,
    bias_of,
    divide,
    filled,
    multipliers,
    new_output,
    requantize,
    zero_points,
)


def conv_direct(input, weights, bias, stride, dilation, padding, groups, output_shape):
    (N, H, W, C), (OC, KH, KW, GI), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (dh, dw), (pt, pl, _, _) = stride, dilation, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    for n in range(N):
        for oy in range(OH):
            for ox in range(OW):
                for oc in range(OC):
                    g = oc // (OC // groups)
                    acc = b[oc]
                    for ky in range(KH):
                        for kx in range(KW):
                            iy = oy * sh + ky * dh - pt
                            ix = ox * sw + kx * dw - pl
                            if iy >= 0 and iy < H and ix >= 0 and ix < W:
                                for ic in range(GI):
                                    value = x[((n * H + iy) * W + ix) * C + g * GI + ic]
                                    acc += value * w[((oc * KH + ky) * KW + kx) * GI + ic]
                    y[((n * OH + oy) * OW + ox) * OC + oc] = acc
    return y.array(output_shape)


def conv_hoisted(input, weights, bias, stride, padding, output_shape):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (pt, pl, _, _) = stride, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    for n in range(N):
        for oy in range(OH):
            top = oy * sh - pt
            ky0 = max(0, -top)
            ky1 = min(KH, H - top)
            for ox in range(OW):
                left = ox * sw - pl
                kx0 = max(0, -left)
                kx1 = min(KW, W - left)
                for oc in range(OC):
                    acc = 0
                    for ky in range(ky0, ky1):
                        for kx in range(kx0, kx1):
                            pixel = n * H * W + (top + ky) * W + left + kx
                            for ic in range(C):
                                acc += x[pixel * C + ic] * w[((oc * KH + ky) * KW + kx) * C + ic]
                    y[((n * OH + oy) * OW + ox) * OC + oc] = acc + b[oc]
    return y.array(output_shape)


def conv_padded(input, weights, bias, stride, dilation, padding, output_shape):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (dh, dw), (pt, pl, pb, pr) = stride, dilation, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    PH = H + pt + pb
    PW = W + pl + pr
    for n in range(N):
        copy = filled(PH * PW * C, 0, input)
        for row in range(H):
            for column in range(W):
                for c in range(C):
                    pixel = (row + pt) * PW + column + pl
                    copy[pixel * C + c] = x[((n * H + row) * W + column) * C + c]
        for oy in range(OH):
            for ox in range(OW):
                for oc in range(OC):
                    acc = b[oc]
                    for ky in range(KH):
                        for kx in range(KW):
                            for ic in range(C):
                                value = copy[
                                    ((oy * sh + ky * dh) * PW + ox * sw + kx * dw) * C + ic
                                ]
                                acc += value * w[((oc * KH + ky) * KW + kx) * C + ic]
                    y[((n * OH + oy) * OW + ox) * OC + oc] = acc
    return y.array(output_shape)


def conv_im2col(input, weights, bias, stride, dilation, padding, output_shape):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (dh, dw), (pt, pl, _, _) = stride, dilation, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    K = KH * KW * C
    for n in range(N):
        matrix = filled(OH * OW * K, 0, input)
        for oy in range(OH):
            for ox in range(OW):
                for ky in range(KH):
                    for kx in range(KW):
                        iy = oy * sh - pt + ky * dh
                        ix = ox * sw - pl + kx * dw
                        if 0 <= iy < H and 0 <= ix < W:
                            for c in range(C):
                                value = x[((n * H + iy) * W + ix) * C + c]
                                matrix[(oy * OW + ox) * K + (ky * KW + kx) * C + c] = value
        for row in range(OH * OW):
            for oc in range(OC):
                acc = b[oc]
                for k in range(K):
                    acc += matrix[row * K + k] * w[oc * K + k]
                y[(n * OH * OW + row) * OC + oc] = acc
    return y.array(output_shape)


def conv_tiled(input, weights, bias, stride, dilation, padding, output_shape):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (dh, dw), (pt, pl, _, _), (TH, TW) = stride, dilation, padding, (2, 4)
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    for n in range(N):
        for ty in range(0, OH, TH):
            for tx in range(0, OW, TW):
                for i in range(min(TH, OH - ty)):
                    for j in range(min(TW, OW - tx)):
                        for oc in range(OC):
                            acc = b[oc]
                            for ky in range(KH):
                                iy = ty * sh + i * sh + ky * dh - pt
                                for kx in range(KW):
                                    ix = tx * sw + j * sw + kx * dw - pl
                                    if iy < 0 or iy >= H or ix < 0 or ix >= W:
                                        continue
                                    for ic in range(C):
                                        value = x[((n * H + iy) * W + ix) * C + ic]
                                        acc += value * w[((oc * KH + ky) * KW + kx) * C + ic]
                            y[((n * OH + ty + i) * OW + tx + j) * OC + oc] = acc
    return y.array(output_shape)


def transpose_scatter(input, weights, bias, stride, dilation, padding, output_shape):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (dh, dw), (pt, pl, _, _) = stride, dilation, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    for pixel in range(N * OH * OW):
        for channel in range(OC):
            y[pixel * OC + channel] = b[channel]
    for n in range(N):
        for iy in range(H):
            for ix in range(W):
                for ky in range(KH):
                    for kx in range(KW):
                        oy = iy * sh + ky * dh - pt
                        ox = ix * sw + kx * dw - pl
                        if 0 <= oy < OH and 0 <= ox < OW:
                            for oc in range(OC):
                                for ic in range(C):
                                    value = x[((n * H + iy) * W + ix) * C + ic]
                                    weight = w[((oc * KH + ky) * KW + kx) * C + ic]
                                    y[((n * OH + oy) * OW + ox) * OC + oc] += value * weight
    return y.array(output_shape)


def max_pool_direct(input, kernel, stride, dilation, padding, output_shape):
    (N, H, W, C), (KH, KW), (_, OH, OW, _) = input.shape, kernel, output_shape
    (sh, sw), (dh, dw), (pt, pl, _, _) = stride, dilation, padding
    x, y = Memory(input), new_output(output_shape, input)
    for n in range(N):
        for oy in range(OH):
            for ox in range(OW):
                for c in range(C):
                    best = -math.inf
                    for ky in range(KH):
                        for kx in range(KW):
                            iy = oy * sh + ky * dh - pt
                            ix = ox * sw + kx * dw - pl
                            if 0 <= iy < H and 0 <= ix < W:
                                best = max(best, x[((n * H + iy) * W + ix) * C + c])
                    y[((n * OH + oy) * OW + ox) * C + c] = best
    return y.array(output_shape)


def avg_pool_hoisted(input, kernel, stride, padding, output_shape):
    (N, H, W, C), (KH, KW), (_, OH, OW, _) = input.shape, kernel, output_shape
    (sh, sw), (pt, pl, _, _) = stride, padding
    x, y = Memory(input), new_output(output_shape, input)
    for n in range(N):
        for oy in range(OH):
            for ox in range(OW):
                y0 = max(oy * sh - pt, 0)
                x0 = max(ox * sw - pl, 0)
                y1 = min(oy * sh - pt + KH, H)
                x1 = min(ox * sw - pl + KW, W)
                for c in range(C):
                    total = 0
                    for iy in range(y0, y1):
                        for ix in range(x0, x1):
                            total += x[((n * H + iy) * W + ix) * C + c]
                    y[((n * OH + oy) * OW + ox) * C + c] = total / ((y1 - y0) * (x1 - x0))
    return y.array(output_shape)


def conv_int8(input, weights, bias, stride, dilation, padding, output_shape, case):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (dh, dw), (pt, pl, _, _) = stride, dilation, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    (zx, zy), (m, shift), (lo, hi) = (
        zero_points(case),
        multipliers(case, OC),
        activation_range(case),
    )
    for n in range(N):
        for oy in range(OH):
            for ox in range(OW):
                for oc in range(OC):
                    acc = 0
                    for ky in range(KH):
                        for kx in range(KW):
                            iy = oy * sh - pt + ky * dh
                            ix = ox * sw - pl + kx * dw
                            if 0 <= iy < H and 0 <= ix < W:
                                for ic in range(C):
                                    value = x[((n * H + iy) * W + ix) * C + ic] - zx
                                    acc += value * w[((oc * KH + ky) * KW + kx) * C + ic]
                    acc = requantize(acc + b[oc], m[oc], shift[oc]) + zy
                    y[((n * OH + oy) * OW + ox) * OC + oc] = min(max(acc, lo), hi)
    return y.array(output_shape)


def depthwise_int8(input, weights, bias, stride, padding, output_shape, case):
    (N, H, W, C), (OC, KH, KW, _), (_, OH, OW, _) = input.shape, weights.shape, output_shape
    (sh, sw), (pt, pl, _, _) = stride, padding
    x, w, b, y = Memory(input), Memory(weights), bias_of(bias, OC), new_output(output_shape, input)
    (zx, zy), (m, shift), (lo, hi) = (
        zero_points(case),
        multipliers(case, OC),
        activation_range(case),
    )
    M = OC // C
    for n in range(N):
        for oy in range(OH):
            for ox in range(OW):
                for c in range(C):
                    for j in range(M):
                        oc = c * M + j
                        acc = b[oc]
                        for ky in range(KH):
                            for kx in range(KW):
                                iy = oy * sh - pt + ky
                                ix = ox * sw - pl + kx
                                value = zx
                                if 0 <= iy < H and 0 <= ix < W:
                                    value = x[((n * H + iy) * W + ix) * C + c]
                                acc += (value - zx) * w[(oc * KH + ky) * KW + kx]
                        acc = requantize(acc, m[oc], shift[oc]) + zy
                        y[((n * OH + oy) * OW + ox) * OC + oc] = min(max(acc, lo), hi)
    return y.array(output_shape)


def avg_pool_int8(input, kernel, stride, padding, output_shape):
    (N, H, W, C), (KH, KW), (_, OH, OW, _) = input.shape, kernel, output_shape
    (sh, sw), (pt, pl, _, _) = stride, padding
    x, y = Memory(input), new_output(output_shape, input)
    for n in range(N):
        for oy in range(OH):
            for ox in range(OW):
                for c in range(C):
                    top = oy * sh - pt
                    left = ox * sw - pl
                    acc = 0
                    count = 0
                    for ky in range(max(0, -top), min(KH, H - top)):
                        for kx in range(max(0, -left), min(KW, W - left)):
                            acc += x[((n * H + top + ky) * W + left + kx) * C + c]
                            count += 1
                    acc = acc + count // 2 if acc > 0 else acc - count // 2
                    y[((n * OH + oy) * OW + ox) * C + c] = divide(acc, count)
    return y.array(output_shape)
