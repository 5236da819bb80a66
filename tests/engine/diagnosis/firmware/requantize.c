static int32_t high_mul(int32_t a, int32_t b) {
    int64_t product = (int64_t)a * b;
    int32_t nudge = product >= 0 ? (1 << 30) : 1 - (1 << 30);
    return (int32_t)((product + nudge) / ((int64_t)1 << 31));
}

static int32_t divide_by_power(int32_t x, int exponent) {
    int32_t mask = (1 << exponent) - 1;
    int32_t threshold = (mask >> 1) + (x < 0);
    return (x >> exponent) + ((x & mask) > threshold);
}

static int8_t requantize(const padscope_case *c, int32_t acc, int oc) {
    int shift = c->shifts[oc];
    int left = shift > 0 ? shift : 0;
    int right = shift > 0 ? 0 : -shift;
    int32_t y = high_mul(acc * (1 << left), c->multipliers[oc]);
    y = divide_by_power(y, right);
    y += c->output_zero_point;
    if (y < c->activation_min) y = c->activation_min;
    if (y > c->activation_max) y = c->activation_max;
    return (int8_t)y;
}
