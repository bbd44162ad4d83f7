/*
 * The outline of one binary: its functions, inlined calls and loops as a tree, and for each run of
 * instructions the innermost of them and the source line. This is what `db` needs of `struct`.
 *
 * Addresses are the ELF file's virtual addresses: a run-time address less the load bias.
 * Strings belong to the outline and are never NULL: "" and line 0 mean unknown.
 * Different outlines may be made and used in different threads at once.
 */
#ifndef STRUCT_OUTLINE_H
#define STRUCT_OUTLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/intern.h"
#include "common/module_id.h"

#define OUTLINE_NO_PARENT UINT32_MAX

enum outline_kind { OUTLINE_FUNCTION, OUTLINE_INLINE, OUTLINE_LOOP };

/* Their names, in a structure file and in CSV. */
extern const char *const outline_kinds[3];

struct outline_scope {
    enum outline_kind kind;
    uint32_t parent; /* an earlier scope; OUTLINE_NO_PARENT for a function, and only for one */
    /*
     * Demangled; "" for a loop. A function without a symbol is `MODULE+0xADDRESS`. The inlined and
     * out-of-line copies of one function have the same name, file and line, if they are in one
     * compilation unit. Another unit may leave out the parameters or the line.
     */
    const char *name;
    const char *file; /* where the function is defined, or the loop statement stands */
    uint32_t line;
    const char *call_file; /* where an inlined call stands in its host */
    uint32_t call_line;
    uint64_t address; /* a function's entry, a loop's header, an inlined call's first instruction */
    uint16_t vector_bits; /* of a loop: the register width of its widest copy, or 0 */
};

struct outline_span {
    uint64_t start, end;
    uint32_t scope; /* the innermost */
    uint32_t line;
    const char *file;
};

struct outline {
    char id[MODULE_ID_SIZE];
    const char *path;             /* of the binary, when it was analysed */
    struct outline_scope *scopes; /* in pre-order */
    size_t scope_count;
    struct outline_span *spans; /* sorted and disjoint */
    size_t span_count;
    const char **warnings; /* what went wrong or is missing in the analysis, for the user */
    size_t warning_count;
    bool has_debug_info;   /* without it there are no lines and no inlined calls */
    uint32_t source_count; /* that outline_count_sources found usable when it was made */
    struct string_table strings;
};

struct outline_request {
    const char *path;
    const char *id;   /* NULL, or the one that the binary must have */
    const char *name; /* MODULE in made-up names; NULL for the base name of `path` */
    /* Sorted. Only the functions that hold one of them are analysed; NULL means all functions. */
    const uint64_t *addresses;
    size_t address_count;
    unsigned jobs; /* threads; 0 means 1 */
    /* Optional. Told now and then, in the caller's thread, how many functions are done. */
    void (*progress)(uint64_t done, uint64_t total);
};

/* A function comes out the same whichever others are analysed with it. NULL on failure. */
struct outline *outline_analyse(const struct outline_request *request, struct error *err);
/* Reads a structure file. NULL on failure. */
struct outline *outline_read(const char *path, struct error *err);
void outline_destroy(struct outline *outline);

/* The span that holds `address`, or NULL if no analysed function does. */
const struct outline_span *outline_find(const struct outline *outline, uint64_t address);

/* The files that hold its loops, as keys of type `const char *`. The caller frees the table. */
struct key_table outline_loop_files(const struct outline *outline);

struct source_census {
    uint32_t usable, newer; /* than the binary */
    const char *example;    /* of the latter */
};

/* Among the files that hold its loops. */
struct source_census outline_count_sources(const struct outline *outline, const char *binary);
/* Of two outlines of the same code: was the first made with more at hand? */
bool outline_says_more(const struct outline *outline, const struct outline *other);
/* Whether no outline that was made with up to `source_count` source files can say more. */
bool outline_is_full(const struct outline *outline, uint32_t source_count);
/*
 * Replaces `*best`, which may be NULL, by the structure file at `path` if that says more, and
 * returns whether it did. Sets `err` only if the file cannot be read.
 */
bool outline_read_better(const char *path, struct outline **best, struct error *err);

/* A binary as a run knows it. Start zeroed, and free `paths`. */
struct measured_module {
    const char *id;
    const char *path; /* when it was measured; the first of `paths` in the alphabet */
    struct string_table paths;
};

void measured_module_add_path(struct measured_module *module, const char *path);
/*
 * Where the same binary is now: at one of its paths, in one of the folders `runs`, or in the
 * current one. The caller frees it. On failure `err` has a clause that says what became of it.
 */
char *outline_locate(const struct measured_module *module, const struct string_table *runs,
                     struct error *err);

/* The static variable at an address, as in "table+0x40"; or NULL. The caller frees it. */
char *outline_name_variable(const char *path, uint64_t address);

/* The id of a binary, and that of the binary a structure file describes. Both are quick. */
bool outline_binary_id(const char *path, char id[MODULE_ID_SIZE], struct error *err);
bool outline_file_id(const char *path, char id[MODULE_ID_SIZE], struct error *err);

#endif
