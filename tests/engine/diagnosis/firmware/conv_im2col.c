static int16_t columns[4][1024];

static void gather(const padscope_case *c, int16_t *column, int n, int oy, int ox) {
    for (int ky = 0; ky < c->kernel_y; ky++)
    for (int kx = 0; kx < c->kernel_x; kx++) {
        int iy = oy * c->stride_y - c->pad_top + ky * c->dilation_y;
        int ix = ox * c->stride_x - c->pad_left + kx * c->dilation_x;
        int inside = iy >= 0 && iy < c->height && ix >= 0 && ix < c->width;
        int start = ((n * c->height + iy) * c->width + ix) * c->channels;
        for (int ic = 0; ic < c->channels; ic++)
            *column++ = inside ? c->input[start + ic] - c->input_zero_point : 0;
    }
}

static void kernel(const padscope_case *c, int8_t *out) {
    int depth = c->kernel_y * c->kernel_x * c->channels;
    int pixels = c->output_height * c->output_width;
    for (int n = 0; n < c->batch; n++)
    for (int first = 0; first < pixels; first += 4) {
        int tile = pixels - first < 4 ? pixels - first : 4;
        for (int t = 0; t < tile; t++)
            gather(c, columns[t], n, (first + t) / c->output_width, (first + t) % c->output_width);
        for (int t = 0; t < tile; t++)
        for (int oc = 0; oc < c->output_channels; oc++) {
            const int8_t *w = c->weights + oc * depth;
            int32_t acc = c->bias[oc];
            int k = 0;
            for (; k + 1 < depth; k += 2) {
                int32_t pair = columns[t][k] * w[k] + columns[t][k + 1] * w[k + 1];
                acc += pair;
            }
            if (k < depth) acc += columns[t][k] * w[k];
            *out++ = requantize(c, acc, oc);
        }
    }
}
