/* `show` and `count`: where files are, read from the storage, whoever put them there. */
#include <err.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "roles.h"

typedef void visitor(const char *name, const int *targets, int count, void *context);

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool is_data(const iorig_placement *placer, const FTSENT *each) {
    bool is_file =
        each->fts_info == FTS_F || (each->fts_info == FTS_SL && placer->chosen.directories.count);
    return is_file && !is_ignored(&placer->chosen, each->fts_path);
}

static int visit_files(iorig_placement *placer, visitor *visit, void *context) {
    char *roots[] = {placer->chosen.under, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!tree)
        err(BAD_INPUT, "%s", roots[0]);
    static int targets[MAX_TARGET_INDEX];
    int status = DONE;
    for (FTSENT *each; (each = fts_read(tree));) {
        bool is_lost = each->fts_info == FTS_DNR || each->fts_info == FTS_NS;
        if (!is_lost && !is_data(placer, each))
            continue;
        int count =
            is_lost ? -1
                    : iorig_placement_read_back(placer, each->fts_path, targets, COUNT_OF(targets));
        if (count >= 0) {
            const char *name = each->fts_level ? each->fts_path + strlen(roots[0]) : each->fts_name;
            visit(name + (*name == '/'), targets, count, context);
        } else {
            warnx("%s: %s", each->fts_path,
                  is_lost ? strerror(each->fts_errno) : placer->last.text);
            status = each->fts_level ? FAILED : BAD_INPUT;
        }
    }
    fts_close(tree);
    *placer->last.text = '\0';
    return status;
}

static void print_file(const char *name, const int *targets, int count, void *context) {
    for (int i = 0; i < count; i++)
        printf(i ? ",%d" : "%d", targets[i]);
    printf("%s\t%s\n", count ? "" : "-", name);
}

int show_files(iorig_placement *placer) {
    puts("targets\tfile");
    return visit_files(placer, print_file, NULL);
}

static void add_file(const char *name, const int *targets, int count, void *context) {
    long *files = context;
    for (int i = 0; i < count; i++)
        if (targets[i] >= 0 && targets[i] <= MAX_TARGET_INDEX)
            files[targets[i]]++;
}

int count_files(iorig_placement *placer) {
    static long files[MAX_TARGET_INDEX + 1];
    if (!placer_load_topology(placer))
        return BAD_INPUT;
    int status = visit_files(placer, add_file, files);
    if (status == BAD_INPUT)
        return status;
    printf("iorig-placement: files per %s:",
           placer->chosen.directories.count ? "directory" : "OST");
    for (int index = 0; index <= MAX_TARGET_INDEX; index++) {
        const target *known = topology_target(&placer->map, index);
        if (files[index] || (known && known->state == USABLE))
            printf(" %d=%ld", index, files[index]);
    }
    putchar('\n');
    return status;
}
