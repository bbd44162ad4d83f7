/* The constants of HPCToolkit's database format 4.0, for its reader and its writer. */
#ifndef DB_SOURCES_HPCTOOLKIT_FORMAT_H
#define DB_SOURCES_HPCTOOLKIT_FORMAT_H

#include "db/model.h"

#define HPC_MAGIC "HPCTOOLKIT"

struct hpc_file_type {
    const char *name, *tag, *footer;
    unsigned sections;
};

#define HPC_META ((struct hpc_file_type){ "meta.db", "meta", "_meta.db", HPC_META_SECTIONS })
#define HPC_PROFILE ((struct hpc_file_type){ "profile.db", "prof", "_prof.db", 2 })
#define HPC_CCT ((struct hpc_file_type){ "cct.db", "ctxt", "__ctx.db", 1 })
#define HPC_TRACE ((struct hpc_file_type){ "trace.db", "trce", "trace.db", 1 })

enum { HPC_MAJOR_VERSION = 4, HPC_HEADER_SIZE = 16, HPC_SECTION_SIZE = 16, HPC_FOOTER_SIZE = 8 };

enum hpc_meta_section {
    HPC_GENERAL,
    HPC_ID_NAMES,
    HPC_METRICS,
    HPC_CONTEXTS,
    HPC_STRINGS,
    HPC_MODULES,
    HPC_FILES,
    HPC_FUNCTIONS,
    HPC_META_SECTIONS,
};

/* The least sizes of records. A later minor version may add to most. */
enum {
    HPC_METRIC_SIZE = 32,
    HPC_INSTANCE_SIZE = 16,
    HPC_STATISTIC_SIZE = 24,
    HPC_SCOPE_SIZE = 16,
    HPC_PATH_SIZE = 16, /* a module or a file */
    HPC_FUNCTION_SIZE = 40,
    HPC_ENTRY_SIZE = 32,
    HPC_CONTEXT_SIZE = 32,
    HPC_PROFILE_SIZE = 48,
    HPC_VALUE_SIZE = 10,
    HPC_INDEX_SIZE = 12,
    HPC_ID_SIZE = 16,
    HPC_CCT_BLOCK_SIZE = 32,
    HPC_TRACE_SIZE = 24,
    HPC_ELEMENT_SIZE = 12,
};

enum hpc_scope_type { HPC_CUSTOM, HPC_POINT, HPC_EXECUTION, HPC_TRANSITIVE };
enum hpc_entry_type { HPC_UNKNOWN_ENTRY, HPC_MAIN_THREAD, HPC_APPLICATION_THREAD };
enum hpc_relation { HPC_ENCLOSED, HPC_CALLED, HPC_INLINED };
enum hpc_lexical_type { HPC_FUNCTION, HPC_LOOP, HPC_LINE, HPC_INSTRUCTION };
enum { HPC_HAS_FUNCTION = 1, HPC_HAS_LINE = 2, HPC_HAS_POINT = 4 };
enum { HPC_IS_COPIED = 1, HPC_IS_SUMMARY = 1, HPC_IS_PHYSICAL = 1, HPC_COMBINE_SUM = 0 };

/* Our frames for the entry points, by type. */
#define HPC_ENTRY_FRAMES                                                                           \
    {                                                                                              \
        "<partial stack>", MAIN_THREAD_FRAME, "<application thread>"                               \
    }
/* Copies of source files lie below this folder, by their absolute paths. */
#define HPC_COPIES "src"

/*
 * The description of a database that we wrote has a line for each metric whose name there does not
 * tell its own name and unit: HPC_RENAMED, its position, " in UNIT", and perhaps " was: NAME".
 */
#define HPC_OUR_MARK "Written by tview"
#define HPC_RENAMED "\n- Metric "
/* Before the options that narrowed the profile, if any did. */
#define HPC_SELECTION "\n- Selection: "
/* The profile had no frames for the two kinds of thread, so it is read back without them. */
#define HPC_INFERRED_ENTRIES "\n- Entry points were inferred from the threads"

/* The format has no units, but a metric's name often tells. */
const char *hpc_unit(const char *metric_name);

#endif
