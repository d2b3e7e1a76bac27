/* mdtest 3.3.0's text output, column for column, under our own banner. */
#include <sys/statvfs.h>
#include <time.h>

#include "mdbench.h"

static const char *const TITLES[ROWS] = {"File creation", "File stat",     "File read",
                                         "File removal",  "Tree creation", "Tree removal"};

static void print_time(const char *event) {
    char text[32];
    time_t seconds = time(NULL);
    strftime(text, sizeof text, "%m/%d/%Y %T", localtime(&seconds));
    printf("-- %s at %s --\n\n", event, text);
}

static void print_file_system(const char *directory) {
    struct statvfs found;
    char *path = realpath(directory, NULL);
    if (path == NULL || statvfs(path, &found) != 0)
        iorig_fail_call("statfs", directory, errno);
    ior_aiori_statfs_t usage = usage_of(&found);
    printf("Path: %s\nFS: %s\n\n", path, describe_file_system(&usage));
    free(path);
}

void print_header(const settings *chosen, const bool *on_first_node, int argc, char **argv) {
    int tasks = chosen->layout.tasks;
    print_time("started");
    printf("iorig-mdbench-%s was launched with %d total task(s) on %d node(s)\n", IORIG_VERSION,
           tasks, chosen->layout.nodes);
    printf("Command line used: %s", argv[0]);
    for (int i = 1; i < argc; i++)
        printf(" '%s'", argv[i]);
    printf("\n");
    print_file_system(chosen->directory);
    printf("Nodemap: ");
    for (int i = 0; i < tasks; i++)
        putchar(on_first_node[i] ? '1' : '0');
    printf("\n%d tasks, %lld files\n", tasks, chosen->files * tasks);
    fflush(stdout);
}

void print_wear_out(const settings *chosen, const stonewall *reached) {
    if (reached->fewest == chosen->files)
        return;
    printf("Continue stonewall hit min: %lld max: %lld avg: %.1f \n", reached->fewest,
           reached->most, (double)reached->total / chosen->layout.tasks);
    fflush(stdout);
}

static double figure(double items, double seconds, bool as_time) {
    return as_time || items == 0 ? seconds : items / seconds;
}

static void print_table(const results *measured, bool as_time) {
    printf("\nSUMMARY %s: (of 1 iterations)\n"
           "   Operation                      Max            Min           Mean        Std Dev\n"
           "   ---------                      ---            ---           ----        -------\n",
           as_time ? "time" : "rate");
    const stonewall *limit = &measured->at_limit;
    for (int row = 0; row < ROWS; row++) {
        if (row == TREE_CREATE && limit->total > 0)
            printf("   File create (stonewall)   : %14s %14s %14.3f %14s\n", "NA", "NA",
                   figure((double)limit->total, limit->seconds, as_time), "NA");
        double value = figure(measured->items[row], measured->seconds[row], as_time);
        printf("   %-26s: %14.3f %14.3f %14.3f %14.3f\n", TITLES[row], value, value, value, 0.0);
    }
}

void print_summary(const settings *chosen, const results *measured) {
    print_table(measured, false);
    if (chosen->print_times)
        print_table(measured, true);
    print_time("finished");
    fflush(stdout);
}
