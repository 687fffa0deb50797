#include "command/audit/findings.h"

#include "audit/device.h"
#include "spec/builtin.h"
#include "spec/local.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    audit_log log;
    gc_audit_input input;
} audit_job;

static gc_status read_hints(audit_job *job, gc_error *error)
{
    cmd_call *call = job->log.call;
    GC_TRY(
        cmd_whole_option(call, OPTION_GPUS, CMD_WHOLE, 1e6, &job->input.hints.system_size, error));
    const char *list = cmd_value(call, OPTION_GPU);
    if (!list)
        return GC_OK;
    char *rest = gc_arena_copy(&call->arena, list);
    const gc_subject **gpus =
        gc_arena_alloc(&call->arena, (strlen(list) + 1) * sizeof(gc_subject *));
    GC_NEED_MEMORY(rest && gpus, error);
    for (job->input.hints.gpus = gpus; rest; job->input.hints.gpu_count++) {
        const gc_subject *subject = gpus[job->input.hints.gpu_count] =
            gc_subject_of(&job->input.named, strsep(&rest, strchr(list, '@') ? "" : ","));
        GC_NEED_MEMORY(subject, error);
        if (!subject->count)
            return GC_FAIL(error, GC_ERR_NOT_FOUND, "--gpu: %s", subject->fault);
    }
    return GC_OK;
}

/* Here a family stands for all its variants, a row each. */
static gc_status audit_one_claim(audit_job *job, const char *label, const char *value,
                                 gc_error *error)
{
    if (!job->input.hints.gpu_count)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "a claim on the command line needs --gpu; files are audited one at a time");
    gc_cell cell = gc_cell_of_claim(job->input.hints.system_size, label, value);
    cell.sparsity =
        cmd_value(job->log.call, OPTION_SPARSE) ? GC_SPARSITY_SPARSE : GC_SPARSITY_UNSAID;
    const int64_t system_size = cell.start.gpu_count;
    GC_SCOPED_BUFFER(claims);
    for (size_t i = 0; i < job->input.hints.gpu_count; i++) {
        const gc_subject *subject = job->input.hints.gpus[i];
        for (size_t variant = 0; variant < subject->count; variant++) {
            cell.start.gpu = subject->variants[variant];
            cell.start.gpu_name = subject->name;
            cell.start.gpu_count = subject->gpu_count ? subject->gpu_count : system_size;
            if (system_size > 1 && !subject->gpu_count &&
                system_size != (int64_t)gc_gpu_count(cell.start.gpu))
                cell.start.gpu_count *= (int64_t)gc_gpu_count(cell.start.gpu);
            size_t index = GC_ITEM_COUNT(claims, gc_claim);
            gc_claims_of_cell(&cell, &claims);
            for (; index < GC_ITEM_COUNT(claims, gc_claim); index++)
                gc_claim_set_gpu(job->log.call->db, &GC_ITEMS(claims, gc_claim)[index],
                                 cell.start.gpu);
        }
    }
    GC_NEED_MEMORY(!claims.failed, error);
    return audit_claims(GC_ITEMS(claims, gc_claim), GC_ITEM_COUNT(claims, gc_claim), &job->log,
                        error);
}

static gc_status audit_words(audit_job *job, gc_error *error)
{
    cmd_call *call = job->log.call;
    const char **words = call->arguments.words;
    const size_t count = call->arguments.word_count;
    int32_t index;
    if (count == 2 || count == 3) {
        const char *value = gc_arena_printf(&call->arena, "%s%s%s", words[1], count == 3 ? " " : "",
                                            count == 3 ? words[2] : "");
        GC_NEED_MEMORY(value, error);
        return audit_one_claim(job, words[0], value, error);
    }
    if (count > 3)
        return GC_FAIL(
            error, GC_ERR_INPUT,
            "a claim is one METRIC and one VALUE; put quotes round those of several words");
    if (cmd_value(call, OPTION_SPARSE))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--sparse labels a claim on the command line; a file labels its own");
    if (count && gc_names_local_card(words[0], &index)) {
        gc_card card;
        GC_TRY(gc_driver_read_card(index, &card, error));
        CMD_REMARK(call,
                   "The claims are what the driver reports of '%s'; the derived figures are the "
                   "database's.",
                   card.name);
        return gc_audit_card(&job->input, &card, error);
    }
    if (!count && job->input.hints.system_size)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--gpus needs a file or a claim; the built-in figures are for one GPU");
    job->input.only_named = !count && job->input.hints.gpu_count;
    if (!count)
        return gc_audit_file(&job->input, gc_builtin_file("claims.csv"), error);
    const gc_source file = cmd_source(call, words[0]);
    GC_TRY(gc_audit_file(&job->input, file, error));
    return job->log.checked
               ? GC_OK
               : GC_FAIL(error, GC_ERR_INPUT,
                         "%s has no figure that can be checked: all %" PRId64 " were skipped",
                         gc_source_name(&file), job->log.counts[GC_VERDICT_SKIPPED]);
}

static gc_status run_job(audit_job *job, gc_error *error)
{
    GC_TRY(read_hints(job, error));
    GC_TRY(audit_start(&job->log, error));
    GC_TRY(audit_words(job, error));
    return audit_finish(&job->log, error);
}

static gc_status run_audit(cmd_call *call, gc_error *error)
{
    audit_job job = {.log.call = call,
                     .input = {.named.selector = call->selector,
                               .take = audit_claims,
                               .take_document = cmd_is_page(call) ? audit_exhibit : NULL,
                               .context = &job.log}};
    const gc_status status = run_job(&job, error);
    audit_free(&job.log);
    /* What is still to be written has been copied, so the subjects may go. */
    gc_subjects_free(&job.input.named);
    return status;
}

const cmd_command cmd_audit_command = {
    .name = "audit",
    .summary = "check a datasheet, a quoted figure, or what a card reports",
    .usage =
        CMD_TEXTS("[FILE] [--gpu GPU] [--gpus N]", "--gpu GPU METRIC VALUE", "local [--gpu GPU]"),
    .paragraphs = CMD_TEXTS(
        "Checks published figures against the hardware that would have to produce them, and names "
        "the likely mistake. The exit status is 1 if a figure is wrong. Without FILE, it checks "
        "the vendors' figures that are built in.",
        "FILE, or - for standard input, is a PDF, a web page, an .xlsx workbook, Markdown or "
        "pasted text, with GPUs across its tables, down them or in their titles. It may also be "
        "the output of nvidia-smi (plain, -q or CSV), deviceQuery, rocminfo or PyTorch's device "
        "properties; or CSV with the columns gpu, metric, value, unit and sparse. 'local' asks the "
        "driver of the NVIDIA card in this machine. Figures in sentences are not checked.",
        "A metric is a datasheet's label, or a name such as fp32, bf16-tensor, "
        "fp16-tensor-fp16acc, memory-bandwidth, memory, cuda-cores, sms, nvlink or power. A match "
        "is 'circular' if the database worked one of its inputs back from such a figure.",
        "The verdicts match and skipped pass. These fail: unknown (GPU, metric, number or "
        "primitive); unsupported (the GPU cannot do it); sparse (right only with 2:4 sparsity); "
        "dense (labelled sparse, or halved again); other-accumulator (right only with FP16 sums); "
        "other-gpu (a variant's or a system's figure); unit; other-clock (within 15%); mismatch."),
    .examples = CMD_TEXTS("audit --gpu h100-sxm \"BF16 Tensor Core*\" \"1,979 teraFLOPS\"",
                          "audit datasheet.pdf", "audit nvidia-smi.txt --gpu h100-sxm",
                          "audit --gpu b200 --gpus 8 \"NVLink\" \"14.4 TB/s\""),
    .options = CMD_OPTIONS(
        {OPTION_GPU, "the GPU of a claim or of a table without headings, or the one that a card "
                     "was sold as; a list names a table's columns in order"},
        {OPTION_GPUS, NULL}, {OPTION_SPARSE, "the claim on the command line is labelled sparse"}),
    CMD_COLUMNS(audit_columns),
    .page_columns = "explanation",
    .alarm_column = "finding",
    .run = run_audit,
};
