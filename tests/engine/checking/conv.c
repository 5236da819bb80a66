/* A convolution in float or int8. Each slip is switched on by the program's first argument. */
#include "check.h"

static const char *slip = "";
static int has(const char *name) { return !strcmp(slip, name); }

#ifdef QUANTIZED
typedef int32_t total;
static total finished(const padscope_case *c, total sum, int oc) {
    int at = has("multiplier") ? 0 : oc;
    if (has("int16")) sum = (int16_t)sum;
    return (total)lround(ldexp((double)sum * c->multipliers[at], c->shifts[at] - 31)) +
           c->output_zero_point;
}
#else
typedef float total;
#define finished(c, sum, oc) (sum)
#endif

static void conv(const padscope_case *c, padscope_value *output) {
    int inputs = c->channels / c->groups, outputs = c->output_channels / c->groups;
    int count = c->batch * c->output_height * c->output_width * c->output_channels;
    if (has("skip") || (strcmp(c->pad_mode, "zeros") && !has("pad_mode"))) {
        padscope_skip(c);
        return;
    }
    puts("chatter on standard output does no harm");
    if (has("crash") && c->stride_x > 1) abort();
    if (has("exit") && c->batch > 1) exit(0);
    while (has("hang") && c->width > 1) fflush(stdout);
    for (int cell = 0; cell < count - (has("unwritten") && count > 2); cell++) {
        int oc = cell % c->output_channels, pixel = cell / c->output_channels;
        int ox = pixel % c->output_width, oy = pixel / c->output_width % c->output_height;
        int n = pixel / c->output_width / c->output_height;
        total sum = c->bias ? c->bias[oc] : 0;
        for (int ky = 0; ky < c->kernel_y; ky++)
            for (int kx = 0; kx < c->kernel_x; kx++) {
                int y = oy * c->stride_y + ky * c->dilation_y - c->pad_top;
                int x = ox * (has("stride") ? c->stride_y : c->stride_x) + kx * c->dilation_x;
                x -= c->pad_left;
                if (y < 0 || y >= c->height + has("stray read") || x < 0 || x >= c->width) continue;
                for (int ic = 0; ic < inputs; ic++) {
                    int at = ((n * c->height + y) * c->width + x) * c->channels;
                    int weight = ((oc * c->kernel_y + ky) * c->kernel_x + kx) * inputs + ic;
                    sum += (c->input[at + oc / outputs * inputs + ic] - c->input_zero_point) *
                           (c->weights[weight] - c->weight_zero_point);
                }
            }
        sum = finished(c, sum, oc);
        sum = sum < c->activation_min ? c->activation_min : sum;
        output[cell] = (padscope_value)(sum > c->activation_max ? c->activation_max : sum);
    }
    if (has("stray write") && count % 4) output[count] = 0;
}

int main(int count, char **arguments) {
    if (count > 1) slip = arguments[1];
    return padscope_check(conv);
}
