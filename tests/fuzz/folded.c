/* Folded stacks, plain or packed. The total is the sum of the lines' last words. */
#include <math.h>
#include <stdlib.h>

#include "tests/fuzz/building.h"

static long double sum_counts(char *text)
{
    long double sum = 0;
    for (char *line; (line = strsep(&text, "\r\n"));) {
        char *end = strchr(line, '\0');
        while (end > line && strchr(" \t", end[-1]))
            *--end = '\0';
        while (end > line && !strchr(" \t", end[-1]))
            end--;
        sum += strncmp(line, "# ", 2) == 0 ? 0 : strtold(end, NULL);
    }
    return sum;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    fuzz_write("stacks", bytes, size);
    struct database *db = fuzz_build("stacks", "database", 1);
    char *text = fuzz_text(bytes, size);
    const struct metric *metric = db ? database_overview(db)->metrics : NULL;
    if (metric && strstr(metric->description, "folded") && strlen(text) == size && *bytes != 0x1f &&
        *bytes != 0x28 && !strstr(text, "\xef\xbb\xbf")) {
        const long double expected = sum_counts(text);
        FUZZ_EXPECT(fabsl(metric->total / powl(10, metric->decimals) - expected) <=
                    expected * 1e-15L + size * 1e-9L);
    }
    database_close(db);
    free(text);
}
