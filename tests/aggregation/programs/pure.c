/* The parts that need no MPI, at scales that no test could launch. Each command prints what a test
 * compares, or checks against a naive model. */
#include <inttypes.h>
#include <string.h>

#include "coverage.h"
#include "expect.h"
#include "random_types.h"
#include "stripes.h"

enum { MAX_RANKS = 4096 * 12, WINDOW = 1024 };

static int numbers[MAX_RANKS];

static struct topology read_topology(void) {
    struct topology topology;
    int ranks = 0;
    while (ranks < MAX_RANKS && scanf("%d", &numbers[ranks]) == 1)
        ranks++;
    EXPECT(topology_init(&topology, numbers, ranks), "no memory");
    return topology;
}

static void print_numbers(int count) {
    for (int i = 0; i < count; i++)
        printf("%d ", numbers[i]);
    putchar('\n');
}

/* orders RANK...: the four orders of each. Standard input gives each rank's leader. */
static void orders(char **ranks) {
    struct topology topology = read_topology();
    for (; *ranks; ranks++)
        for (enum order order = ORDER_NORMAL; order <= ORDER_ND_RANK_SHIFT; order++) {
            order_peers(&topology, order, atoi(*ranks), numbers);
            print_numbers(topology.ranks);
        }
    topology_free(&topology);
}

/* deal|pack COUNT STRIPE_COUNT, where a count of 0 is the default. */
static void place(bool packed, char **values) {
    struct topology topology = read_topology();
    int wanted = atoi(values[0]) ? atoi(values[0]) : default_aggregators(&topology);
    print_numbers(packed ? pack_aggregators(&topology, wanted, numbers)
                         : deal_aggregators(&topology, wanted, atoi(values[1]), numbers));
    topology_free(&topology);
}

/* step STRIPE_COUNT: how many of the default aggregators a rank addresses at once. */
static void step(int targets) {
    struct topology topology = read_topology();
    int count = deal_aggregators(&topology, default_aggregators(&topology), targets, numbers);
    printf("%d\n", default_in_flight(&topology, numbers, count));
    topology_free(&topology);
}

static void stripes(void) {
    static unsigned char input[4096];
    size_t length = fread(input, 1, sizeof input, stdin);
    unsigned char *exact = memcpy(malloc(length + !length), input, length);
    struct stripes found = stripes_from_lustre(exact, length);
    printf("%" PRId64 " %" PRId64 "\n", found.size, found.count);
    free(exact);
}

static void check_stretches(const uint64_t *bits, const bool *covered, int64_t largest_gap,
                            int seed) {
    for (int64_t from = 0;;) {
        bool has_gaps, gaps = false;
        struct range found =
            coverage_stretch(bits, (struct range){from, WINDOW}, largest_gap, &has_gaps);
        int64_t start = from;
        while (start < WINDOW && !covered[start])
            start++;
        int64_t end = start;
        for (int64_t i = start; i < WINDOW && i - end <= largest_gap; i++)
            if (covered[i]) {
                gaps |= i > end;
                end = i + 1;
            }
        EXPECT(found.start == start && found.end == end && has_gaps == gaps, "seed %d", seed);
        if (start == WINDOW)
            return;
        from = end;
    }
}

static void check_coverage(int seed) {
    dice state = (dice)seed;
    uint64_t bits[WINDOW / WORD_BITS] = {0};
    bool covered[WINDOW] = {0};
    for (int spans = roll(&state, 0, 6); spans; spans--) {
        struct span span = {roll(&state, 0, WINDOW - 200), roll(&state, 1, roll(&state, 1, 200)), 0,
                            0};
        span.stride = span.length + roll(&state, 1, roll(&state, 1, 200));
        span.count = roll(&state, 1, (int)((WINDOW - span.offset - span.length) / span.stride) + 1);
        coverage_mark(bits, span);
        for (int64_t i = 0; i < span.count; i++)
            memset(covered + span.offset + i * span.stride, true, (size_t)span.length);
    }
    check_stretches(bits, covered, roll(&state, 0, 3) ? roll(&state, 0, 200) : 0, seed);
    char data[WINDOW], old[WINDOW];
    memset(data, 0x55, WINDOW);
    memset(old, 0xAA, WINDOW);
    coverage_fill_gaps(bits, (struct range){0, WINDOW}, data, old);
    for (int i = 0; i < WINDOW; i++)
        EXPECT(data[i] == (char)(covered[i] ? 0x55 : 0xAA), "seed %d, byte %d", seed, i);
}

/* Windows tile the file, and keep to one stripe, of a target that is always their aggregator's. */
static void check_domains(int seed) {
    dice state = (dice)seed;
    int64_t stripe = roll(&state, 1, 64) * 64 * KIB, buffer = roll(&state, 1, 4096) * KIB;
    int targets = roll(&state, 1, 12), aggregators = roll(&state, 1, 40);
    aggregators -= aggregators > targets ? aggregators % targets : 0;
    struct domains domains = domains_make(stripe, targets, aggregators, buffer);
    int64_t offset = roll(&state, 0, 1 << 30) * INT64_C(4099);
    int64_t first = domains_first_round(&domains, offset);
    struct range row = domains_row(&domains, first);
    EXPECT(row.start <= offset && offset < row.end && row.start % stripe == 0, "seed %d", seed);
    int64_t reached = row.start;
    for (int rows = 0; rows < 4; rows++, first += domains.slices) {
        for (int aggregator = 0; aggregator < aggregators; aggregator++)
            for (int64_t round = first; round < first + domains.slices; round++) {
                struct range window = domains_window(&domains, round, aggregator);
                EXPECT(window.start == reached && window.end - reached <= buffer, "seed %d", seed);
                EXPECT(window.end == reached ||
                           (reached / stripe == (window.end - 1) / stripe &&
                            reached / stripe % targets % aggregators == aggregator % targets),
                       "seed %d", seed);
                reached = window.end;
            }
        EXPECT(reached == domains_row(&domains, first).end, "seed %d", seed);
        EXPECT(domains_first_round(&domains, reached) == first + domains.slices, "seed %d", seed);
    }
}

/* Of the aggregators on one target, all but `cap` wait for another on that target. */
static void check_turns(int seed) {
    dice state = (dice)seed;
    int targets = roll(&state, 1, 8), cap = roll(&state, 1, 3), free_to_start[8] = {0};
    struct domains domains = domains_make(MIB, targets, targets * roll(&state, 1, 8), MIB);
    for (int aggregator = 0; aggregator < domains.aggregators; aggregator++) {
        struct turn turn = domains_turn(&domains, aggregator, cap);
        int64_t target = domains_window(&domains, seed, aggregator).start / MIB % targets;
        if (turn.after < 0)
            EXPECT(++free_to_start[target] <= cap, "seed %d", seed);
        else
            EXPECT(domains_window(&domains, seed, turn.after).start / MIB % targets == target &&
                       domains_turn(&domains, turn.after, cap).before == aggregator,
                   "seed %d", seed);
    }
}

int main(int count, char **arguments) {
    const char *command = count > 1 ? arguments[1] : "";
    if (!strcmp(command, "orders"))
        orders(arguments + 2);
    else if (!strcmp(command, "deal") || !strcmp(command, "pack"))
        place(*command == 'p', arguments + 2);
    else if (!strcmp(command, "step"))
        step(atoi(arguments[2]));
    else if (!strcmp(command, "stripes"))
        stripes();
    else
        for (int seed = 0; seed < 2000; seed++)
            (!strcmp(command, "coverage")  ? check_coverage
             : !strcmp(command, "domains") ? check_domains
                                           : check_turns)(seed);
    return 0;
}
