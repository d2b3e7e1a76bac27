#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "../../common/size.h"

const char usage[] =
    "Usage: mpirun iorig-hpio [OPTION]...\n"
    "Writes regions to one shared file with collective MPI-IO, reads them back, checks both, and\n"
    "reports in the layout of IOR 3.3.\n"
    "\n"
    "  --region-size BYTES     of each region (256); sizes take k, m and g\n"
    "  --region-count N        per rank and call (4096)\n"
    "  --region-spacing BYTES  the gap after each region on a strided side (0)\n"
    "  --calls N               collective calls per phase (1)\n"
    "  --memory-side LAYOUT    contiguous or strided (contiguous)\n"
    "  --file-side LAYOUT      contiguous or strided, where ranks interleave (strided)\n"
    "  --repetitions N         of the write and the read (1)\n"
    "  --output FILE           replaced if it exists (hpio.data)\n"
    "  --hint KEY=VALUE        an MPI-IO hint; may be repeated\n"
    "  --fsync                 count MPI_File_sync in the write\n"
    "  --evict                 drop the file from every node's page cache before the read\n"
    "  --keep                  leave the file behind\n"
    "  --aggregate             run with libiorig_aggregation.so preloaded\n"
    "  --library               print the path of that library\n"
    "  --help, --version\n";

static const struct option known[] = {
    {"region-size", required_argument, NULL, 's'},
    {"region-count", required_argument, NULL, 'n'},
    {"region-spacing", required_argument, NULL, 'g'},
    {"calls", required_argument, NULL, 'c'},
    {"memory-side", required_argument, NULL, 'm'},
    {"file-side", required_argument, NULL, 'f'},
    {"repetitions", required_argument, NULL, 'i'},
    {"output", required_argument, NULL, 'o'},
    {"hint", required_argument, NULL, 'H'},
    {"fsync", no_argument, NULL, 'e'},
    {"evict", no_argument, NULL, 'x'},
    {"keep", no_argument, NULL, 'k'},
    {"aggregate", no_argument, NULL, 'a'},
    {"library", no_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

__attribute__((format(printf, 2, 3))) static void refuse(struct options *options,
                                                         const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(options->complaint, sizeof options->complaint, format, values);
    va_end(values);
    options->action = REFUSE;
}

static int64_t number(struct options *options, const char *name, int least) {
    int64_t value;
    if (parse_size(optarg, &value) && value >= least && value <= INT_MAX)
        return value;
    refuse(options, "--%s is '%s'; give a whole number from %d to %d", name, optarg, least,
           INT_MAX);
    return least;
}

static bool is_strided(struct options *options, const char *name) {
    if (strcasecmp(optarg, "strided") && strcasecmp(optarg, "contiguous"))
        refuse(options, "--%s is '%s'; give contiguous or strided", name, optarg);
    return !strcasecmp(optarg, "strided");
}

static void add_hint(struct options *options) {
    size_t key = strcspn(optarg, "="), length = strlen(optarg);
    if (key == 0 || key + 1 >= length || key >= MPI_MAX_INFO_KEY || length - key > MPI_MAX_INFO_VAL)
        refuse(options, "--hint is '%.80s'; give KEY=VALUE, with a key under %d characters", optarg,
               MPI_MAX_INFO_KEY);
    else if (options->hint_count == MAX_HINTS)
        refuse(options, "there are too many hints; give at most %d", MAX_HINTS);
    else
        options->hints[options->hint_count++] = optarg;
}

static void apply(struct options *options, const struct option *option) {
    struct shape *shape = &options->shape;
    switch (option->val) {
    case 's':
        shape->size = number(options, option->name, 1);
        break;
    case 'n':
        shape->count = number(options, option->name, 1);
        break;
    case 'g':
        shape->spacing = number(options, option->name, 0);
        break;
    case 'c':
        shape->calls = number(options, option->name, 1);
        break;
    case 'i':
        options->repetitions = number(options, option->name, 1);
        break;
    case 'm':
        shape->strided_memory = is_strided(options, option->name);
        break;
    case 'f':
        shape->strided_file = is_strided(options, option->name);
        break;
    case 'o':
        options->path = optarg;
        break;
    case 'H':
        add_hint(options);
        break;
    case 'e':
        options->sync = true;
        break;
    case 'x':
        options->evict = true;
        break;
    case 'k':
        options->keep = true;
        break;
    case 'a':
        options->aggregate = true;
        break;
    default:
        options->action = option->val == 'l'   ? SHOW_LIBRARY
                          : option->val == 'v' ? SHOW_VERSION
                                               : SHOW_HELP;
    }
}

struct options options_parse(int count, char **arguments) {
    struct options options = {
        .shape = {.size = 256, .count = 4096, .calls = 1, .strided_file = true},
        .repetitions = 1,
        .path = "hpio.data"};
    while (options.action == RUN && optind < count) {
        const char *argument = arguments[optind];
        int index, found = getopt_long(count, arguments, "+:", known, &index);
        if (found == ':')
            refuse(&options, "%s needs a value", argument);
        else if (found == '?' || found == -1)
            refuse(&options, "'%s' is not an option; see iorig-hpio --help", argument);
        else
            apply(&options, &known[index]);
    }
    struct shape shape = options.shape;
    if (options.action == RUN && shape.count * (shape.size + shape.spacing) > INT_MAX)
        refuse(&options, "one call would span 2 GiB or more of a rank's memory; lower "
                         "--region-count and raise --calls");
    return options;
}

MPI_Info options_info(const struct options *options) {
    MPI_Info info;
    MPI_Info_create(&info);
    for (int i = 0; i < options->hint_count; i++) {
        char key[MPI_MAX_INFO_KEY];
        int length = (int)strcspn(options->hints[i], "=");
        snprintf(key, sizeof key, "%.*s", length, options->hints[i]);
        MPI_Info_set(info, key, options->hints[i] + length + 1);
    }
    return info;
}
