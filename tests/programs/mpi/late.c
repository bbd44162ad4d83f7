/* Knows nothing of MPI. Loads a library privately, and runs the `main` in it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    void *library = count > 1 ? dlopen(words[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
    int (*start)(int, char **) = library ? (int (*)(int, char **))dlsym(library, "main") : NULL;
    if (!start) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    return start(count - 1, words + 1);
}
