static void kernel(const padscope_case *c, int8_t *out) {
    for (int n = 0; n < c->batch; n++)
    for (int oc = 0; oc < c->channels; oc++)
    for (int oy = 0; oy < c->output_height; oy++)
    for (int ox = 0; ox < c->output_width; ox++) {
        int32_t y = -128;
        for (int ky = 0; ky < c->kernel_y; ky++)
        for (int kx = 0; kx < c->kernel_x; kx++) {
            int iy = oy * c->stride_y + ky * c->dilation_y - c->pad_top;
            int ix = ox * c->stride_x + kx * c->dilation_x - c->pad_left;
            if (iy < 0 || iy >= c->height || ix < 0 || ix >= c->width) continue;
            int32_t x = c->input[((n * c->height + iy) * c->width + ix) * c->channels + oc];
            if (x > y) y = x;
        }
        if (y < c->activation_min) y = c->activation_min;
        if (y > c->activation_max) y = c->activation_max;
        int at = (n * c->output_height + oy) * c->output_width + ox;
        out[at * c->channels + oc] = (int8_t)y;
    }
}
