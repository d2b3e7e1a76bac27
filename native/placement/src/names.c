#include "names.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_BYTES = 256, MAX_DIGITS = 9 };

#define BLANKS " \t\r\n"

static bool add(list *names, const char *text, size_t length, problem *found) {
    if (names->count == MAX_NAMES)
        return fail(found, "a list may hold %d names at most", MAX_NAMES);
    char *copy = strndup(text, length);
    if (copy && APPEND(names->items, names->count, copy))
        return true;
    free(copy);
    return out_of_memory(found);
}

bool list_split(list *parts, const char *text, const char *separators, problem *found) {
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        if (!add(parts, text, length, found))
            return false;
        text += length;
    }
    return true;
}

static bool read_number(const char **text, long *number, int *digits) {
    *text += strspn(*text, BLANKS);
    *digits = (int)strspn(*text, "0123456789");
    *number = strtol(*text, NULL, 10);
    *text += *digits;
    *text += strspn(*text, BLANKS);
    return *digits > 0 && *digits <= MAX_DIGITS;
}

/* `name` holds `length` bytes that are expanded already, and `rest` what is to follow them. */
static bool expand(list *names, char *name, size_t length, const char *rest, problem *found) {
    size_t plain = strcspn(rest, "[]");
    if (length + plain + MAX_DIGITS >= MAX_NAME_BYTES)
        return fail(found, "a name may be %d bytes long at most", MAX_NAME_BYTES - MAX_DIGITS - 1);
    memcpy(name + length, rest, plain);
    length += plain;
    const char *next = rest + plain, *end = strchr(next, ']');
    if (!*next)
        return add(names, name, length, found);
    if (!end || end == next)
        return fail(found, "the brackets in '%s' do not match", rest);
    while (next != end) {
        long first, last;
        int width, unused;
        next += *next == '[' || *next == ',';
        bool sound = read_number(&next, &first, &width);
        last = first;
        if (sound && *next == '-') {
            next++;
            sound = read_number(&next, &last, &unused);
        }
        bool after_blank = sound && strchr(BLANKS, next[-1]);
        if (!sound || last < first || (*next != ',' && next != end && !after_blank))
            return fail(found, "'%s' must hold decimal numbers and rising ranges, as in 0-6,9",
                        rest);
        if (last - first >= MAX_NAMES)
            return fail(found, "a list may hold %d names at most", MAX_NAMES);
        for (long number = first; number <= last; number++) {
            int digits = sprintf(name + length, "%0*ld", width, number);
            if (!expand(names, name, length + (size_t)digits, end + 1, found))
                return false;
        }
    }
    return true;
}

bool list_expand(list *names, const char *text, problem *found) {
    while (*(text += strspn(text, "," BLANKS))) {
        size_t length = 0;
        for (bool inside = false; text[length] && (inside || !strchr("," BLANKS, text[length]));
             length++)
            inside = text[length] == '[' || (inside && text[length] != ']');
        char name[MAX_NAME_BYTES], *pattern = strndup(text, length);
        bool expanded = pattern ? expand(names, name, 0, pattern, found) : out_of_memory(found);
        free(pattern);
        if (!expanded)
            return false;
        text += length;
    }
    return true;
}

void list_free(list *names) {
    for (int i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (list){0};
}

/* The tree holds the entries' names, so that a bare string serves as a key. */
static int compare(const void *left, const void *right) {
    return strcasecmp(left, right);
}

entry *table_find(const table *names, const char *name) {
    char **node = tfind(name, &names->tree, compare);
    return node ? (entry *)(void *)(*node - offsetof(entry, name)) : NULL;
}

entry *table_enter(table *names, const char *name, int value) {
    entry *known = table_find(names, name);
    if (known)
        return known;
    entry *fresh = malloc(sizeof *fresh + strlen(name) + 1);
    if (!fresh || !APPEND(names->entries, names->count, fresh)) {
        free(fresh);
        return NULL;
    }
    fresh->position = names->count - 1;
    fresh->value = value;
    strcpy(fresh->name, name);
    return tsearch(fresh->name, &names->tree, compare) ? fresh : NULL;
}

static void keep(void *name) {
    (void)name;
}

void table_free(table *names) {
    tdestroy(names->tree, keep);
    for (int i = 0; i < names->count; i++)
        free(names->entries[i]);
    free(names->entries);
    *names = (table){0};
}
