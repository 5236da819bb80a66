static int larger(int a, int b) { return a > b ? a : b; }

static void kernel(const padscope_case *c, int8_t *out) {
    for (int n = 0; n < c->batch; n++)
    for (int oy = 0; oy < c->output_height; oy++)
    for (int ox = 0; ox < c->output_width; ox++) {
        int top = oy * c->stride_y - c->pad_top;
        int left = ox * c->stride_x - c->pad_left;
        int first_y = larger(top, 0);
        int first_x = larger(left, 0);
        int end_y = top + c->kernel_y < c->height ? top + c->kernel_y : c->height;
        int end_x = left + c->kernel_x < c->width ? left + c->kernel_x : c->width;
        int count = (end_y - first_y) * (end_x - first_x);
        for (int oc = 0; oc < c->channels; oc++) {
            int32_t acc = 0;
            for (int iy = first_y; iy < end_y; iy++)
            for (int ix = first_x; ix < end_x; ix++)
                acc += c->input[((n * c->height + iy) * c->width + ix) * c->channels + oc];
            int32_t y = (acc > 0 ? acc + count / 2 : acc - count / 2) / count;
            if (y < c->activation_min) y = c->activation_min;
            if (y > c->activation_max) y = c->activation_max;
            *out++ = (int8_t)y;
        }
    }
}
