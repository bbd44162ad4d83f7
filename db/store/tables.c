/* The tables that sources declare. */
#include <stdio.h>

#include "db/store/database_private.h"

uint32_t database_table_count(const struct database *db)
{
    return (uint32_t)db->tables_name->rows;
}

struct table database_table(struct database *db, uint32_t number)
{
    const struct range fields = database_range(db->tables_fields_end, number, db->fields_name);
    const uint64_t strings = db->strings_end->rows;
    struct table table = { .name = database_below(db->tables_name, number, strings),
                           .description = database_below(db->tables_description, number, strings) };
    /* A later release may add fields beyond those that fit. */
    for (uint64_t at = fields.start; at < fields.end && table.field_count < MAX_FIELDS; at++)
        table.fields[table.field_count++] =
            (struct field){ .name = database_below(db->fields_name, at, strings),
                            .type = database_below(db->fields_type, at, FIELD_TYPES),
                            .unit = database_below(db->fields_unit, at, strings),
                            .decimals = database_below(db->fields_decimals, at, MAX_DECIMALS + 1) };
    return table;
}

struct column *database_cells_column(struct database *db, size_t table, size_t number)
{
    char name[48];
    snprintf(name, sizeof name, CELLS_COLUMN, table, number);
    return column_file_find(db->file, name);
}

struct table_cells database_cells(struct database *db, uint32_t number)
{
    struct table_cells cells = { .table = database_table(db, number) };
    for (size_t i = 0; i <= cells.table.field_count; i++) {
        cells.columns[i] = database_cells_column(db, number, i);
        if (!cells.columns[i] || cells.columns[i]->rows != cells.columns[0]->rows) {
            column_reject(db->tables_name, number, "a table lacks some of its cells");
            return (struct table_cells){ 0 };
        }
    }
    cells.row_count = cells.columns[0]->rows;
    return cells;
}

uint32_t database_cell_thread(struct database *db, const struct table_cells *cells, uint64_t row)
{
    return database_below(cells->columns[0], row, db->overview.threads);
}

uint64_t database_cell(struct database *db, const struct table_cells *cells, uint64_t row,
                       size_t field)
{
    struct column *column = cells->columns[field + 1];
    if (cells->table.fields[field].type == FIELD_TEXT)
        return database_below(column, row, db->strings_end->rows);
    if (cells->table.fields[field].type == FIELD_CONTEXT)
        return database_stored_context(db, column, row);
    return column_get(column, row);
}
