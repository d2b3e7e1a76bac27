/* mdtest's command line. */
#include <limits.h>
#include <sys/stat.h>

#include "mdbench.h"

#define VALUE(letter, type, field, help)                                                           \
    { letter, NULL, help, OPTION_OPTIONAL_ARGUMENT, type, &given.field }
#define SWITCH(letter, field, help)                                                                \
    { letter, NULL, help, OPTION_FLAG, 'd', &given.field }

/* What the names of the tree and of a file add to -d, at most. */
enum { LONGEST_SUFFIX = 100 };

static settings given = {.directory = "./out"};

static const option_help options[] = {
    VALUE('n', 'l', files, "files for each task"),
    VALUE('d', 's', directory, "directory to work in"),
    SWITCH('F', only_files, "files only, no directories; required"),
    SWITCH('u', directory_per_task, "a directory for each task, not one for all"),
    SWITCH('C', runs[CREATE], "create; without any of -C -T -E -r, all four run"),
    SWITCH('T', runs[STAT], "stat"),
    SWITCH('E', runs[READ_BACK], "read"),
    SWITCH('r', runs[REMOVE], "remove"),
    VALUE('w', 'l', write_bytes, "bytes to write to each file"),
    VALUE('e', 'l', read_bytes, "bytes to read from each file"),
    SWITCH('y', sync_each_file, "fsync each file after writing"),
    SWITCH('Y', sync_each_phase, "sync the node at the end of each phase, timed"),
    VALUE('N', 'd', shift, "how many nodes further each phase moves"),
    VALUE('W', 'd', time_limit, "seconds of creating, after which all catch up with the furthest"),
    VALUE('x', 's', status_file, "file that tells a later run how far -W got"),
    SWITCH('P', print_times, "print times as well as rates"),
    {0},
};

void print_help(void) {
    printf("iorig-mdbench-%s: iorig's built-in metadata benchmark. Its flags mean what they do in "
           "mdtest 3.3.0.\n\nUsage: mpirun -n TASKS iorig-mdbench -F -n FILES [OPTION...]\n\n",
           IORIG_VERSION);
    print_options_help(options);
}

static bool parse_arguments(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const option_help *option = find_option(options, argv[i]);
        if (option == NULL)
            return iorig_refuse("iorig-mdbench does not take \"%s\"; -h lists its options, and "
                                "mdtest itself has the rest",
                                argv[i]);
        if (!store_option(option, argv, &i))
            return false;
    }
    return true;
}

static bool check_amounts(void) {
    if (!given.only_files)
        return iorig_refuse("iorig-mdbench measures files only; add -F");
    if (given.files < 1 || given.files > LLONG_MAX / given.layout.tasks)
        return iorig_refuse("-n must be from 1 to %lld, not %lld", LLONG_MAX / given.layout.tasks,
                            given.files);
    if (given.write_bytes < 0 || given.read_bytes < 0 || given.shift < 0 || given.time_limit < 0)
        return iorig_refuse("-w, -e, -N and -W must not be negative");
    if (given.runs[CREATE] && given.runs[READ_BACK] && given.read_bytes > given.write_bytes)
        return iorig_refuse("-e (%lld) must not exceed -w (%lld)", given.read_bytes,
                            given.write_bytes);
    if (given.status_file == NULL)
        return true;
    if (given.runs[CREATE])
        return given.time_limit || iorig_refuse("creating keeps a status file only with -W");
    given.files = load_status(given.status_file, given.files);
    return given.files > 0;
}

static bool make_directory(void) {
    if (strlen(given.directory) + LONGEST_SUFFIX > PATH_MAX)
        return iorig_refuse("-d takes at most %d bytes", PATH_MAX - LONGEST_SUFFIX);
    int error = rank == 0 && mkdir(given.directory, 0775) != 0 ? errno : 0;
    MPI_Bcast(&error, 1, MPI_INT, 0, testComm);
    return error == 0 || error == EEXIST ||
           iorig_refuse("cannot make the directory \"%s\": errno %d, %s", given.directory, error,
                        strerror(error));
}

bool read_settings(settings *chosen, int argc, char **argv) {
    if (!parse_arguments(argc, argv))
        return false;
    int *runs = given.runs;
    if (!runs[CREATE] && !runs[STAT] && !runs[READ_BACK] && !runs[REMOVE])
        runs[CREATE] = runs[STAT] = runs[READ_BACK] = runs[REMOVE] = true;
    rank_layout layout = given.layout = survey_machine();
    if (!check_amounts() || !make_directory())
        return false;
    long long step = layout.nodes > 1 && layout.in_blocks ? layout.tasks_on_first_node : 1;
    given.shift = (int)(given.shift * step % layout.tasks);
    *chosen = given;
    return true;
}
