#include "settings.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../common/size.h"
#include "paths.h"

enum { STRIPE_UNIT = 64 * 1024, MAX_DIRECTORIES = 4096 };

#define BLANKS " \t\r\n"

typedef struct setting setting;
struct setting {
    const char *name;
    size_t offset;
    bool (*read)(const setting *, const char *value, void *field, problem *);
    int least, most;
};

/* Returns what follows the number and its blanks, or NULL. The program's locale plays no part. */
static const char *after_number(const char *text, double *number) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        return NULL;
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && *number >= 0 && *number <= 1e18 ? end + strspn(end, BLANKS) : NULL;
}

/* Unlike a transfer, a reserve may be a fraction, as in 1.5t. */
static bool read_bytes(const char *text, uint64_t *bytes) {
    double number;
    const char *rest = after_number(text, &number);
    int64_t unit = rest ? unit_bytes(rest) : 0;
    if (!unit || (number *= (double)unit) > 1e18)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

static bool read_whole(const setting *self, const char *value, void *field, problem *found) {
    char *end;
    long number = strtol(value, &end, 10);
    if (end == value || end[strspn(end, BLANKS)] || number < self->least || number > self->most)
        return fail(found, "give a whole number from %d to %d", self->least, self->most);
    *(int *)field = (int)number;
    return true;
}

/* The words come in pairs: false, then true. */
static bool pick(const char *const *words, const char *value, bool *field) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(value, words[i]) == 0) {
            *field = i % 2;
            return true;
        }
    return false;
}

static bool read_switch(const setting *self, const char *value, void *field, problem *found) {
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true", NULL};
    return pick(words, value, field) || fail(found, "give 0 or 1");
}

static bool read_scope(const setting *self, const char *value, void *field, problem *found) {
    static const char *const words[] = {"job", "node", NULL};
    return pick(words, value, field) || fail(found, "give job or node");
}

static bool read_stripe_size(const setting *self, const char *value, void *field, problem *found) {
    uint64_t bytes;
    if (!read_bytes(value, &bytes) || bytes % STRIPE_UNIT || bytes > UINT32_MAX)
        return fail(found, "give a multiple of 64k below 4g, or 0");
    *(uint32_t *)field = (uint32_t)bytes;
    return true;
}

static bool read_reserve(const setting *self, const char *value, void *field, problem *found) {
    reserve room = {0};
    const char *rest = after_number(value, &room.percent);
    bool is_share = rest && strcmp(rest, "%") == 0;
    if (is_share ? room.percent > 100 : !read_bytes(value, &room.bytes))
        return fail(found, "give a size, as in 10g, or a share of the target, as in 2%%");
    room.percent *= is_share;
    *(reserve *)field = room;
    return true;
}

static bool read_weights(const setting *self, const char *value, void *field, problem *found) {
    double numbers[4] = {0};
    const char *rest = value;
    for (int i = 0; rest && i < COUNT_OF(numbers); i++)
        rest = after_number(rest + (i && *rest && strchr(",;", *rest)), &numbers[i]);
    if (!rest || *rest)
        return fail(found, "give four numbers from 0 to 1e18, for network, router, server and "
                           "target, as in 0.25,0.25,0.25,0.25");
    if (numbers[0] + numbers[1] + numbers[2] + numbers[3] == 0)
        return fail(found, "with every weight 0, all files would go to one target");
    *(weights *)field = (weights){numbers[0], numbers[1], numbers[2], numbers[3]};
    return true;
}

/* Made absolute at once, since the program may change its directory. */
static bool read_path(const setting *self, const char *value, void *field, problem *found) {
    char absolute[PATH_MAX];
    if (*value && !join_to_working_directory(value, absolute))
        return fail(found, "the path is too long, or the working directory is gone");
    char *copy = *value ? strdup(absolute) : NULL;
    if (*value && !copy)
        return out_of_memory(found);
    free(*(char **)field);
    *(char **)field = copy;
    return true;
}

static bool replace_list(list *field, list *fresh, bool sound) {
    list_free(sound ? field : fresh);
    if (sound)
        *field = *fresh;
    return sound;
}

static bool read_directories(const setting *self, const char *value, void *field, problem *found) {
    list paths = {0};
    bool sound = list_split(&paths, value, ":", found);
    if (sound && paths.count > MAX_DIRECTORIES)
        sound = fail(found, "give %d directories at most", MAX_DIRECTORIES);
    for (int i = 0; sound && i < paths.count; i++)
        sound = read_path(self, paths.items[i], &paths.items[i], found);
    return replace_list(field, &paths, sound);
}

static bool read_hosts(const setting *self, const char *value, void *field, problem *found) {
    list hosts = {0};
    return replace_list(field, &hosts, list_expand(&hosts, value, found));
}

static bool read_patterns(const setting *self, const char *value, void *field, problem *found) {
    list patterns = {0};
    return replace_list(field, &patterns, list_split(&patterns, value, ",:" BLANKS, found));
}

#define AT(field) offsetof(settings, field)

static const setting SETTINGS[] = {
    {"under", AT(under), .read = read_path},
    {"directories", AT(directories), .read = read_directories},
    {"site", AT(site), .read = read_path},
    {"weights", AT(weigh), .read = read_weights},
    {"stripe_count", AT(stripe_count), read_whole, 1, MAX_STRIPES},
    {"shared_stripe_count", AT(shared_stripe_count), read_whole, 0, MAX_STRIPES},
    {"stripe_size", AT(stripe_size), .read = read_stripe_size},
    {"min_free", AT(min_free), .read = read_reserve},
    {"survey", AT(survey), .read = read_switch},
    {"start", AT(start), read_whole, 0, INT_MAX},
    {"scope", AT(per_node), .read = read_scope},
    {"rank", AT(rank), read_whole, 0, MAX_PHASE_STRIPES - 1},
    {"ranks", AT(ranks), read_whole, 1, MAX_PHASE_STRIPES},
    {"hosts", AT(hosts), .read = read_hosts},
    {"shared", AT(shared), .read = read_patterns},
    {"ignore", AT(ignore), .read = read_patterns},
    {"verbose", AT(verbose), .read = read_switch},
};

settings settings_defaults(void) {
    return (settings){.weigh = DEFAULT_WEIGHTS,
                      .min_free.percent = 2,
                      .stripe_count = 1,
                      .start = NONE,
                      .rank = NONE,
                      .ranks = NONE,
                      .survey = true};
}

static bool is_name(const char *given, const char *name) {
    for (; *given && *name; given++, name++)
        if ((*given == '-'                    ? '_'
             : *given >= 'A' && *given <= 'Z' ? *given | 0x20
                                              : *given) != *name)
            return false;
    return *given == *name;
}

bool settings_set(settings *chosen, const char *name, const char *value, problem *found) {
    for (const setting *each = SETTINGS; each < SETTINGS + COUNT_OF(SETTINGS); each++)
        if (is_name(name, each->name))
            return each->read(each, value, (char *)chosen + each->offset, found) ||
                   fail(found, "%s is '%.200s': %s", each->name, value, found->text);
    fail(found, "there is no setting '%.100s'; there are:", name);
    for (int i = 0; i < COUNT_OF(SETTINGS); i++)
        fail(found, "%s %s", found->text, SETTINGS[i].name);
    return false;
}

bool settings_read_environment(settings *chosen, problem *found) {
    bool sound = true;
    for (char **variable = environ; variable && *variable; variable++) {
        if (strncmp(*variable, SETTING_PREFIX, strlen(SETTING_PREFIX)))
            continue;
        const char *rest = *variable + strlen(SETTING_PREFIX), *equals = strchrnul(rest, '=');
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(equals - rest), rest);
        if (*equals && equals[1] && !settings_set(chosen, name, equals + 1, found))
            sound = fail(found, SETTING_PREFIX "%s: %s", name, found->text);
    }
    return sound;
}

void settings_free(settings *chosen) {
    free(chosen->under);
    free(chosen->site);
    list_free(&chosen->directories);
    list_free(&chosen->hosts);
    list_free(&chosen->shared);
    list_free(&chosen->ignore);
}
