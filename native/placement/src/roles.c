#include "roles.h"

#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Placing these would put the ranks that make them out of step with the others. */
static char *SIDE_FILES[] = {
    ".*",                                                     /* ROMIO's */
    "md.[0-9]*",    "mmd.[0-9]*", "md.idx", "profiling.json", /* ADIOS2 */
    "*.locktest.*", "*.lock",                                 /* Open MPI */
};

static bool matches(const list *patterns, const char *path) {
    for (int i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        if (fnmatch(pattern, strchr(pattern, '/') ? path : base_name(path), 0) == 0)
            return true;
    }
    return false;
}

bool is_ignored(const settings *chosen, const char *path) {
    return matches(&(list){SIDE_FILES, COUNT_OF(SIDE_FILES)}, path) ||
           matches(&chosen->ignore, path);
}

bool is_declared_shared(const settings *chosen, const char *path) {
    return matches(&chosen->shared, path);
}

static int is_adios2(struct dl_phdr_info *library, size_t size, void *context) {
    return strstr(base_name(library->dlpi_name), "libadios2") != NULL;
}

int subfile_number(const char *path) {
    /* The folder may have any name, and whether its metadata exists yet differs among ranks. */
    if (fnmatch("data.[1-9]*([0-9])", base_name(path), FNM_EXTMATCH) ||
        (!strstr(path, ".bp/data.") && !dl_iterate_phdr(is_adios2, NULL)))
        return NONE;
    long number = strtol(strrchr(path, '.') + 1, NULL, 10);
    return number < MAX_PHASE_STRIPES ? (int)number : NONE;
}
