#include "measure/program.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cursor.h"
#include "common/file.h"
#include "common/memory.h"
#include "measure/loadable.h"
#include "measure/shared/cupti_library.h"
#include "measure/shared/settings.h"

static int check_runnable(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        const bool missing = errno == ENOENT || errno == ENOTDIR;
        error_format(err, "%s: %s; check the program's path", path, strerror(errno));
        return missing ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    if (S_ISDIR(status.st_mode))
        error_format(err, "%s: is a folder; name the program to run", path);
    else if (access(path, X_OK) != 0)
        error_format(err, "%s: is not executable; if it is a program, chmod +x it", path);
    else
        return 0;
    return EXIT_CANNOT_RUN;
}

int program_find(const char *name, char **path, struct error *err)
{
    *path = NULL;
    if (strchr(name, '/')) {
        const int status = check_runnable(name, err);
        *path = status ? NULL : memory_string(name);
        return status;
    }
    const char *setting = getenv("PATH");
    char *folders = memory_string(setting ? setting : "/bin:/usr/bin");
    int status = EXIT_NOT_FOUND;
    for (char *rest = folders, *folder; status && (folder = strsep(&rest, ":"));) {
        char *candidate = path_join(*folder ? folder : ".", name);
        if (!file_is_folder(candidate) && access(candidate, F_OK) == 0)
            status = check_runnable(candidate, err);
        if (status)
            free(candidate);
        else
            *path = candidate;
    }
    free(folders);
    if (status == EXIT_NOT_FOUND && strchr(name, '='))
        error_format(err, "%s: command not found; a variable is set in front of the whole command",
                     name);
    else if (status == EXIT_NOT_FOUND && file_exists(name))
        error_format(err, "%s: command not found; for the one in this folder write ./%s", name,
                     name);
    else if (status == EXIT_NOT_FOUND)
        error_format(err, "%s: command not found; check its name and your PATH", name);
    return status;
}

/* Why an ELF file takes no preloaded library of ours, or NULL. */
static const char *elf_obstacle(const struct mapped_file *file)
{
    Elf64_Ehdr header;
    if (file->size < sizeof header || memcmp(file->bytes, ELFMAG, SELFMAG) != 0)
        return NULL;
    memcpy(&header, file->bytes, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
        return "is not an x86-64 program; only those can be measured";
    struct cursor segments = cursor_over(file->bytes, file->size);
    cursor_take(&segments, header.e_phoff);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        const uint64_t type = cursor_fixed(&segments, 4);
        cursor_take(&segments, sizeof(Elf64_Phdr) - 4);
        if (type == PT_INTERP || segments.failed)
            return NULL;
    }
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return "is not a linked program; name the executable";
    static const char loader_mark[] = "--inhibit-rpath"; /* run by name, it preloads all the same */
    if (memmem(file->bytes, file->size, RUNTIME_MARK, strlen(RUNTIME_MARK)) ||
        memmem(file->bytes, file->size, loader_mark, strlen(loader_mark)))
        return NULL;
    return "is statically linked, so nothing can be preloaded into it\n"
           "link it without -static, or with -static $(pkg-config --libs tview-measure)";
}

bool program_can_be_measured(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                     (status.st_mode & S_ISGID && status.st_gid != getgid())))
        return error_set(err,
                         "%s: is setuid or setgid, so the loader preloads nothing into it; "
                         "measure a copy without that bit",
                         path);
    struct mapped_file file;
    struct error unreadable; /* a program may be executable only */
    if (!file_map(&file, path, &unreadable))
        return true;
    const char *obstacle = elf_obstacle(&file);
    file_unmap(&file);
    return !obstacle || error_set(err, "%s: %s", path, obstacle);
}

static char *find_runtime(const char *library, struct error *err)
{
    static const char *const places[] = { RUNTIME_FROM_BIN, "../lib/tview" };
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!self) {
        error_format(err, "/proc/self/exe: %s; /proc must be mounted", strerror(errno));
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    for (size_t i = 0; i < LENGTH(places) && !found; i++) {
        char *path = memory_printf("%s/%s/%s", self, places[i], library);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found)
        error_format(err, "%s/%s/%s: is missing; run make install again", self, places[0], library);
    char *loadable = found ? loadable_path(found, err) : NULL;
    free(found);
    free(self);
    return loadable;
}

static void append_to_variable(const char *name, const char *separator, const char *value)
{
    const char *old = getenv(name);
    char *joined = old && *old ? memory_printf("%s%s%s", old, separator, value) : NULL;
    setenv(name, joined ? joined : value, 1);
    free(joined);
}

/* As when this measure is itself being measured. */
static void remove_other_runtimes(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (!preloaded || !names_runtime(preloaded))
        return;
    char *entries = memory_string(preloaded);
    unsetenv("LD_PRELOAD");
    for (char *rest = entries, *entry; (entry = strsep(&rest, ": "));)
        if (*entry && !names_runtime(entry))
            append_to_variable("LD_PRELOAD", ":", entry);
    free(entries);
}

bool program_preload_runtime(const char *library, bool with_cuda, struct error *err)
{
    remove_other_runtimes();
    char *runtime = find_runtime(library, err);
    if (!runtime)
        return false;
    const char *injected = getenv(CUDA_INJECTION);
    if (with_cuda && injected && *injected && !names_runtime(injected)) {
        free(runtime);
        return error_set(err, "cuda: " CUDA_INJECTION
                              " names another tool, and CUDA takes only one; unset it");
    }
    if (with_cuda)
        setenv(CUDA_INJECTION, runtime, 1);
    append_to_variable("LD_PRELOAD", ":", runtime);
    free(runtime);
    return true;
}

bool program_preload_collector(const char *library, struct error *err)
{
    char *path = *library == '/' ? memory_string(library) : find_runtime(library, err);
    if (!path)
        return false;
    char *joined = memory_printf("%s:%s", path, getenv("LD_PRELOAD"));
    setenv("LD_PRELOAD", joined, 1);
    free(joined);
    free(path);
    return true;
}

static bool is_open_mpi(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        return false;
    char *sibling = memory_printf("%.*sompi_info", (int)(path_base(real) - real), real);
    const bool is = strcmp(path_base(real), "orterun") == 0 ||
                    (strcmp(path_base(real), "mpirun") == 0 && file_exists(sibling));
    free(sibling);
    free(real);
    return is;
}

char **program_arguments(const char *path, char *const *command)
{
    enum { ALWAYS = 7 };
    char *names[ALWAYS + 1] = { "LD_PRELOAD",        SETTING_FOLDER, SETTING_EVENTS,
                                SETTING_ENCODINGS,   SETTING_TRACE,  SETTING_PAUSED,
                                SETTING_PAUSE_SIGNAL };
    static const char list[] = "OMPI_MCA_mca_base_env_list"; /* cannot be combined with -x */
    size_t count = 0, forwarded = ALWAYS;
    if (getenv(CUDA_INJECTION))
        names[forwarded++] = CUDA_INJECTION;
    if (!is_open_mpi(path))
        forwarded = 0;
    for (; command[count]; count++)
        if (strcmp(command[count], "mca_base_env_list") == 0)
            forwarded = 0;
    for (; forwarded && getenv(list); forwarded--)
        append_to_variable(list, ";", names[forwarded - 1]);
    if (count == 1) /* the last word must stay the user's */
        forwarded = 0;
    char **arguments = memory_new(count + 2 * forwarded + 1, sizeof *arguments), **out = arguments;
    *out++ = command[0];
    for (size_t i = 0; i < forwarded; i++) {
        *out++ = "-x";
        *out++ = names[i];
    }
    memcpy(out, command + 1, count * sizeof *out);
    return arguments;
}
