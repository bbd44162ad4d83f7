#include "struct/describe.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"
#include "struct/cache.h"
#include "struct/output.h"
#include "struct/run_modules.h"
#include "struct/xml/xml.h"

bool job_to_stdout(const struct job *job)
{
    return job->output && strcmp(job->output, "-") == 0;
}

static void show_progress(uint64_t done, uint64_t total)
{
    progress_show("analysing functions", done, total);
}

static void count_scopes(const struct outline *outline, struct buffer *text)
{
    static const char *const nouns[] = {
        [OUTLINE_FUNCTION] = "function",
        [OUTLINE_INLINE] = "inlined call",
        [OUTLINE_LOOP] = "loop",
    };
    uint64_t counts[LENGTH(nouns)] = { 0 };
    for (size_t i = 0; i < outline->scope_count; i++)
        counts[outline->scopes[i].kind]++;
    for (size_t kind = 0; kind < LENGTH(nouns); kind++) {
        char digits[TEXT_COUNT_SIZE];
        buffer_printf(text, "%s%s %s%s", kind ? ", " : "", text_count(digits, counts[kind]),
                      nouns[kind], text_plural(counts[kind]));
    }
}

/* Where a result goes, and how it was made. */
struct delivery {
    const char *binary; /* as the user knows it */
    const char *run;    /* the folder of the run that it is a module of, or NULL */
    const char *origin; /* a remark, or NULL */
};

static void summarise(const struct outline *outline, const struct delivery *delivery,
                      const struct saved *saved)
{
    struct buffer text = { 0 };
    count_scopes(outline, &text);
    if (delivery->run && !outline->has_debug_info)
        buffer_printf(&text, ", no debug information");
    if (delivery->origin)
        buffer_printf(&text, " (%s)", delivery->origin);
    if (saved->path && !delivery->run)
        buffer_printf(&text, " -> %s", saved->path);
    if (saved->remark)
        buffer_printf(&text, "\n%s", saved->remark);
    if (!delivery->run && !outline->has_debug_info)
        buffer_printf(&text, "\nno debug information: for source lines and inlined calls, compile "
                             "with -g\nor install its debug package");
    const struct source_census sources = outline_count_sources(outline, outline->path);
    if (sources.newer && sources.usable == outline->source_count && file_exists(outline->path))
        buffer_printf(
            &text, "\nwarning: %s%s newer than the binary, so loops may have a line of their body",
            sources.example, sources.newer > 1 ? " and other source files are" : " is");
    for (size_t i = 0; i < outline->warning_count; i++)
        buffer_printf(&text, "\nwarning: %s", outline->warnings[i]);
    cli_message("%s: %s", delivery->binary, buffer_text(&text));
    buffer_free(&text);
}

/* Destroys `outline`. If that is NULL, reports `err`. */
static bool deliver(struct job *job, struct outline *outline, const struct delivery *delivery,
                    struct error *err)
{
    const struct destination destination = { job->output, delivery->run,
                                             path_base(delivery->binary), job->jobs };
    struct saved saved = { 0 };
    bool ok = outline != NULL;
    if (ok && job->printer)
        job->printer->print(outline, &job->shared);
    else if (ok && job_to_stdout(job))
        xml_write(outline, job->jobs, &job->shared);
    else if (ok)
        ok = output_structure(outline, &destination, &saved, err);
    if (ok)
        summarise(outline, delivery, &saved);
    else
        cli_message("%s", err->text);
    job->described += ok;
    free(saved.path);
    free(saved.remark);
    outline_destroy(outline);
    return ok;
}

static struct outline *analyse(const struct job *job, struct outline_request request,
                               struct delivery *delivery, struct error *err)
{
    request.jobs = job->jobs;
    request.progress = show_progress;
    bool cached = false;
    struct outline *outline =
        job->no_cache ? outline_analyse(&request, err) : cache_analyse(&request, &cached, err);
    delivery->origin = cached ? "cached" : NULL;
    return outline;
}

bool describe_binary(struct job *job, const char *path)
{
    struct delivery delivery = { .binary = path };
    struct error err;
    return deliver(job, analyse(job, (struct outline_request){ .path = path }, &delivery, &err),
                   &delivery, &err);
}

/* Replaces `*outline`, which may be NULL, by a structure file in `folder` that says more. */
static void prefer_earlier(const struct measured_module *module, const char *folder,
                           struct outline **outline, char **origin)
{
    char *path;
    struct outline *earlier = run_modules_find_structure(module, folder, &path);
    if (earlier && (!*outline || outline_says_more(earlier, *outline))) {
        outline_destroy(*outline);
        *outline = earlier;
        free(*origin);
        *origin = memory_printf("from %s", path);
    } else {
        outline_destroy(earlier);
    }
    free(path);
}

static bool describe_module(struct job *job, const struct run_modules *modules,
                            const struct measured_module *module)
{
    struct delivery delivery = { .binary = module->path, .run = modules->folder };
    struct error err;
    struct outline *outline = NULL;
    char *binary = outline_locate(module, &modules->files.runs, &err), *origin = NULL;
    if (binary)
        outline = analyse(job,
                          (struct outline_request){
                              .path = binary, .id = module->id, .name = path_base(module->path) },
                          &delivery, &err);
    else
        error_append(
            &err, ", so its code will be shown by address\n"
                  "put the measured binary or its .struct file in this folder, and run this again");
    prefer_earlier(module, modules->folder, &outline, &origin);
    prefer_earlier(module, ".", &outline, &origin);
    delivery.origin = origin ? origin : delivery.origin;
    const bool ok = deliver(job, outline, &delivery, &err);
    free(origin);
    free(binary);
    return ok;
}

bool describe_run(struct job *job, const char *path)
{
    struct run_modules modules;
    run_modules_read(&modules, path);
    const uint32_t count = modules.ids.count;
    uint32_t described = 0;
    for (uint32_t i = 0; i < count; i++)
        described += describe_module(job, &modules, &modules.list[i]);
    if (!count)
        cli_message("%s: has no samples, and so no code to describe", modules.folder);
    else if (!job->printer)
        cli_message("%s has the structure of %u of its %u module%s%s", modules.folder, described,
                    count, text_plural(count), described == count ? ", and needs no binaries" : "");
    job->run = path;
    const bool ok = count && described == count && modules.is_complete;
    run_modules_free(&modules);
    return ok;
}
