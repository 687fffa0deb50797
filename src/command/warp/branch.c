#include "base/name.h"
#include "command/explain.h"
#include "sm/divergence.h"

#include <string.h>

static const double largest_cost = 1e12;

static const row_column columns[] = {
    {"probability", "--probability", "p", .role = ROLE_CONTEXT},
    {"lane_efficiency_pct", "work done over lanes x the warp's time", "lane\nefficiency %",
     .decimals = 1},
    {"slowdown", "the warp's time over that of its longest path alone", "slowdown", .decimals = 2},
    {"sorted_speedup", "the gain if lanes were regrouped into warps that never diverge",
     "gain if\nsorted", .decimals = 2},
    {"warp_cost", "the warp's time; for a loop, in trips", .heading = "warp's\ncost"},
    {"lane_cost", "the work of an average lane", .heading = "a lane's\ncost"},
    {"divergent_pct", "share of warps whose lanes differ", "warps that\ndiverge %", .decimals = 1},
};

typedef struct {
    cmd_call *call;
    double lanes, common_cost;
    plot_series *curve;
} branch_job;

static gc_status write_row(const branch_job *job, double probability, gc_divergence cost,
                           gc_error *error)
{
    cmd_call *call = job->call;
    cost = gc_divergence_finish(cost, job->common_cost);
    if (cmd_explain_next(call)) {
        const gc_number_text warp = gc_number_format(cost.warp_cost, 6);
        cmd_explain_heading(call,
                            "The warp runs every path that any lane takes, one after another.");
        cmd_explain_step(call, "lane efficiency",
                         "an average lane's work / the warp's time = %s / %s",
                         gc_number_format(cost.lane_cost, 6).text, warp.text);
        cmd_explain_step(call, "slowdown", "the warp's time / its longest path = %s / %s",
                         warp.text, gc_number_format(cost.longest_cost, 6).text);
    }
    if (job->curve && cost.warp_cost > 0)
        GC_TRY(plot_add_point(&call->plot, job->curve,
                              (plot_point){probability, cost.lane_efficiency_pct}, error));
    const row_cell cells[] = {
        cell_real(probability),
        cell_real(cost.lane_efficiency_pct),
        cell_real(cost.slowdown),
        cell_real(cost.sorted_speedup),
        cell_real(cost.warp_cost),
        cell_real(cost.lane_cost),
        cell_real(100 * cost.divergent_share),
    };
    return cmd_row(call, cells, error);
}

static gc_status run_paths(const branch_job *job, char *list, gc_error *error)
{
    gc_divergence cost = {.divergent_share = NAN};
    double used_lanes = 0;
    while (list) {
        char *cost_text = strsep(&list, ",");
        const char *lanes_text = strsep(&cost_text, ":");
        double lanes;
        double path_cost;
        if (!cost_text)
            return GC_FAIL(error, GC_ERR_INPUT, "--paths: '%.40s' is not LANES:COST, such as 8:100",
                           lanes_text);
        GC_TRY(cmd_parse_number(
            lanes_text, (cmd_number_rule){"--paths (lanes)", CMD_SIZE, job->lanes}, &lanes, error));
        GC_TRY(cmd_parse_number(cost_text,
                                (cmd_number_rule){"--paths (cost)", CMD_AMOUNT, largest_cost},
                                &path_cost, error));
        if (lanes == 0)
            continue;
        used_lanes += lanes;
        gc_divergence_add_path(&cost, lanes / job->lanes, path_cost);
    }
    if (used_lanes > job->lanes)
        return GC_FAIL(error, GC_ERR_INPUT, "--paths: %.0f lanes, but a warp has %.0f", used_lanes,
                       job->lanes);
    if (cost.warp_cost + job->common_cost == 0)
        return GC_FAIL(error, GC_ERR_INPUT, "--paths: no lane does any work");
    if (used_lanes < job->lanes)
        CMD_REMARK(job->call, "Lanes on no path count as idle: %.0f of %.0f.",
                   job->lanes - used_lanes, job->lanes);
    return write_row(job, NAN, cost, error);
}

static gc_status read_costs(cmd_call *call, double costs[2], gc_error *error)
{
    cmd_sweep list;
    GC_TRY(cmd_parse_sweep(cmd_value_or(call, OPTION_COSTS, "1,1"),
                           (cmd_number_rule){"--costs", CMD_AMOUNT, largest_cost}, &call->arena,
                           &list, error));
    if (list.range_count != 2 || list.count != 2)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--costs takes two numbers, IF,ELSE; without an else, the second is 0");
    costs[0] = cmd_sweep_value(&list, 0);
    costs[1] = cmd_sweep_value(&list, 1);
    return GC_OK;
}

static gc_status run_probabilities(branch_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    double costs[2];
    cmd_sweep chances;
    GC_TRY(read_costs(call, costs, error));
    GC_TRY(cmd_sweep_option(call, OPTION_PROBABILITY, CMD_AMOUNT, 1, &chances, error));
    GC_TRY(cmd_expect(call, (double)chances.count, 1, (double)chances.count, error));
    if (cmd_wants_plot(call)) {
        call->plot.title = "Expected lane efficiency of a random branch";
        call->plot.x = (plot_axis){"Chance that a lane takes it", false};
        call->plot.y = (plot_axis){"Lane efficiency, %", false};
        GC_TRY(plot_add_series(&call->plot, chances.count > 1 ? PLOT_LINE : PLOT_DOTS, 0,
                               &job->curve, error));
        gc_buffer_printf(&job->curve->label, "costs %g and %g", costs[0], costs[1]);
    }
    for (int64_t i = 0; i < chances.count; i++) {
        const double chance = fmin(1, cmd_sweep_value(&chances, i));
        GC_TRY(write_row(job, chance,
                         gc_branch_divergence((int32_t)job->lanes, chance, costs[0], costs[1]),
                         error));
    }
    CMD_REMARK(call, "Expected values, with each lane deciding on its own.");
    return GC_OK;
}

static gc_status run_trips(const branch_job *job, char *text, gc_error *error)
{
    static const char *const names[GC_TRIPS_LAW_COUNT] = {"uniform", "poisson", "geometric",
                                                          "binomial"};
    static const char *const forms[GC_TRIPS_LAW_COUNT] = {"LOW:HIGH, with LOW at most HIGH", "MEAN",
                                                          "MEAN, with a mean of 1 or more", "N:P"};
    static const cmd_number_rule rules[GC_TRIPS_LAW_COUNT][2] = {
        {{"--trips (low)", CMD_SIZE, GC_MOST_TRIPS}, {"--trips (high)", CMD_WHOLE, GC_MOST_TRIPS}},
        {{"--trips (mean)", CMD_REAL, GC_MOST_TRIPS}},
        {{"--trips (mean)", CMD_REAL, GC_MOST_TRIPS}},
        {{"--trips (n)", CMD_WHOLE, GC_MOST_TRIPS}, {"--trips (p)", CMD_REAL, 1}},
    };
    size_t law;
    GC_TRY(gc_name_choose("law for --trips", strsep(&text, ":"), names, GC_TRIPS_LAW_COUNT, &law,
                          error));
    double numbers[2] = {0};
    bool complete = true;
    for (size_t i = 0; i < GC_COUNT(numbers) && rules[law][i].what; i++)
        if ((complete = text != NULL))
            GC_TRY(cmd_parse_number(strsep(&text, ":"), rules[law][i], &numbers[i], error));
    if (!complete || text || (law == GC_TRIPS_UNIFORM && numbers[0] > numbers[1]) ||
        (law == GC_TRIPS_GEOMETRIC && numbers[0] < 1))
        return GC_FAIL(error, GC_ERR_INPUT, "--trips: expected %s:%s", names[law], forms[law]);
    CMD_REMARK(job->call, "Expected values. A loop lasts as long as its longest lane, so the loss "
                          "shows in the efficiency, not in the slowdown.");
    return write_row(job, NAN,
                     gc_loop_divergence((int32_t)job->lanes,
                                        (gc_trips){(gc_trip_law)law, numbers[0], numbers[1]}),
                     error);
}

static gc_status run_branch(cmd_call *call, gc_error *error)
{
    const char *paths = cmd_value(call, OPTION_PATHS);
    const char *chances = cmd_value(call, OPTION_PROBABILITY);
    const char *trips = cmd_value(call, OPTION_TRIPS);
    if (call->arguments.word_count)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "unexpected '%.60s': this needs no GPU, and --lanes sets the warp's size",
                       call->arguments.words[0]);
    if (!!paths + !!chances + !!trips != 1)
        return GC_FAIL(error, GC_ERR_INPUT, "give one of --paths, --probability and --trips");
    if (!chances && (cmd_value(call, OPTION_COSTS) || cmd_needs_plot(call)))
        return GC_FAIL(error, GC_ERR_INPUT, "--costs and plots go with --probability");
    branch_job job = {.call = call, .lanes = 32};
    GC_TRY(cmd_number_option(call, OPTION_LANES, CMD_WHOLE, 1024, &job.lanes, error));
    GC_TRY(
        cmd_number_option(call, OPTION_COMMON, CMD_AMOUNT, largest_cost, &job.common_cost, error));
    GC_TRY(cmd_start_rows(call, error));
    if (chances)
        return run_probabilities(&job, error);
    char *text = gc_arena_copy(&call->arena, paths ? paths : trips);
    GC_NEED_MEMORY(text, error);
    return paths ? run_paths(&job, text, error) : run_trips(&job, text, error);
}

const cmd_command cmd_warp_branch_command = {
    .name = "warp branch",
    .summary = "lane efficiency and slowdown of a divergent branch or loop",
    .usage =
        CMD_TEXTS("--paths LANES:COST,...", "--probability P [--costs IF,ELSE]", "--trips LAW"),
    .paragraphs = CMD_TEXTS("A warp runs the paths of its lanes one after another. That holds from "
                            "Volta on too: paths make progress independently, but do not overlap. "
                            "Costs are in any one unit, such as cycles."),
    .examples = CMD_TEXTS("warp branch --paths 24:100,8:300",
                          "warp branch --probability 0:1:0.05 --costs 200,20 --plot",
                          "warp branch --trips geometric:10"),
    .options = CMD_OPTIONS({OPTION_PATHS, NULL}, {OPTION_PROBABILITY, NULL}, {OPTION_COSTS, NULL},
                           {OPTION_TRIPS, NULL}, {OPTION_COMMON, NULL}, {OPTION_LANES, NULL},
                           {OPTION_PLOT, NULL}, {OPTION_SVG, NULL}),
    CMD_COLUMNS(columns),
    .answer =
        {.rank = "lane_efficiency_pct",
         .cases = CMD_CASES(
             {NULL,
              "{lane_efficiency_pct}% of the lanes' time is work[ at a chance of {probability}]"})},
    .run = run_branch,
};
