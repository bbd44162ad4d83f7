/*
 * Names and paths come from other people's files. These functions keep them text wherever they go.
 * All of them append to `out`.
 */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"

/* Valid UTF-8 without control characters, fit for XML: any other byte becomes `\xNN`. */
void text_clean(struct buffer *out, const char *text);
/* Like text_clean, and also escapes what the locale's terminal cannot show. Returns the width. */
size_t text_printable(struct buffer *out, const char *text);
size_t text_width(const char *text);

enum text_cut { CUT_END, CUT_MIDDLE, CUT_START };

/* text_printable in at most `width` columns, with `..` where it was cut. Returns the width. */
size_t text_fit(struct buffer *out, const char *text, size_t width, enum text_cut cut);

/* text_clean in at most `count` characters, whatever the locale, with `..` for a cut end. */
void text_clip(struct buffer *out, const char *text, size_t count);

/* One CSV field, quoted if needed. A `'` goes before what a spreadsheet would run as a formula. */
void text_csv(struct buffer *out, const char *text);
/* One JSON string, with its quotes. */
void text_json(struct buffer *out, const char *text);
/* The content of an XML element or attribute. */
void text_xml(struct buffer *out, const char *text);
/* One word for a POSIX shell, quoted if needed. */
void text_shell(struct buffer *out, const char *text);

/* 1234567 as `1,234,567`. Returns `digits`. */
enum { TEXT_COUNT_SIZE = 27 };
const char *text_count(char digits[TEXT_COUNT_SIZE], uint64_t count);
/* "" for one and "s" otherwise. */
const char *text_plural(uint64_t count);

/* Single-letter edits from `a` to `b`, ignoring case: for suggesting the name that was meant. */
size_t text_distance(const char *a, const char *b);

#endif
