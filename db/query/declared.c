/* A table that a source declared, and the list of those. */
#include "common/progress.h"
#include "db/query/collected.h"
#include "db/query/rows.h"
#include "db/query/subject.h"

/* The cells are the `detail` of the view's root. */
static const struct table_cells *cells_of(const struct view *view)
{
    return view->root->detail;
}

static void add_columns(struct view *view)
{
    struct table_cells *cells = view->root->detail = arena_new(&view->arena, sizeof *cells);
    if (view->options.table < database_table_count(view->db))
        *cells = database_cells(view->db, view->options.table);
    thread_add_columns(view);
    for (size_t i = 0; i < cells->table.field_count; i++)
        view_add_column(view, database_string(view->db, cells->table.fields[i].name), "");
}

static void find_subject(struct view *view, const struct row *row, struct subject *subject)
{
    const struct table_cells *cells = cells_of(view);
    struct subject found = { 0 };
    uint64_t times[MAX_FIELDS];
    size_t time_count = 0;
    if (!row->parent)
        return;
    for (size_t i = 0; i < cells->table.field_count; i++) {
        const uint64_t cell = database_cell(view->db, cells, row->subject, i);
        if (cells->table.fields[i].type == FIELD_TIME)
            times[time_count++] = cell;
        if (cells->table.fields[i].type == FIELD_CONTEXT && !found.context)
            found = subject_of_context(view->profile, (uint32_t)cell);
    }
    *subject = found;
    subject->thread_plus_one = database_cell_thread(view->db, cells, row->subject) + 1;
    subject->has_time = time_count > 0;
    subject->from = time_count ? times[0] : 0;
    subject->to = time_count ? times[time_count > 1] : 0;
}

static bool has_times(const struct table *table)
{
    for (size_t i = 0; i < table->field_count; i++)
        if (table->fields[i].type == FIELD_TIME)
            return true;
    return false;
}

static void load(struct view *view, struct row *root)
{
    uint64_t from, to;
    collected_warn_of_filters(view);
    if (profile_has_time(view->profile) && !has_times(&cells_of(view)->table)) {
        error_format(&view->failure, "this table has only totals, so none for a time range");
        return;
    }
    profile_time_range(view->profile, &from, &to);
    for (uint32_t i = 0;
         i < cells_of(view)->row_count && progress_step("reading", i, cells_of(view)->row_count);
         i++) {
        struct subject subject = { 0 };
        find_subject(view, &(struct row){ .parent = root, .subject = i }, &subject);
        if (profile_has_thread(view->profile, subject.thread_plus_one - 1) &&
            (!subject.has_time || (subject.from <= to && subject.to >= from)))
            row_create(view, root, &(struct row_key){ .subject = i });
    }
}

static struct cell cell(struct view *view, const struct row *row, size_t column)
{
    struct database *db = view->db;
    const struct table_cells *cells = cells_of(view);
    if (column < THREAD_COLUMNS)
        return thread_cell(view, database_cell_thread(db, cells, row->subject), column);
    const struct field *field = &cells->table.fields[column - THREAD_COLUMNS];
    const uint64_t value = database_cell(db, cells, row->subject, column - THREAD_COLUMNS);
    if (field->type == FIELD_TEXT)
        return text_cell(database_string(db, (uint32_t)value));
    if (field->type == FIELD_CONTEXT)
        return text_cell(subject_name(view->profile,
                                      subject_of_context(view->profile, (uint32_t)value).function));
    if (field->type == FIELD_TIME)
        return time_cell(value);
    if (field->type == FIELD_INDEX)
        return index_cell(value);
    return (struct cell){ .type = CELL_AMOUNT,
                          .number = value,
                          .unit = database_string(db, field->unit),
                          .decimals = field->decimals };
}

const struct view_type table_view = {
    .name = "table",
    .summary = "the rows of one of those, named with --table",
    .shape = SHAPE_TABLE,
    .load = load,
    .add_columns = add_columns,
    .cell = cell,
    .find_subject = find_subject,
};

static void load_list(struct view *view, struct row *root)
{
    (void)root;
    for (uint32_t i = 0; i < database_table_count(view->db); i++) {
        const struct table table = database_table(view->db, i);
        struct view *rows =
            view_create_with(&table_view, view->profile, &(struct view_options){ .table = i });
        size_t count;
        view_children(rows, rows->root, &count);
        struct cell *cells = table_add(view)->detail;
        cells[0] = text_cell(database_string(view->db, table.name));
        if (!*rows->failure.text)
            cells[1] = number_cell(count);
        view_destroy(rows);
        cells[2] = text_cell(database_string(view->db, table.description));
    }
}

const struct view_type tables_view = {
    .name = "tables",
    .summary = "the tables of events that the database has",
    .shape = SHAPE_TABLE,
    .columns = "name rows description",
    .load = load_list,
};

const char *view_table_name(struct profile *profile, uint32_t table)
{
    struct database *db = profile_database(profile);
    return table < database_table_count(db) ? database_string(db, database_table(db, table).name)
                                            : NULL;
}
