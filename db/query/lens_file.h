/* The file in which a user keeps filters, formulas and the viewer's layout; see man/tview.1. */
#ifndef DB_QUERY_LENS_FILE_H
#define DB_QUERY_LENS_FILE_H

#include "db/query/lens.h"

/* The usual file; NULL without a home. The caller frees it. */
char *lens_file_default(void);
/* Adds to the lens. A formula from the file is optional. */
bool lens_file_read(struct lens *lens, const char *path, struct error *err);
/*
 * Writes all but the selection, or nothing if it could not be read again. Creates the folder.
 * Formulas get the names of the overview's metrics, so that they keep their meaning elsewhere.
 */
bool lens_file_write(const struct lens *lens, const struct overview *overview, const char *path,
                     struct error *err);

#endif
