/* Source or machine code, with each line's share of the cost in the margin. */
#ifndef VIEWER_PANES_CODE_H
#define VIEWER_PANES_CODE_H

#include "db/query/assembly.h"
#include "db/query/source.h"
#include "db/report/request.h"
#include "viewer/workspace.h"

struct code_place {
    uint32_t scope, function; /* for machine code, and for reports */
    uint32_t file, line;
    bool begins; /* the code begins at that line, and is not in the midst of other code */
    const char *path, *remark; /* for the title */
};

/* Start zeroed. */
struct code {
    struct workspace *workspace;
    bool is_assembly;
    bool has_had_text; /* ever */
    struct scroller list;

    struct code_place place;
    unsigned version;
    uint32_t metric;
    size_t home, bookmark;
    bool is_at_home;
    struct source_text *text;
    struct assembly assembly;
    bool has_assembly;
};

/* Goes to the place if that has changed. False if there is nothing to show of it. */
bool code_visit(struct code *code, struct workspace *workspace, const struct code_place *place,
                bool is_assembly);
void code_free(struct code *code);
/* Takes its title from the area, and all the rest if it has anything to show. */
void code_draw(struct code *code, struct area *area, bool has_focus);
/* Moves, and ACT_EDIT. */
void code_act(struct code *code, enum action action);
bool code_search(struct code *code, const struct pattern *pattern, int direction);
void code_bookmark(struct code *code, bool returns);
void code_explain(struct code *code, struct buffer *out, unsigned width);
void code_describe(const struct code *code, struct request *request);

#endif
