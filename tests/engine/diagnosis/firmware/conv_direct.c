static void kernel(const padscope_case *c, int8_t *out) {
    int inputs = c->channels / c->groups;
    int filters = c->output_channels / c->groups;
    for (int n = 0; n < c->batch; n++)
    for (int oy = 0; oy < c->output_height; oy++)
    for (int ox = 0; ox < c->output_width; ox++)
    for (int oc = 0; oc < c->output_channels; oc++) {
        int32_t acc = 0;
        for (int ky = 0; ky < c->kernel_y; ky++)
        for (int kx = 0; kx < c->kernel_x; kx++) {
            int iy = oy * c->stride_y + ky * c->dilation_y - c->pad_top;
            int ix = ox * c->stride_x + kx * c->dilation_x - c->pad_left;
            if (iy < 0 || iy >= c->height || ix < 0 || ix >= c->width) continue;
            for (int ic = 0; ic < inputs; ic++) {
                int pixel = (n * c->height + iy) * c->width + ix;
                int32_t x = c->input[pixel * c->channels + oc / filters * inputs + ic];
                int32_t w = c->weights[((oc * c->kernel_y + ky) * c->kernel_x + kx) * inputs + ic];
                acc += (x - c->input_zero_point) * w;
            }
        }
        acc += c->bias[oc];
        int at = (n * c->output_height + oy) * c->output_width + ox;
        out[at * c->output_channels + oc] = requantize(c, acc, oc);
    }
}
