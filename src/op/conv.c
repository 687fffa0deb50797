#include "op/conv.h"

#include "op/elementwise.h"

#include <inttypes.h>

enum { VECTOR_BYTES = 16 };

static int64_t output_side(const gc_conv *work, int64_t side)
{
    return (side + 2 * work->pad - work->size) / work->stride + 1;
}

static double output_pixels(const gc_conv *work)
{
    return (double)work->batch * (double)output_side(work, work->height) *
           (double)output_side(work, work->width);
}

static double input_pixels(const gc_conv *work)
{
    return (double)work->batch * (double)work->height * (double)work->width;
}

static double taps_of(const gc_conv *work)
{
    return (double)work->size * (double)work->size;
}

gc_status gc_conv_check(const gc_conv *work, gc_error *error)
{
    if (work->channels % work->groups || work->filters % work->groups)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%" PRId64 " groups must divide both the %" PRId64
                       " channels and the %" PRId64 " filters",
                       work->groups, work->channels, work->filters);
    if (work->size > 2 * work->pad + (work->height < work->width ? work->height : work->width))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "a filter of size %" PRId64 " is larger than the padded image", work->size);
    if (gc_larger(gc_larger(input_pixels(work), output_pixels(work)),
                  taps_of(work) * (double)(work->channels + work->filters)) >
        (double)GC_LARGEST_GEMM_SIZE)
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "over the limit of 10^12 pixels, or elements of a filter");
    return GC_OK;
}

typedef struct {
    double input, seen_input, filters, output; /* a stride past the filter's size skips pixels */
} conv_bytes;

static conv_bytes bytes_of(const gc_conv *work, const gc_machine *machine)
{
    const double pixel_bytes = (double)work->channels * gc_machine_element_bytes(machine);
    return (conv_bytes){
        .input = input_pixels(work) * pixel_bytes,
        .seen_input =
            gc_smaller(input_pixels(work), output_pixels(work) * taps_of(work)) * pixel_bytes,
        .filters = (double)work->filters * taps_of(work) * pixel_bytes / (double)work->groups,
        .output = output_pixels(work) * (double)work->filters *
                  gc_dtype_bits(gc_gemm_output_type(machine->path.dtype)) / 8,
    };
}

typedef enum { PRODUCT_FORWARD, PRODUCT_DGRAD, PRODUCT_WGRAD } conv_product;

static int64_t padded(int64_t channels, double element_bytes)
{
    const double unit = VECTOR_BYTES / element_bytes;
    return (int64_t)(gc_whole_parts((double)channels, unit) * unit);
}

/* As a matrix product whose operand of patches is gathered on the fly, and never stored. */
static gc_problem problem_of(const gc_conv *work, const gc_machine *machine, conv_product product)
{
    const double element_bytes = gc_machine_element_bytes(machine);
    const int64_t channels = padded(work->channels / work->groups, element_bytes);
    const int64_t filters = padded(work->filters / work->groups, element_bytes);
    const int64_t taps = work->size * work->size;
    const int64_t pixels = (int64_t)output_pixels(work);
    const conv_bytes bytes = bytes_of(work, machine);
    const bool is_thin =
        channels * work->groups != work->channels || filters * work->groups != work->filters;
    const bool is_strided = work->stride > 1;
    const struct {
        gc_gemm_shape shape;
        gc_kernels kernels;
        double read_bytes, written_bytes;
    } forms[] = {
        {{work->groups, pixels, filters, taps * channels, .layout = GC_LAYOUT_NT},
         GC_KERNELS_CONV,
         bytes.seen_input + bytes.filters,
         bytes.output},
        {{work->groups, (int64_t)input_pixels(work), channels,
          (int64_t)gc_whole_parts((double)(taps * filters),
                                  (double)work->stride * (double)work->stride),
          .layout = GC_LAYOUT_NN},
         is_strided ? GC_KERNELS_STRIDED_DGRAD : GC_KERNELS_DGRAD,
         bytes.output + bytes.filters,
         bytes.input},
        {{work->groups, filters, taps * channels, pixels, .layout = GC_LAYOUT_TN},
         GC_KERNELS_WGRAD,
         bytes.output + bytes.seen_input,
         bytes.filters},
    };
    gc_problem problem = gc_problem_of(machine, &forms[product].shape);
    problem.read_bytes = forms[product].read_bytes;
    problem.written_bytes = forms[product].written_bytes;
    /* A 1x1 filter without a stride is a plain product, and the vector lanes have one family. */
    const bool is_plain = (taps == 1 && !is_strided && !is_thin) ||
                          problem.kernels == GC_KERNELS_FP32 || problem.kernels == GC_KERNELS_FP64;
    if (!is_plain)
        problem.kernels = !is_thin                         ? forms[product].kernels
                          : product != PRODUCT_FORWARD     ? GC_KERNELS_THIN_GRAD
                          : machine->path.dtype == GC_BF16 ? GC_KERNELS_THIN_BF16
                                                           : GC_KERNELS_THIN_CONV;
    return problem;
}

static double product_us(const gc_conv *work, const gc_conditions *conditions, conv_product product,
                         gc_library_kernel *choice, gc_op_time *time)
{
    static const char *const names[] = {"forward", "input gradient", "filter gradient"};
    const gc_problem problem = problem_of(work, conditions->machine, product);
    const gc_prediction prediction = gc_predict(&problem, conditions, *choice);
    *choice = prediction.kernel;
    gc_op_time_use(time, conditions, problem.kernels);
    gc_op_time_step(time, names[product], prediction.time_us - prediction.launch_us,
                    "us, as a matrix product");
    gc_op_time_step(time, "its tile", (double)choice->tile.m, "rows");
    gc_op_time_step(time, "by", (double)choice->tile.n, "columns");
    gc_op_time_step(time, "its waves",
                    prediction.tiles * (double)choice->split / conditions->machine->sms,
                    "blocks for each SM");
    gc_op_time_step(time, "its clock", prediction.clock_mhz, "MHz under this load");
    return prediction.time_us - prediction.launch_us;
}

void gc_conv_time(const gc_conv *work, const gc_conditions *conditions, gc_op_time *time)
{
    const conv_bytes bytes = bytes_of(work, conditions->machine);
    const bool is_backward = work->pass == GC_PASS_BACKWARD;
    const double outputs = output_pixels(work) * (double)work->filters;
    const double read_bytes = bytes.seen_input + bytes.filters + (is_backward ? bytes.output : 0);
    const double written_bytes = is_backward ? bytes.input + bytes.filters : bytes.output;
    gc_op_time_start(time, conditions->machine,
                     (is_backward && !work->is_first_layer ? 4 : 2) * outputs * taps_of(work) *
                         (double)work->channels / (double)work->groups,
                     read_bytes + written_bytes);
    if (work->groups > 1 && work->groups == work->channels) {
        /* A larger filter fits the registers worse, so each of its taps costs more. */
        const gc_stream stream = {.kernels = is_backward ? GC_KERNELS_DEPTHWISE_BACKWARD
                                                         : GC_KERNELS_DEPTHWISE,
                                  .read_bytes = read_bytes,
                                  .written_bytes = written_bytes,
                                  .elements = outputs * (double)work->stride,
                                  .taps = taps_of(work) * (double)work->size *
                                          gc_machine_element_bytes(conditions->machine) / 6,
                                  .serial_steps = taps_of(work)};
        gc_stream_time(&stream, conditions, time);
        return;
    }
    double device_us =
        is_backward && work->is_first_layer
            ? 0
            : product_us(work, conditions, is_backward ? PRODUCT_DGRAD : PRODUCT_FORWARD,
                         &time->choices[0], time);
    if (is_backward)
        device_us += product_us(work, conditions, PRODUCT_WGRAD, &time->choices[1], time);
    gc_op_time_finish(time, conditions, device_us);
}
