#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/progress.h"
#include "common/text.h"
#include "db/commands/commands.h"
#include "db/query/view.h"
#include "db/sources/build.h"
#include "db/sources/remap.h"
#include "db/store/database.h"
#include "db/store/draft.h"

enum { OPTION_NO_CACHE = 256, OPTION_NO_MPI, MAX_JOBS = 1024 };

static int print_help(void)
{
    printf("Usage: %s build [OPTION]... [INPUT]...\n"
           "Merge measured runs and their binaries' structure into a database.\n"
           "An INPUT is a run, or a folder of runs for its newest (default: measurements).\n"
           "It may also be an HPCToolkit database, perf.data, the output of perf script, or\n"
           "folded stacks. Text may be packed with gzip or zstd, and - is standard input.\n"
           "Under mpirun or srun, all ranks build one database together.\n\n"
           "  -o, --output=DIR  where to write it (default: database); a database that is\n"
           "                    there becomes DIR.old\n"
           "  -j, --jobs=N      use N threads (default: one for each CPU, up to 8)\n"
           "  -R, --remap=OLD=NEW\n"
           "                    a run's sources and binaries below OLD are now below NEW\n"
           "      --no-cache    accepted as by struct; a build uses no cache anyway\n"
           "      --no-mpi      build alone, even if an MPI launcher started this\n"
           "  -h, --help        show this help\n",
           cli_db);
    return cli_finish(EXIT_SUCCESS);
}

static void announce(const struct overview *o, const struct draft *draft)
{
    char samples[TEXT_COUNT_SIZE], threads[TEXT_COUNT_SIZE], ranks[TEXT_COUNT_SIZE];
    for (size_t i = 0; i < o->note_count; i++)
        cli_message("note: %s", o->notes[i]);
    struct buffer line = { 0 };
    buffer_printf(&line, "wrote %s: ", draft->target);
    if (o->samples)
        buffer_printf(&line, "%s sample%s from ", text_count(samples, o->samples),
                      text_plural(o->samples));
    buffer_printf(&line, "%s thread%s", text_count(threads, o->threads), text_plural(o->threads));
    if (o->ranks > 1)
        buffer_printf(&line, " of %s ranks", text_count(ranks, o->ranks));
    buffer_printf(&line, " in %s", o->origin);
    cli_message("%s", buffer_text(&line));
    if (draft->replaced)
        cli_message("the previous one is now %s.old", draft->target);
    line.size = 0;
    if (strcmp(draft->target, "database") != 0) {
        const bool needs_folder = *draft->target == '-' || view_type_named(draft->target);
        buffer_printf(&line, " %s", needs_folder ? "./" : "");
        text_shell(&line, draft->target);
    }
    cli_message("next: %s%s, or %s report%s", cli_tview, buffer_text(&line), cli_db,
                buffer_text(&line));
    buffer_free(&line);
}

/* Whether that rule is the one that moves the path, and to a file that is there. */
static bool leads_to_file(const struct string_table *remaps, uint32_t rule, const char *path)
{
    char *own = remap_by(remaps->texts[rule], path), *now = own ? remap_path(remaps, path) : NULL;
    const bool leads = own && *path && strcmp(own, now) == 0 && file_exists(now);
    free(own);
    free(now);
    return leads;
}

static void warn_of_idle_remaps(struct database *db, const struct string_table *remaps)
{
    for (uint32_t rule = 0; rule < remaps->count; rule++) {
        struct scope last = { 0 };
        bool is_used = false;
        for (uint32_t i = 1; !is_used && i < database_scope_count(db); i++) {
            const struct scope scope = database_scope(db, i);
            const char *file = database_string(db, scope.file),
                       *binary = database_string(db, database_module(db, scope.module).path);
            is_used = (scope.file != last.file && leads_to_file(remaps, rule, file)) ||
                      (scope.module != last.module && leads_to_file(remaps, rule, binary));
            last = scope;
        }
        if (!is_used)
            cli_message("warning: --remap %s finds no source or binary of this run; '%s report "
                        "functions --format csv' shows the old paths",
                        remaps->texts[rule], cli_db);
    }
}

/* Of libraries' sources most are missing anyway. */
static void warn_of_missing_main(struct database *db)
{
    struct buffer text = { 0 };
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (!scope.file || strcmp(database_string(db, scope.name), "main") != 0)
            continue;
        if (!database_source(db, scope.file, &text, &(bool){ false }))
            cli_message("warning: the database has no copy of %s; if the sources have moved, "
                        "build with -R OLD=NEW",
                        database_string(db, scope.file));
        break;
    }
    buffer_free(&text);
}

static bool check_remaps(const struct build *plan, const struct string_table *remaps,
                         struct error *err)
{
    return !remaps->count || plan->source == &measurement_source ||
           error_set(
               err,
               "%s: a build takes --remap only for measured runs; give it to %s or '%s report'",
               plan->inputs->name, cli_tview, cli_db);
}

static bool check_inputs(const char *const *inputs, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (database_is_at(inputs[i]))
            return error_set(err, "%s: is a database already; open it with %s, or name a run",
                             inputs[i], cli_tview);
    return true;
}

/* Another tool's database is never written to. */
static bool check_output(const struct build *plan, const char *output, struct error *err)
{
    char *parent = input_folder(&(struct input){ .path = output, .type = INPUT_FILE });
    const struct input *input = plan->inputs;
    const bool is_inside = plan->source->files != FILES_GROW && input->type == INPUT_FOLDER &&
                           path_is_inside(parent, input->path);
    free(parent);
    return !is_inside || error_set(err,
                                   "%s: would be written into %s, which is left alone; choose "
                                   "another folder with -o DIR",
                                   output, input->name);
}

static int build(const char *output, const char *const *inputs, size_t count,
                 const struct source_options *options)
{
    struct error err;
    struct draft draft = { 0 };
    struct database *db = NULL;
    struct build plan = { 0 };
    struct team *team = options->team ? options->team : &TEAM_OF_ONE;
    bool ok = team->member ||
              (check_inputs(inputs, count, &err) && build_create(&plan, inputs, count, &err) &&
               check_remaps(&plan, options->remaps, &err) && check_output(&plan, output, &err) &&
               draft_create(&draft, output, &err));
    ok = team_agree(team, ok, &err) && ok;
    if (ok)
        ok = team->member
                 ? build_help(options, &err)
                 : build_database(&plan, draft.folder, true, options, &err) &&
                       (db = database_open(draft.folder, &err)) && draft_publish(&draft, &err);
    if (db && ok) {
        warn_of_idle_remaps(db, options->remaps);
        if (plan.source == &measurement_source)
            warn_of_missing_main(db);
        announce(database_overview(db), &draft);
    } else if (!team->member) {
        cli_message("%s", err.text);
    }
    database_close(db);
    draft_destroy(&draft);
    build_destroy(&plan);
    return team_agree(team, ok, &err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool check_arguments(struct team *team, const char *output, const char *const *inputs,
                            size_t count, const struct string_table *remaps, struct error *err)
{
    uint64_t own = hash_text(output, 0);
    for (uint32_t i = 0; i < remaps->count; i++)
        own = hash_text(remaps->texts[i], own);
    for (size_t i = 0; i < count; i++)
        own = hash_text(inputs[i], own);
    uint64_t leaders = team->member ? 0 : own;
    team_sum(team, &leaders, 1);
    return team_agree(team,
                      own == leaders ||
                          error_set(err,
                                    "rank 0 was given other inputs, or another -o or -R\n"
                                    "for each rank to build a database of its own, add --no-mpi"),
                      err);
}

static int build_on_all_ranks(const char *output, const char *const *inputs, size_t count,
                              struct source_options options)
{
    struct team team;
    struct error err;
    if (!team_join_mpi(&team, &err)) {
        cli_message("%s", err.text);
        return EXIT_FAILURE;
    }
    if (team.member)
        progress_mute();
    else
        progress_in_lines();
    int status = EXIT_FAILURE;
    options.team = &team;
    if (check_arguments(&team, output, inputs, count, options.remaps, &err))
        status = build(output, inputs, count, &options);
    else if (!team.member)
        cli_message("%s", err.text);
    team_leave_mpi(&team);
    return status;
}

static int parse_and_build(int argc, char **argv, struct string_table *remaps)
{
    static const struct option known[] = { { "output", required_argument, NULL, 'o' },
                                           { "jobs", required_argument, NULL, 'j' },
                                           { "remap", required_argument, NULL, 'R' },
                                           { "no-cache", no_argument, NULL, OPTION_NO_CACHE },
                                           { "no-mpi", no_argument, NULL, OPTION_NO_MPI },
                                           { "help", no_argument, NULL, 'h' },
                                           { 0 } };
    struct source_options options = { .jobs = cli_default_jobs(), .remaps = remaps };
    struct error err;
    const char *output = "database";
    bool uses_mpi = team_was_launched();
    uint64_t jobs;
    for (int option; (option = getopt_long(argc, argv, ":o:j:R:h", known, NULL)) != -1;) {
        switch (option) {
        case 'o':
            if (!*optarg)
                return cli_usage_error("-o needs the name of a folder");
            output = optarg;
            break;
        case 'j':
            if (!cli_number(optarg, 1, MAX_JOBS, &jobs))
                return cli_usage_error("-j takes a number from 1 to %d, not '%s'", MAX_JOBS,
                                       optarg);
            options.jobs = (unsigned)jobs;
            break;
        case 'R':
            if (!remap_check(optarg, &err))
                return cli_usage_error("--remap: %s", err.text);
            string_table_add(remaps, optarg);
            break;
        case OPTION_NO_CACHE: /* analysing on demand is quicker than reading a cache */
            break;
        case OPTION_NO_MPI:
            uses_mpi = false;
            break;
        case 'h':
            return print_help();
        default:
            return cli_option_error(option, argv);
        }
    }
    const char *const *inputs = optind < argc ? (const char *const *)argv + optind
                                              : (const char *const[]){ "measurements" };
    const size_t count = optind < argc ? (size_t)(argc - optind) : 1;
    return uses_mpi ? build_on_all_ranks(output, inputs, count, options)
                    : build(output, inputs, count, &options);
}

int command_build(int argc, char **argv)
{
    struct string_table remaps = { 0 };
    const int status = parse_and_build(argc, argv, &remaps);
    string_table_free(&remaps);
    return status;
}
