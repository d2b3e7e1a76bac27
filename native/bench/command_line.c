/* IOR's command line. */
#include <strings.h>

#include "engine.h"

#define VALUE(letter, type, field, help)                                                           \
    ((option_help){letter, NULL, help, OPTION_OPTIONAL_ARGUMENT, type, &params->field})
#define SWITCH(letter, field, help)                                                                \
    ((option_help){letter, NULL, help, OPTION_FLAG, 'd', &params->field})

static option_help *engine_options(IOR_param_t *params) {
    static char api_help[96];
    snprintf(api_help, sizeof api_help, "API for I/O [%s]", backend_names());
    option_help table[] = {
        VALUE('a', 's', api, api_help),
        VALUE('b', 'l', blockSize, "contiguous bytes per task and segment (8, 4k, 2m, 1g)"),
        VALUE('t', 'l', transferSize, "bytes per transfer"),
        VALUE('s', 'l', segmentCount, "segments"),
        VALUE('i', 'd', repetitions, "repetitions"),
        VALUE('o', 's', testFileName, "test file"),
        SWITCH('w', writeFile, "write"),
        SWITCH('r', readFile, "read"),
        SWITCH('W', checkWrite, "check the data after writing, untimed"),
        SWITCH('R', checkRead, "check the data while reading"),
        VALUE('G', 'd', setTimeStampSignature, "data signature; 0 takes the clock"),
        VALUE('l', 's', buffer_type, "data pattern; with offset, no two transfers are alike"),
        SWITCH('F', filePerProc, "one file per task"),
        SWITCH('c', collective, "collective I/O"),
        SWITCH('V', useFileView, "use an MPI file view"),
        SWITCH('C', reorderTasks, "read what a task on another node wrote"),
        VALUE('Q', 'd', taskPerNodeOffset, "how many nodes away -C reads"),
        SWITCH('e', fsync, "fsync after the last write"),
        SWITCH('Y', fsyncPerWrite, "fsync after each write"),
        SWITCH('k', keepFile, "keep the test file"),
        SWITCH('E', useExistingTestFile, "do not remove the test file before writing"),
        SWITCH('z', randomOffset, "transfer in random order"),
        SWITCH('g', intraTestBarriers, "barriers between open, transfers and close"),
        VALUE('D', 'd', deadlineForStonewalling, "seconds after which a phase stops; 0 for never"),
        VALUE('O', 's', directives,
              "stoneWallingWearOut=1: at -D, all catch up with the furthest; "
              "stoneWallingStatusFile=FILE: tells a later read how far that was"),
        SWITCH('H', showHints, "show MPI hints"),
        VALUE('U', 's', hintsFileName, "file of IOR_HINT__MPI__key=value lines"),
        LAST_OPTION,
    };
    return iorig_copy(table, sizeof table);
}

void describe_options(command_line *line) {
    *line = (command_line){0};
    IOR_param_t *params = &line->params;
    params->api = backends[0]->name;
    params->testFileName = "testFile";
    params->buffer_type = "timestamp";
    params->blockSize = 1 << 20;
    params->transferSize = 1 << 18;
    params->segmentCount = params->repetitions = params->taskPerNodeOffset = 1;
    line->tables[0] = engine_options(params);
    for (int i = 0; backends[i] != NULL; i++)
        if (backends[i]->get_options != NULL)
            line->tables[1 + i] = backends[i]->get_options(&line->backend_options[i], NULL);
}

void free_options(command_line *line) {
    free(line->params.stoneWallingStatusFile);
    for (int i = 0; i <= MAX_BACKENDS; i++)
        free(line->tables[i]);
    for (int i = 0; i < MAX_BACKENDS; i++)
        free(line->backend_options[i]);
}

void print_help(const command_line *line) {
    printf("iorig-bench-%s: iorig's built-in engine. Its flags mean what they do in IOR 3.3.0.\n\n"
           "Usage: mpirun -n TASKS iorig-bench [OPTION...]\n\n",
           IORIG_VERSION);
    for (int i = 0; i <= MAX_BACKENDS; i++)
        print_options_help(line->tables[i]);
}

static bool select_backend(command_line *line) {
    IOR_param_t *params = &line->params;
    params->backend = aiori_select(params->api);
    if (params->backend == NULL)
        return iorig_refuse("this iorig-bench has no API \"%s\"; -a takes %s", params->api,
                            backend_names());
    params->api = params->backend->name;
    for (int i = 0; backends[i] != NULL; i++)
        if (backends[i] == params->backend)
            params->backend_options = line->backend_options[i];
    return true;
}

static bool store_directive(IOR_param_t *params, const char *key, const char *value) {
    if (strcasecmp(key, "stoneWallingWearOut") == 0) {
        params->stoneWallingWearOut = strcmp(value, "1") == 0;
        return params->stoneWallingWearOut || strcmp(value, "0") == 0 ||
               iorig_refuse("-O %s takes 0 or 1, not \"%s\"", key, value);
    }
    if (strcasecmp(key, "stoneWallingStatusFile") != 0)
        return iorig_refuse("iorig-bench does not take \"-O %s\"; it knows stoneWallingWearOut and "
                            "stoneWallingStatusFile, and IOR itself has the rest",
                            key);
    if (*value == '\0')
        return iorig_refuse("-O %s needs a file name", key);
    free(params->stoneWallingStatusFile);
    params->stoneWallingStatusFile = iorig_copy(value, strlen(value) + 1);
    return true;
}

/* Takes the value of one -O, which may be given several times. */
static bool store_directives(IOR_param_t *params) {
    char *list = iorig_copy(params->directives, strlen(params->directives) + 1), *rest = list;
    params->directives = NULL;
    bool stored = true;
    while (stored && rest != NULL) {
        char *value = strsep(&rest, ","), *key = strsep(&value, "=");
        stored = store_directive(params, key, value ? value : "");
    }
    free(list);
    return stored;
}

bool parse_arguments(command_line *line, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const option_help *option = NULL;
        for (int table = 0; table <= MAX_BACKENDS && option == NULL; table++)
            option = find_option(line->tables[table], argv[i]);
        if (option == NULL)
            return iorig_refuse("iorig-bench does not take \"%s\"; -h lists its options, and IOR "
                                "itself has the rest",
                                argv[i]);
        if (!store_option(option, argv, &i) ||
            (line->params.directives != NULL && !store_directives(&line->params)))
            return false;
    }
    return select_backend(line);
}
