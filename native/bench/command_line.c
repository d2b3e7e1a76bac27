/* IOR's command line. What IOR would misread in silence, such as -wr or 1.5m, is refused. */
#include <ctype.h>
#include <limits.h>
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
    for (int i = 0; i <= MAX_BACKENDS; i++)
        free(line->tables[i]);
    for (int i = 0; i < MAX_BACKENDS; i++)
        free(line->backend_options[i]);
}

bool asks_for_help(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "-h") == 0 || strcmp(argv[i], "--help") == 0)
            return true;
    return false;
}

static void print_option(const option_help *option) {
    int width =
        option->longVar ? printf("  --%s", option->longVar) : printf("  -%c", option->shortVar);
    if (option->arg != OPTION_FLAG) {
        if (option->type == 's') {
            const char *text = *(char **)option->variable;
            width += printf("=%s", text ? text : "FILE");
        } else {
            width += printf("=%lld", option->type == 'd' ? *(int *)option->variable
                                                         : *(long long *)option->variable);
        }
    }
    printf("%*s%s\n", width < 22 ? 24 - width : 2, "", option->help);
}

void print_help(const command_line *line) {
    printf("iorig-bench-%s: iorig's built-in engine. Its flags mean what they do in IOR 3.3.0.\n\n"
           "Usage: mpirun -n TASKS iorig-bench [OPTION...]\n\n",
           IORIG_VERSION);
    for (int i = 0; i <= MAX_BACKENDS; i++)
        for (const option_help *option = line->tables[i]; option && option->help; option++)
            print_option(option);
}

/* What follows the option's name in the argument, or NULL if it names another. */
static char *after_name(const option_help *option, char *argument) {
    if (option->longVar == NULL)
        return argument[0] == '-' && argument[1] == option->shortVar ? argument + 2 : NULL;
    size_t length = strlen(option->longVar);
    if (strncmp(argument, "--", 2) != 0 || strncmp(argument + 2, option->longVar, length) != 0)
        return NULL;
    char *rest = argument + 2 + length;
    return *rest == '\0' || *rest == '=' ? rest : NULL;
}

static const option_help *find_option(const command_line *line, char *argument) {
    for (int i = 0; i <= MAX_BACKENDS; i++)
        for (const option_help *option = line->tables[i]; option && option->help; option++)
            if (after_name(option, argument) != NULL)
                return option;
    return NULL;
}

/* Like IOR, takes k, kB and KiB alike as 1024. */
static bool parse_number(const char *text, long long *number) {
    static const char units[] = "kmgtp";
    char *rest;
    errno = 0;
    *number = strtoll(text, &rest, 10);
    if (rest == text || errno != 0)
        return false;
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit != NULL) {
        if (__builtin_mul_overflow(*number, 1LL << (10 * (unit - units + 1)), number))
            return false;
        rest += tolower((unsigned char)rest[1]) == 'i' ? 2 : 1;
    }
    return *rest == '\0' || strcasecmp(rest, "b") == 0;
}

static bool store_value(const option_help *option, const char *name, char *value) {
    long long number;
    if (option->type == 's')
        *(char **)option->variable = value;
    else if (!parse_number(value, &number))
        return iorig_refuse("%s takes a whole number such as 64, 4k or 2m, not \"%s\"", name,
                            value);
    else if (option->type == 'l')
        *(long long *)option->variable = number;
    else if (number < INT_MIN || number > INT_MAX)
        return iorig_refuse("%s takes a number within +-%d, not \"%s\"", name, INT_MAX, value);
    else
        *(int *)option->variable = (int)number;
    return true;
}

static bool store_switch(const option_help *option, const char *name, const char *rest) {
    if (*rest != '\0' && strcmp(rest, "=0") != 0 && strcmp(rest, "=1") != 0)
        return iorig_refuse("%s%s: %s takes no value, and switches do not group; give each its "
                            "own dash",
                            name, rest, name);
    *(int *)option->variable = strcmp(rest, "=0") != 0;
    return true;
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

bool parse_arguments(command_line *line, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const option_help *option = find_option(line, argv[i]);
        if (option == NULL)
            return iorig_refuse("iorig-bench does not take \"%s\"; -h lists its options, and IOR "
                                "itself has the rest",
                                argv[i]);
        char name[64], *rest = after_name(option, argv[i]);
        snprintf(name, sizeof name, "%.*s", (int)(rest - argv[i]), argv[i]);
        bool stored;
        if (option->arg == OPTION_FLAG)
            stored = store_switch(option, name, rest);
        else if (*rest != '\0')
            stored = store_value(option, name, rest + (*rest == '='));
        else if (++i < argc)
            stored = store_value(option, name, argv[i]);
        else
            stored = iorig_refuse("%s needs a value", name);
        if (!stored)
            return false;
    }
    return select_backend(line);
}
