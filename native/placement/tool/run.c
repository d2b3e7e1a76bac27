/* Starts a program with the library preloaded. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "site.h"

#define LIBRARY "libiorig_placement.so"

/* This program's run path leads to it. Loading it proves that preloading will work. */
static char *library_path(void) {
    struct link_map *loaded;
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded))
        errx(BAD_INPUT, "%s; install iorig again", dlerror());
    char *path = realpath(loaded->l_name, NULL);
    if (!path)
        err(BAD_INPUT, "%s", loaded->l_name);
    return path;
}

int print_library(void) {
    char *path = library_path();
    puts(path);
    free(path);
    return DONE;
}

static void append_to(const char *variable, const char *item) {
    const char *before = getenv(variable);
    char *joined;
    if (asprintf(&joined, "%s%s%s", before ? before : "", before && *before ? ":" : "", item) < 0 ||
        setenv(variable, joined, 1))
        err(FAILED, "cannot set %s", variable);
    free(joined);
}

/* The program's children may work in other directories. */
static void export_absolute_paths(const settings *chosen) {
    unsetenv(SETTING_PREFIX "DIRECTORIES");
    for (int i = 0; i < chosen->directories.count; i++)
        append_to(SETTING_PREFIX "DIRECTORIES", chosen->directories.items[i]);
    if (setenv(SETTING_PREFIX "UNDER", chosen->under, 1) ||
        (chosen->site && setenv(SETTING_PREFIX "SITE", chosen->site, 1)))
        err(FAILED, "cannot set the environment");
}

int run_preloaded(const iorig_placement *placer, char **program) {
    problem found;
    if (placer->chosen.site && !site_check(placer->chosen.site, &found))
        errx(BAD_INPUT, "%s", found.text);
    char *library = library_path();
    export_absolute_paths(&placer->chosen);
    /* The loader splits LD_PRELOAD at blanks, and its search path only at colons. */
    bool has_blank = strchr(library, ' ');
    append_to("LD_PRELOAD", has_blank ? LIBRARY : library);
    if (has_blank)
        append_to("LD_LIBRARY_PATH", dirname(library));
    free(library);
    execvp(program[0], program);
    err(errno == ENOENT ? 127 : 126, "cannot run %s", program[0]);
}
