#include "measure/shared/usage.h"

#include <fcntl.h>

#include "common/clock.h"
#include "common/hash.h"
#include "measure/runtime/system.h"
#include "measure/shared/hush.h"

void usage_read(const char *folder, const char *name, char *text, size_t size)
{
    char path[128];
    strcpy(stpcpy(mempcpy(path, folder, strnlen(folder, sizeof path / 2)), "/"), name);
    const long fd = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC),
               length = fd < 0 ? 0 : SYSTEM(read, fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        SYSTEM(close, fd);
}

const char *usage_field(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), " \t") : "";
}

uint64_t usage_number(const char *text)
{
    uint64_t number = 0;
    while (*text >= '0' && *text <= '9')
        number = number * 10 + (uint64_t)(*text++ - '0');
    return number;
}

size_t usage_add_io(const char *folder, uint64_t values[USE_VALUES])
{
    char text[512];
    usage_read(folder, "io", text, sizeof text);
    values[USE_READ] += usage_number(usage_field(text, "rchar:"));
    values[USE_WRITTEN] += usage_number(usage_field(text, "wchar:"));
    return strlen(text);
}

bool usage_of(const char *folder, uint64_t values[USE_VALUES])
{
    char text[8192];
    usage_read(folder, "status", text, sizeof text);
    values[USE_RESIDENT] = usage_number(usage_field(text, "\nVmRSS:")) * 1024;
    values[USE_PEAK] = usage_number(usage_field(text, "\nVmHWM:")) * 1024;
    return values[USE_PEAK];
}

bool usage_append(int fd, struct monitor_record *record)
{
    record->time = clock_ns(CLOCK_MONOTONIC);
    record->checksum = hash_bytes(record, offsetof(struct monitor_record, checksum), 0);
    long written;
    HUSHED(written = SYSTEM(write, fd, record, sizeof *record));
    return written == sizeof *record;
}
