#include "base/name.h"
#include "command/mma/layout_grid.h"
#include "command/mma/session.h"

#include <string.h>

static const row_column columns[] = {
    {"shape", "of the instruction", "shape", .role = ROLE_CONTEXT},
    {"input", "the inputs' type", "input", .role = ROLE_CONTEXT},
    {CMD_ACCUMULATOR_COLUMN(ROLE_CONTEXT)},
    {"operand", "a (m x k), b (k x n), or c, which D shares (m x n)", "operand", .role = ROLE_KEY},
    {"lane", "of the warp", "lane", .role = ROLE_KEY},
    {"element", "its index within the lane's fragment", "element", .role = ROLE_KEY},
    {"register", "that holds it; a pair counts as one for fp64", .heading = "register"},
    {"first_bit", "where it starts in the register", .heading = "bit"},
    {"product", "which of the independent products; 0 if there is one", "product",
     .role = ROLE_CONTEXT},
    {"row", "in the matrix", .heading = "row"},
    {"column", "in the matrix", .heading = "column"},
};

static const row_column shape_columns[] = {
    {"shape", "", "shape", .role = ROLE_KEY},
    {"input", "", "input", .role = ROLE_KEY},
    {"since", "", .heading = "from compute\ncapability"},
    {"evidence", "", .heading = "evidence"},
};

typedef struct {
    cmd_call *call;
    const gc_fragment *fragments;
    size_t count;
    const char *shape;
    gc_dtype input, accumulator;
} layout_query;

static bool has_type(uint32_t set, gc_dtype dtype)
{
    return gc_set_has(set, (uint32_t)dtype);
}

static gc_status list_shapes(const layout_query *query, bool any_input, gc_error *error)
{
    GC_TRY(cmd_start_rows_with(query->call, shape_columns, GC_COUNT(shape_columns), error));
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++) {
        for (size_t i = 0; i < query->count; i++) {
            const gc_fragment *fragment = &query->fragments[i];
            if (fragment->operand != 'a' || !has_type(fragment->inputs, dtype) ||
                (!any_input && dtype != query->input))
                continue;
            const row_cell cells[] = {cell_text(fragment->shape), cell_text(gc_dtype_name(dtype)),
                                      cell_text(fragment->since), cell_text(fragment->evidence)};
            GC_TRY(cmd_row(query->call, cells, error));
        }
    }
    CMD_REMARK(query->call, "Name a shape for its grids: gpucalc mma layout m16n8k16 --in fp16");
    return GC_OK;
}

static gc_status find_fragment(const layout_query *query, char operand, const gc_fragment **found,
                               gc_error *error)
{
    for (*found = query->fragments; *found < query->fragments + query->count; (*found)++)
        if ((*found)->operand == operand && gc_name_equal((*found)->shape, query->shape) &&
            has_type((*found)->inputs, query->input) &&
            has_type((*found)->accumulators, query->accumulator))
            return GC_OK;
    for (size_t i = 0; i < query->count; i++)
        if (gc_name_equal(query->fragments[i].shape, query->shape) &&
            has_type(query->fragments[i].inputs, query->input))
            return GC_FAIL(error, GC_ERR_UNSUPPORTED, "mma.sync has no %s accumulator for %s",
                           gc_dtype_name(query->accumulator), gc_dtype_name(query->input));
    gc_error_set(error, "mma.sync has no shape '%.40s' for %s into %s; the shapes for %s are:",
                 query->shape, gc_dtype_name(query->input), gc_dtype_name(query->accumulator),
                 gc_dtype_name(query->input));
    for (size_t i = 0; i < query->count; i++)
        if (query->fragments[i].operand == 'a' &&
            has_type(query->fragments[i].inputs, query->input))
            gc_error_append(error, " %s", query->fragments[i].shape);
    return GC_ERR_NOT_FOUND;
}

static gc_status write_rows(const layout_query *query, const gc_fragment *fragment, gc_error *error)
{
    const char operand[] = {fragment->operand, '\0'};
    const int32_t packed = gc_fragment_elements_per_register(fragment);
    for (int32_t index = 0; index < GC_WARP_LANES * fragment->elements; index++) {
        const int32_t lane = index / fragment->elements;
        const int32_t element = index % fragment->elements;
        const gc_place place = gc_fragment_place(fragment, lane, element);
        const row_cell cells[GC_COUNT(columns)] = {
            cell_text(fragment->shape),
            cell_text(gc_dtype_name(query->input)),
            cell_text(gc_dtype_name(query->accumulator)),
            cell_text(operand),
            cell_whole(lane),
            cell_whole(element),
            cell_whole(element / packed),
            cell_whole(element % packed * fragment->element_bits),
            cell_whole(place.product),
            cell_whole(place.row),
            cell_whole(place.column),
        };
        GC_TRY(cmd_row(query->call, cells, error));
    }
    return GC_OK;
}

static void draw_fragment(const layout_query *query, const gc_fragment *fragment, bool by_lane)
{
    gc_buffer *out = &query->call->prose;
    const gc_place extent = gc_fragment_extent(fragment);
    const char *name = fragment->operand == 'a' ? "A" : fragment->operand == 'b' ? "B" : "C and D";
    gc_buffer_printf(out, "%s%s of %s: %d x %d %s, %d to a register (evidence: %s)\n",
                     out->size ? "\n" : "", name, fragment->shape, extent.row, extent.column,
                     gc_dtype_name(fragment->operand == 'c' ? query->accumulator : query->input),
                     gc_fragment_elements_per_register(fragment), fragment->evidence);
    if (by_lane)
        mma_draw_by_lane(fragment, out);
    else
        mma_draw_by_element(fragment, out);
    CMD_REMARK(query->call, "%s Within a register, the lowest index is in the lowest bits.",
               by_lane ? "[2,4-5] is row 2, columns 4 and 5."
                       : "T5:R1 is lane 5's register 1; --by lane turns the view round.");
}

static gc_status read_type(const char *name, gc_dtype *dtype, gc_error *error)
{
    return name ? gc_dtype_parse(name, dtype, error) : GC_OK;
}

/* With no --in, the shape's 16-bit form, or else the first that it has. */
static gc_dtype usual_input(const layout_query *query)
{
    uint32_t inputs = 0;
    for (size_t i = 0; i < query->count; i++)
        if (gc_name_equal(query->fragments[i].shape, query->shape))
            inputs |= query->fragments[i].inputs;
    return !inputs || has_type(inputs, GC_FP16) ? GC_FP16 : (gc_dtype)__builtin_ctz(inputs);
}

static gc_status show_layouts(layout_query *query, gc_error *error)
{
    static const char *const operands[] = {"a", "b", "c", "d"};
    cmd_call *call = query->call;
    if (call->arguments.word_count > 1)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "mma layout takes one shape, such as m16n8k16; it is the same on every GPU "
                       "that has it");
    query->shape = call->arguments.word_count ? call->arguments.words[0] : "";
    query->input = usual_input(query);
    GC_TRY(read_type(cmd_value(call, OPTION_IN), &query->input, error));
    if (!call->arguments.word_count)
        return list_shapes(query, !cmd_value(call, OPTION_IN), error);
    query->accumulator = gc_dtype_is_integer(query->input) ? GC_INT32
                         : query->input == GC_FP64         ? GC_FP64
                                                           : GC_FP32;
    GC_TRY(read_type(cmd_value(call, OPTION_ACC), &query->accumulator, error));
    size_t view = 0;
    GC_TRY(cmd_choice(call, OPTION_BY, CMD_TEXTS("element", "lane"), &view, error));
    if (!cmd_wants_prose(call))
        GC_TRY(cmd_start_rows(call, error));
    for (char *rest = gc_arena_copy(&call->arena, cmd_value_or(call, OPTION_OPERAND, "a,b,c"));
         rest;) {
        size_t operand;
        const gc_fragment *fragment;
        GC_TRY(gc_name_choose("operand", strsep(&rest, ","), operands, GC_COUNT(operands), &operand,
                              error));
        GC_TRY(find_fragment(query, "abcc"[operand], &fragment, error));
        if (call->rows)
            GC_TRY(write_rows(query, fragment, error));
        else
            draw_fragment(query, fragment, view == 1);
    }
    return GC_OK;
}

static gc_status run_layout(cmd_call *call, gc_error *error)
{
    GC_SCOPED(gc_fragments_free) gc_fragments all = {0};
    GC_TRY(gc_fragments_load(&all, error));
    layout_query query = {.call = call,
                          .fragments = GC_ITEMS(all.fragments, gc_fragment),
                          .count = GC_ITEM_COUNT(all.fragments, gc_fragment)};
    return show_layouts(&query, error);
}

const cmd_command cmd_mma_layout_command = {
    .name = "mma layout",
    .summary = "which lane and register hold which element in mma.sync",
    .usage = CMD_TEXTS("[SHAPE] [--in TYPE] [--operand a,b,c] [--by lane]"),
    .paragraphs =
        CMD_TEXTS("Draws which thread of a warp holds each element of a dense mma.sync "
                  "instruction, in its .row.col form. Without a shape, it lists the shapes."),
    .examples = CMD_TEXTS("mma layout m16n8k16 --in bf16",
                          "mma layout m16n8k32 --in e4m3 --operand b --by lane", "mma layout"),
    .options = CMD_OPTIONS(
        {OPTION_IN,
         "the inputs' type: fp64 tf32 fp16 bf16 fp8 int8 int4 (default: fp16 if the shape has it)"},
        MMA_ACC_OPTION, {OPTION_OPERAND, NULL}, {OPTION_BY, NULL}),
    CMD_COLUMNS(columns),
    .answer.counted = "Layouts or their elements",
    .run = run_layout,
};
