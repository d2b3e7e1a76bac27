#include "site.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_MIB = 16 };

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { SUBJECT, TARGETS, NETWORKS, ROUTERS, FIELDS };
static const char *const KEYS[FIELDS] = {"", "targets", "networks", "routers"};

/* KIND SUBJECT KEY=LIST... */
typedef struct {
    list fields[FIELDS];
} statement;

/* Singular and plural are the same word. */
static bool is_word(const char *text, size_t length, const char *plural) {
    size_t full = strlen(plural);
    bool singular = full && length + 1 == full && plural[full - 1] == 's';
    return (length == full || singular) && strncasecmp(text, plural, length) == 0;
}

static bool index_of(const char *digits, int *index, problem *found) {
    *index = atoi(digits);
    return *index <= MAX_TARGET_INDEX ||
           fail(found, "target %s is past the highest index, %d", digits, MAX_TARGET_INDEX);
}

static bool read_servers(const statement *line, topology *map, problem *found) {
    const list *servers = &line->fields[SUBJECT], *targets = &line->fields[TARGETS];
    const list *networks = &line->fields[NETWORKS];
    if (!targets->count)
        return fail(found, "a server needs targets, as in: server oss1 targets=0-6");
    if (networks->count > 1)
        return fail(found, "a server is on one network");
    if (targets->count % servers->count)
        return fail(found, "%d targets cannot be shared equally among %d servers", targets->count,
                    servers->count);
    const char *network = networks->count ? networks->items[0] : UNNAMED_NETWORK;
    int each = targets->count / servers->count, index;
    for (int i = 0; i < targets->count; i++)
        if (!index_of(targets->items[i], &index, found) ||
            !topology_add_target(map, index, servers->items[i / each], network, found))
            return false;
    return true;
}

static bool add_route(topology *map, int position, route way, problem *found) {
    reach *into = &map->reaches[position];
    return APPEND(into->routes, into->count, way) || out_of_memory(found);
}

static bool add_networks(const list *networks, int router, topology *map, int position,
                         problem *found) {
    for (int i = 0; i < networks->count; i++) {
        const entry *network = table_find(&map->networks, networks->items[i]);
        if (!network)
            return fail(found, "no server is on network %s", networks->items[i]);
        if (!add_route(map, position, (route){network->position, router}, found))
            return false;
    }
    return true;
}

static const entry *enter_once(table *names, const char *name, int reach_position, problem *found) {
    const entry *added = NULL;
    if (table_find(names, name))
        fail(found, "%s is listed twice", name);
    else if (names->count == MAX_NAMES)
        fail(found, "a site may name %d hosts or routers at most", MAX_NAMES);
    else if (reach_position == NONE || !(added = table_enter(names, name, reach_position)))
        out_of_memory(found);
    return added;
}

static bool read_routers(const statement *line, topology *map, problem *found) {
    const list *routers = &line->fields[SUBJECT], *networks = &line->fields[NETWORKS];
    if (!networks->count)
        return fail(found, "a router needs networks, as in: router r1 networks=o2ib1");
    for (int i = 0; i < routers->count; i++) {
        const entry *router =
            enter_once(&map->routers, routers->items[i], topology_add_reach(map), found);
        if (!router || !add_networks(networks, router->position, map, router->value, found))
            return false;
    }
    return true;
}

static bool read_clients(const statement *line, topology *map, problem *found) {
    const list *hosts = &line->fields[SUBJECT], *routers = &line->fields[ROUTERS];
    if (!routers->count && !line->fields[NETWORKS].count)
        return fail(found, "clients need routers or networks, as in: clients n[1-8] routers=r1");
    int position = topology_add_reach(map);
    for (int i = 0; i < hosts->count; i++)
        if (!enter_once(&map->hosts, hosts->items[i], position, found))
            return false;
    for (int i = 0; i < routers->count; i++) {
        const entry *router = table_find(&map->routers, routers->items[i]);
        if (!router)
            return fail(found, "no line describes router %s", routers->items[i]);
        for (int j = 0; j < map->reaches[router->value].count; j++)
            if (!add_route(map, position, map->reaches[router->value].routes[j], found))
                return false;
    }
    return add_networks(&line->fields[NETWORKS], NONE, map, position, found);
}

static bool mark(const list *targets, target_state state, topology *map, problem *found) {
    for (int i = 0, index; i < targets->count; i++) {
        if (!index_of(targets->items[i], &index, found))
            return false;
        target *marked = topology_target(map, index);
        if (!marked)
            return fail(found, "no server has target %d", index);
        marked->state = state;
    }
    return true;
}

static bool read_inactive(const statement *line, topology *map, problem *found) {
    return mark(&line->fields[SUBJECT], INACTIVE, map, found);
}

static bool read_full(const statement *line, topology *map, problem *found) {
    return mark(&line->fields[SUBJECT], FULL, map, found);
}

static const struct kind {
    const char *word;
    site_pass pass;
    unsigned keys; /* Without any, the subject is a list of targets. */
    bool (*read)(const statement *, topology *, problem *);
} KINDS[] = {
    {"servers", SITE_SERVERS, 1 << TARGETS | 1 << NETWORKS, read_servers},
    {"routers", SITE_ROUTERS, 1 << NETWORKS, read_routers},
    {"clients", SITE_CLIENTS, 1 << ROUTERS | 1 << NETWORKS, read_clients},
    {"inactive", SITE_CLIENTS, 0, read_inactive},
    {"full", SITE_CLIENTS, 0, read_full},
};

static bool expand_field(list *items, const char *text, size_t length, bool numbers,
                         problem *found) {
    for (; length && strchr(BLANKS, *text); length--)
        text++;
    while (length && strchr("," BLANKS, text[length - 1]))
        length--;
    char *copy;
    bool bare_numbers = numbers && length && !memchr(text, '[', length);
    if (asprintf(&copy, bare_numbers ? "[%.*s]" : "%.*s", (int)length, text) < 0)
        return out_of_memory(found);
    bool sound = list_expand(items, copy, found);
    free(copy);
    for (int i = 0; sound && numbers && i < items->count; i++) {
        const char *item = items->items[i];
        if (item[strspn(item, "0123456789")] || strlen(item) > 9)
            sound = fail(found, "a target is a decimal index, and not '%s'", item);
    }
    return sound;
}

/* A value runs up to the word before the next equals sign, so blanks may stand anywhere. */
static bool read_fields(const struct kind *kind, const char *text, statement *line,
                        problem *found) {
    for (int field = SUBJECT;;) {
        const char *equals = strchrnul(text, '='), *key = equals, *key_end = equals;
        if (*equals) {
            while (key_end > text && strchr(BLANKS, key_end[-1]))
                key_end--;
            for (key = key_end; key > text && !strchr("," BLANKS, key[-1]);)
                key--;
        }
        bool numbers = field == TARGETS || !kind->keys;
        if (!expand_field(&line->fields[field], text, (size_t)(key - text), numbers, found))
            return false;
        if (!*equals)
            return line->fields[SUBJECT].count ||
                   fail(found, "a name or list must follow the first word");
        for (field = TARGETS; field < FIELDS; field++)
            if (kind->keys & 1u << field && is_word(key, (size_t)(key_end - key), KEYS[field]))
                break;
        if (field == FIELDS)
            return fail(found, "a line of %s takes no '%.*s='", kind->word, (int)(key_end - key),
                        key);
        text = equals + 1;
    }
}

static bool read_line(const char *text, site_pass pass, topology *map, problem *found) {
    text += strspn(text, BLANKS);
    size_t length = strcspn(text, BLANKS);
    if (!length)
        return true;
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        if (!is_word(text, length, kind->word))
            continue;
        statement line = {0};
        bool sound = true;
        if (pass == SITE_SYNTAX || pass == kind->pass)
            sound = read_fields(kind, text + length, &line, found);
        if (sound && pass == kind->pass)
            sound = kind->read(&line, map, found);
        for (int field = 0; field < FIELDS; field++)
            list_free(&line.fields[field]);
        return sound;
    }
    return fail(found,
                "'%.*s' is none of server, router, clients, inactive and full; a comment starts "
                "with #",
                (int)(length < 40 ? length : 40), text);
}

bool site_read(const char *path, const char *text, site_pass pass, topology *map, problem *found) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (int number = 1; *text; number++) {
        char *line = strndup(text, strcspn(text, "#\r\n"));
        for (char *semicolon = line; line && (semicolon = strchr(semicolon, ';'));)
            *semicolon = ',';
        bool sound = line ? read_line(line, pass, map, found) : out_of_memory(found);
        free(line);
        if (!sound)
            return fail(found, "%s, line %d: %s", path, number, found->text);
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';
    }
    return true;
}

char *site_load(const char *path, problem *found) {
    struct stat status;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_MIB << 20)) {
        fail(found, "the site file %s must be a plain file of %d MiB at most", path, MAX_FILE_MIB);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t capacity;
    ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
    bool sound = false;
    if (!file || ferror(file))
        fail(found, "cannot read the site file %s: %s", path, strerror(errno));
    else if (length <= 0)
        fail(found, "the site file %s is empty", path);
    else if (!(sound = text[length - 1]))
        fail(found, "the site file %s is not plain text; save it as UTF-8", path);
    if (file)
        fclose(file);
    if (sound)
        return text;
    free(text);
    return NULL;
}

bool site_check(const char *path, problem *found) {
    topology map = {0};
    char *text = site_load(path, found);
    bool sound = text && site_read(path, text, SITE_SERVERS, &map, found);
    /* Servers that are left to be discovered may have any network and target. */
    if (sound && !map.target_count)
        sound = site_read(path, text, SITE_SYNTAX, &map, found);
    else if (sound)
        sound = site_read(path, text, SITE_ROUTERS, &map, found) &&
                site_read(path, text, SITE_CLIENTS, &map, found);
    topology_free(&map);
    free(text);
    return sound;
}
