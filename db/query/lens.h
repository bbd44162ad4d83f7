/*
 * How a user looks at a profile: a selection, filters, formulas and preferences, as a list of named
 * texts. The same list is options of the commands, a file of settings, and a menu in the viewer.
 */
#ifndef DB_QUERY_LENS_H
#define DB_QUERY_LENS_H

#include "common/buffer.h"
#include "db/query/profile.h"

enum setting_kind {
    /* These belong to one run, and are not saved. */
    SET_RANK,
    SET_THREAD,
    SET_TIME,
    /* These change what is computed. */
    SET_FILTER,
    SET_FORMULA,
    SET_BY,
    SET_HOT_PERCENT,
    SET_REMAP,
    /* These are the viewer's layout. */
    SET_HIDE,
    SET_NUMBERS,
    SET_BARS,
    SET_STATS,
    SET_BELOW,
    SET_MOUSE,
    SETTING_KINDS,
};

struct setting {
    enum setting_kind kind;
    char *value;
    bool is_off;
    bool is_optional; /* a formula that is left out where it does not fit, instead of failing */
    bool is_idle;     /* such a formula, or a filter without a match, when last applied */
};

/* A zeroed one shows everything as it is. */
struct lens {
    struct setting *settings;
    size_t count;
};

const char *setting_name(enum setting_kind kind);
/*
 * Checks all that needs no profile. Where only one value can hold, it replaces the one before. So
 * does a remapping one of the same folder, and a formula a saved one of the same name.
 */
bool lens_add(struct lens *lens, enum setting_kind kind, const char *value, struct error *err);
/* Likewise, from a file. It is optional, and yields to a formula or remapping that was given. */
bool lens_add_saved(struct lens *lens, enum setting_kind kind, const char *value, bool is_off,
                    struct error *err);
void lens_remove(struct lens *lens, size_t index);
void lens_remove_all(struct lens *lens, enum setting_kind kind);
/* A copy with nothing else. */
struct lens lens_selection(const struct lens *lens);
void lens_remove_selection(struct lens *lens);
struct lens lens_copy(const struct lens *lens);
void lens_free(struct lens *lens);

/* The position of a setting, or the count. A NULL value stands for any. */
size_t lens_find(const struct lens *lens, enum setting_kind kind, const char *value);
/* The value in force, or else the default, which may be "". */
const char *lens_value(const struct lens *lens, enum setting_kind kind);
double lens_hot_share(const struct lens *lens);
/* Appends all values in force, between commas. */
void lens_list(const struct lens *lens, enum setting_kind kind, struct buffer *out);
/* Of a setting that has a few values: the one after the one in force. */
const char *lens_next_value(const struct lens *lens, enum setting_kind kind);
/* Whether the same settings of the kinds from `first` to `last` are in force in both. */
bool lens_agrees(const struct lens *a, const struct lens *b, enum setting_kind first,
                 enum setting_kind last);
/* Where a file is now, by the remapping of the deepest folder that fits. The caller frees it. */
char *lens_remap(const struct lens *lens, const char *path);

/* Appends the selection and the filters in words, as in "rank 0-3, filter self:f*". */
void lens_describe(const struct lens *lens, struct buffer *out);
/* Appends the options of `db report` that are not the layout, each after a space. */
void lens_options(const struct lens *lens, bool with_selection, struct buffer *out);

/* Each gives a new profile. */
struct profile *lens_filter(struct lens *lens, struct profile *original);
/* NULL on failure. If a formula is at fault, `fault` gets its setting and the position in it. */
struct lens_fault {
    const char *formula;
    size_t position;
};
struct profile *lens_select(struct lens *lens, struct profile *filtered, struct lens_fault *fault,
                            struct error *err);

#endif
