#include "db/report/lens_options.h"

#include <stdlib.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/lens_file.h"

void lens_options_list(struct option *options)
{
    for (int kind = 0; kind <= SET_REMAP; kind++)
        *options++ = (struct option){ setting_name(kind), required_argument, NULL,
                                      LENS_OPTIONS_START + kind };
    options[0] = (struct option){ "settings", required_argument, NULL, LENS_OPTION_SETTINGS };
    options[1] = (struct option){ "all-metrics", no_argument, NULL, LENS_OPTION_ALL_METRICS };
}

bool lens_options_take(struct lens_options *options, int code, const char *value, struct error *err)
{
    if (code == LENS_OPTION_ALL_METRICS)
        return options->all_metrics = true;
    return code == LENS_OPTION_SETTINGS
               ? lens_file_read(&options->lens, value, err)
               : lens_add(&options->lens, code - LENS_OPTIONS_START, value, err);
}

void lens_fault_show(const struct lens_fault *fault, struct error *err)
{
    if (!fault->formula)
        return;
    const struct error cause = *err;
    char *before = memory_printf("%.*s", (int)fault->position, fault->formula);
    error_format(err, "--formula: %.800s\n%.500s\n%*s^", cause.text, fault->formula,
                 (int)text_width(before), "");
    free(before);
}

static void warn_of_idle(const struct lens *lens)
{
    for (size_t i = 0; i < lens->count; i++) {
        const struct setting *setting = &lens->settings[i];
        if (setting->is_idle && setting->kind == SET_FORMULA)
            cli_message("warning: the formula '%s' does not fit these metrics, and is left out",
                        setting->value);
        else if (setting->is_idle && !setting->is_optional)
            cli_message("warning: the filter '%s' matches no whole name; try a * at either end",
                        setting->value);
    }
}

struct profile *lens_options_apply(struct lens_options *options, struct profile *original,
                                   int *status)
{
    struct error err;
    struct lens_fault fault;
    if (options->all_metrics)
        profile_show_all_metrics(original);
    struct profile *filtered = lens_filter(&options->lens, original);
    struct profile *profile = lens_select(&options->lens, filtered, &fault, &err);
    *status = fault.formula ? EXIT_USAGE : EXIT_FAILURE;
    if (profile) {
        warn_of_idle(&options->lens);
    } else {
        lens_fault_show(&fault, &err);
        cli_message("%s", (profile_damage(original) ? profile_damage(original) : &err)->text);
    }
    profile_close(filtered);
    profile_close(original);
    return profile;
}
