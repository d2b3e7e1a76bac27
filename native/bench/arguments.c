/* What IOR would misread in silence, such as -wr or 1.5m, is refused. */
#include "arguments.h"

#include <limits.h>

#include "../common/size.h"
#include "iorig-backend.h"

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
            width += printf("=%s", text ? text : "...");
        } else {
            width += printf("=%lld", option->type == 'd' ? *(int *)option->variable
                                                         : *(long long *)option->variable);
        }
    }
    printf("%*s%s\n", width < 22 ? 24 - width : 2, "", option->help);
}

void print_options_help(const option_help *table) {
    for (; table && table->help; table++)
        print_option(table);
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

const option_help *find_option(const option_help *table, char *argument) {
    for (; table && table->help; table++)
        if (after_name(table, argument) != NULL)
            return table;
    return NULL;
}

static bool store_value(const option_help *option, const char *name, char *value) {
    int64_t number;
    if (option->type == 's')
        *(char **)option->variable = value;
    else if (!parse_size(value, &number))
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

bool store_option(const option_help *option, char **argv, int *index) {
    char name[64], *argument = argv[*index], *rest = after_name(option, argument);
    snprintf(name, sizeof name, "%.*s", (int)(rest - argument), argument);
    if (option->arg == OPTION_FLAG)
        return store_switch(option, name, rest);
    if (*rest != '\0')
        return store_value(option, name, rest + (*rest == '='));
    if (argv[++*index] == NULL)
        return iorig_refuse("%s needs a value", name);
    return store_value(option, name, argv[*index]);
}
