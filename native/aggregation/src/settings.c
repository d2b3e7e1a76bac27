#include "settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../../common/size.h"
#include "arithmetic.h"
#include "choice.h"
#include "policy.h"

static const char *const modes[] = {"auto", "always", "off", NULL};
static const char *const orders[] = {"normal", "ring", "nd_shift", "nd_rank_shift", NULL};
static const char *const placements[] = {"dealt", "packed", NULL};
static const char *const switches[] = {"0", "1", "false", "true", "off", "on", "no", "yes", NULL};

struct setting {
    const char *name;
    size_t field;
    int64_t otherwise, least, most;
    const char *const *words; /* if it takes a word; the value is its index, modulo most + 1 */
};

#define FIELD(name) #name, offsetof(struct settings, name)

static const struct setting table[] = {
    {FIELD(mode), MODE_AUTO, 0, MODE_OFF, modes},
    {FIELD(direct_reads), MODE_AUTO, 0, MODE_OFF, modes},
    {FIELD(order), ORDER_ND_RANK_SHIFT, 0, ORDER_ND_RANK_SHIFT, orders},
    {FIELD(in_flight), 0, 0, INT_MAX, NULL},
    {FIELD(placement), PLACEMENT_DEALT, 0, PLACEMENT_PACKED, placements},
    {FIELD(aggregators), 0, 0, INT_MAX, NULL},
    {FIELD(target_writers), 0, 0, INT_MAX, NULL},
    {FIELD(buffer_size), 4 * MIB, 64, 64 * MIB, NULL},
    {FIELD(sole_writer), 0, 0, 1, switches},
    {FIELD(largest_gap), SHORT_GAP, 0, 64 * MIB, NULL},
    {FIELD(stripe_size), 0, 0, 4096 * MIB, NULL},
    {FIELD(stripe_count), 0, 0, UINT16_MAX, NULL},
    {FIELD(summary), 0, 0, 1, switches},
    {FIELD(node), 0, 0, INT_MAX, NULL},
};

const char *order_name(int64_t order) {
    return orders[order];
}

static bool parse(const struct setting *setting, const char *text, int64_t *value) {
    if (!setting->words)
        return parse_size(text, value) && *value >= setting->least && *value <= setting->most;
    for (int i = 0; setting->words[i]; i++)
        if (!strcasecmp(text, setting->words[i])) {
            *value = i % (setting->most + 1);
            return true;
        }
    return false;
}

static void list_allowed(const struct setting *setting, char *text, size_t size) {
    if (!setting->words) {
        snprintf(text, size, "a whole number from %" PRId64 " to %" PRId64, setting->least,
                 setting->most);
        return;
    }
    size_t used = 0;
    for (int i = 0; i <= setting->most && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s",
                                 i == 0              ? ""
                                 : i < setting->most ? ", "
                                                     : " or ",
                                 setting->words[i]);
}

static char *trimmed(char *text) {
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text + strspn(text, " \t");
}

bool settings_read(struct settings *settings, MPI_Info info, char *complaint, size_t size) {
    for (const struct setting *setting = table; setting < table + sizeof table / sizeof *table;
         setting++) {
        char key[64], given[128] = "", allowed[80];
        int hinted = 0;
        snprintf(key, sizeof key, "iorig_aggregation_%s", setting->name);
        if (info != MPI_INFO_NULL)
            PMPI_Info_get(info, key, sizeof given - 1, given, &hinted);
        if (!hinted) {
            for (char *letter = key; *letter; letter++)
                *letter = (char)toupper((unsigned char)*letter);
            const char *variable = getenv(key);
            snprintf(given, sizeof given, "%s", variable ? variable : "");
        }
        int64_t *value = (int64_t *)((char *)settings + setting->field);
        const char *text = trimmed(given);
        *value = setting->otherwise;
        if (*text && !parse(setting, text, value)) {
            list_allowed(setting, allowed, sizeof allowed);
            snprintf(complaint, size, "%s is '%s'; set it to %s", key, text, allowed);
            return false;
        }
    }
    return true;
}
