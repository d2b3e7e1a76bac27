/* MPI hints, from rank 0's IOR_HINT__MPI__ variables and then from the file given with -U. */
#include <strings.h>

#include "engine.h"

#define BLANKS " \t\r\n"

typedef struct {
    char key[MPI_MAX_INFO_KEY];
    char value[MPI_MAX_INFO_VAL];
} hint;

typedef struct {
    hint *items;
    int count;
    char problem[1024];
} hint_list;

static MPI_Info hints;
static bool loaded;

static size_t prefix_length(const char *text) {
    static const char *const prefixes[] = {"IOR_HINT__MPI__", "IOR_HINT__GPFS__"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncasecmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return strlen(prefixes[i]);
    return 0;
}

/* Takes PREFIXkey=value, or the same with blanks for the equals sign or around it. */
static bool add_hint(hint_list *list, const char *text) {
    const char *key = text + prefix_length(text);
    size_t key_length = strcspn(key, "=" BLANKS);
    const char *value = key + key_length + strspn(key + key_length, "= \t");
    size_t value_length = strcspn(value, BLANKS);
    const char *rest = value + value_length + strspn(value + value_length, BLANKS);
    /* MPI would take quotes as part of the value, and then ignore the hint. */
    if ((*rest != '\0' && *rest != '#') || *value == '"' || *value == '\'')
        return false;

    hint item = {{0}, {0}};
    if (key == text || key_length == 0 || key_length >= sizeof item.key || value_length == 0 ||
        value_length >= sizeof item.value)
        return false;
    memcpy(item.key, key, key_length);
    memcpy(item.value, value, value_length);
    list->items = realloc(list->items, (size_t)(list->count + 1) * sizeof item);
    if (list->items == NULL)
        iorig_fail("no memory for the hints");
    list->items[list->count++] = item;
    return true;
}

static void read_environment(hint_list *list) {
    for (char **variable = environ; *variable != NULL; variable++) {
        /* An empty variable is how a recipe leaves a hint unset. */
        bool empty = strcspn(*variable, "=") + 1 == strlen(*variable);
        if (prefix_length(*variable) > 0 && !empty && !add_hint(list, *variable))
            snprintf(list->problem, sizeof list->problem,
                     "the variable %.200s is no hint: give a key of 1 to %d bytes and one unquoted "
                     "word of 1 to %d",
                     *variable, MPI_MAX_INFO_KEY - 1, MPI_MAX_INFO_VAL - 1);
    }
}

static bool read_line(hint_list *list, const char *line, size_t length) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    /* UTF-16 and lone carriage returns would hide hints in what looks like one idle line. */
    if (strcspn(line, "\r") + sizeof "\r\n" <= length)
        return false;
    line += strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0;
    line += strspn(line, BLANKS);
    return *line == '\0' || *line == '#' || add_hint(list, line);
}

static void read_file(hint_list *list, const char *path) {
    FILE *file = fopen(path, "r");
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (int number = 1; file && (length = getline(&line, &capacity, file)) > 0; number++) {
        if (!read_line(list, line, (size_t)length)) {
            snprintf(
                list->problem, sizeof list->problem,
                "line %d of \"%s\" must be IOR_HINT__MPI__key=value, unquoted, or a # comment, "
                "in UTF-8 and ended by a line feed",
                number, path);
            break;
        }
    }
    if (file == NULL || ferror(file))
        snprintf(list->problem, sizeof list->problem, "cannot read the hints file \"%s\": %s", path,
                 strerror(errno));
    free(line);
    if (file != NULL)
        fclose(file);
}

bool load_hints(const IOR_param_t *params) {
    hint_list list = {0};
    if (rank == 0) {
        read_environment(&list);
        if (params->hintsFileName != NULL)
            read_file(&list, params->hintsFileName);
    }
    int count = *list.problem ? -1 : list.count;
    MPI_Bcast(&count, 1, MPI_INT, 0, testComm);

    MPI_Info_create(&hints);
    loaded = true;
    for (int i = 0; i < count; i++) {
        hint item;
        if (rank == 0)
            item = list.items[i];
        MPI_Bcast(&item, sizeof item, MPI_BYTE, 0, testComm);
        MPI_Info_set(hints, item.key, item.value);
    }
    free(list.items);
    return count >= 0 || iorig_refuse("%s", list.problem);
}

void free_hints(void) {
    if (loaded)
        MPI_Info_free(&hints);
}

static void print_hints(const char *title, MPI_Info info) {
    int count;
    MPI_Info_get_nkeys(info, &count);
    printf("\nhints %s {\n", title);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        int found;
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        printf("\t%s = %s\n", key, found ? value : "");
    }
    printf("}\n");
}

MPI_Info hints_for_open(const IOR_param_t *params) {
    if (rank == 0 && params->showHints)
        print_hints("passed to MPI_File_open()", hints);
    return hints;
}

void show_returned_hints(MPI_Info returned) {
    print_hints("returned from opened file", returned);
    MPI_Info_free(&returned);
}

void show_file_hints(MPI_File file) {
    MPI_Info returned;
    if (MPI_File_get_info(file, &returned) != MPI_SUCCESS)
        iorig_fail("cannot get the hints of the opened file");
    show_returned_hints(returned);
}
