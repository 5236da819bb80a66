static int8_t padded[4096];

static void kernel(const padscope_case *c, int8_t *out) {
    int rows = c->pad_top + c->height + c->pad_bottom + c->stride_y;
    int pitch = c->pad_left + c->width + c->pad_right + c->stride_x;
    int multiplier = c->output_channels / c->channels;
    for (int n = 0; n < c->batch; n++)
    for (int ic = 0; ic < c->channels; ic++) {
        memset(padded, c->input_zero_point, rows * pitch);
        for (int iy = 0; iy < c->height; iy++)
        for (int ix = 0; ix < c->width; ix++) {
            int from = ((n * c->height + iy) * c->width + ix) * c->channels + ic;
            padded[(iy + c->pad_top) * pitch + ix + c->pad_left] = c->input[from];
        }
        for (int m = 0; m < multiplier; m++) {
            int oc = ic * multiplier + m;
            const int8_t *w = c->weights + oc * c->kernel_y * c->kernel_x;
            int32_t bias = c->bias[oc];
            for (int k = 0; k < c->kernel_y * c->kernel_x; k++)
                bias -= w[k] * c->input_zero_point;
            for (int oy = 0; oy < c->output_height; oy++)
            for (int ox = 0; ox < c->output_width; ox++) {
                const int8_t *corner = padded + oy * c->stride_y * pitch + ox * c->stride_x;
                int32_t acc = bias;
                for (int ky = 0; ky < c->kernel_y; ky++)
                for (int kx = 0; kx < c->kernel_x; kx++) {
                    int32_t x = corner[ky * c->dilation_y * pitch + kx * c->dilation_x];
                    acc += x * w[ky * c->kernel_x + kx];
                }
                int at = (n * c->output_height + oy) * c->output_width + ox;
                out[at * c->output_channels + oc] = requantize(c, acc, oc);
            }
        }
    }
}
