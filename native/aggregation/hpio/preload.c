#include "preload.h"

#include <dlfcn.h>
#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libiorig_aggregation.so"

static char *own_path(void) {
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        err(2, "cannot find this program's own file in /proc");
    return path;
}

char *library_path(void) {
    /* As CMake installed it, as pip rearranges that, and in a build tree. */
    static const char *const places[] = {LIBRARY_FOLDER, "../lib", "."};
    char *program = own_path(), *folder = dirname(program), *found = NULL;
    for (size_t i = 0; i < sizeof places / sizeof *places && !found; i++) {
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s/" LIBRARY, folder, places[i]);
        found = realpath(candidate, NULL);
    }
    if (!found)
        errx(2, LIBRARY " is neither in %s/../lib nor beside this program; install iorig again",
             folder);
    free(program);
    return found;
}

bool library_counts(long long *taken, long long *passed_on) {
    void (*counts)(long long *, long long *);
    *(void **)&counts = dlsym(RTLD_DEFAULT, "iorig_aggregation_counts");
    if (counts)
        counts(taken, passed_on);
    return counts != NULL;
}

void preload_library(char **arguments) {
    long long unused;
    if (library_counts(&unused, &unused))
        return;
    const char *others = getenv("LD_PRELOAD");
    char *library = library_path(), *list;
    if (others && strstr(others, LIBRARY))
        errx(2, "%s could not be preloaded; check it with ldd", library);
    /* The loader splits its lists at blanks, but LD_LIBRARY_PATH only at colons. */
    if (strchr(library, ' ')) {
        const char *searched = getenv("LD_LIBRARY_PATH");
        if (asprintf(&list, "%s%s%s", searched ? searched : "", searched && *searched ? ":" : "",
                     dirname(library)) < 0)
            err(2, "cannot set LD_LIBRARY_PATH");
        setenv("LD_LIBRARY_PATH", list, 1);
        library = LIBRARY;
    }
    if (asprintf(&list, "%s %s", others ? others : "", library) < 0)
        err(2, "cannot set LD_PRELOAD");
    setenv("LD_PRELOAD", list, 1);
    execv(own_path(), arguments);
    err(2, "cannot start again with " LIBRARY " preloaded");
}
