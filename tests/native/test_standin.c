/* The stand-in keeps PDI's rules. Run with the name of one case. */
#include <pdi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, PDI_errmsg());             \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)
#define OK(call) CHECK((call) == PDI_OK)
#define REFUSED(call, code) CHECK((call) == PDI_ERR_##code)
#define USER_FUNCTION(name)                                                                        \
    __attribute__((visibility("default"))) void name(void);                                        \
    void name(void)

#define SIZED "metadata: {n: int}\ndata: {a: {type: array, subtype: char, size: $n}}\n"
#define ON_DATA(calls) "plugins: {user_code: {on_data: {a: " calls "}}}"

static PC_tree_t tree;
static int number = 4, calls;
static char bytes[4] = "abc";
static void *seen;
static int64_t computed;
static PDI_status_t inner_status;

static void forget_tree(void) {
    if (tree.document != NULL)
        PC_tree_destroy(&tree);
}

static PDI_status_t start(const char *yaml) {
    forget_tree();
    tree = PC_parse_string(yaml);
    return PDI_init(tree);
}

USER_FUNCTION(count) {
    calls++;
}

USER_FUNCTION(look) {
    inner_status = PDI_access("v", &seen, PDI_IN);
    if (inner_status == PDI_OK)
        OK(PDI_release("v"));
}

USER_FUNCTION(note) {
    OK(PDI_access("v", &seen, PDI_IN));
    computed = *(int64_t *)seen;
    OK(PDI_release("v"));
}

/* Not exported, which is what a missing -rdynamic amounts to. */
void hidden(void);
void hidden(void) {}

static void refuses_calls_outside_init(void) {
    for (int cycle = 0; cycle < 2; cycle++) {
        REFUSED(PDI_share("a", bytes, PDI_OUT), STATE);
        REFUSED(PDI_expose("a", bytes, PDI_OUT), STATE);
        REFUSED(PDI_multi_expose("e", "a", bytes, PDI_OUT, NULL), STATE);
        REFUSED(PDI_access("a", &seen, PDI_IN), STATE);
        REFUSED(PDI_release("a"), STATE);
        REFUSED(PDI_reclaim("a"), STATE);
        REFUSED(PDI_event("e"), STATE);
        REFUSED(PDI_finalize(), STATE);
        OK(start("{}"));
        OK(PDI_event("e"));
        OK(PDI_finalize());
    }
}

static void claims_no_version(void) {
    unsigned long version = 1;
    REFUSED(PDI_version(&version, 0), STATE);
    CHECK(version == 0);
    OK(start("{}"));
    OK(PDI_version(NULL, 0));
    REFUSED(PDI_version(NULL, 0x00050100), PLUGIN);
}

static void refuses_data_that_is_not_shared(void) {
    OK(start(SIZED));
    OK(PDI_expose("n", &number, PDI_OUT));
    OK(PDI_expose("a", bytes, PDI_OUT));
    REFUSED(PDI_access("a", &seen, PDI_IN), VALUE);
    REFUSED(PDI_release("a"), STATE);
    REFUSED(PDI_reclaim("a"), STATE);
    REFUSED(PDI_release("n"), STATE);
    REFUSED(PDI_reclaim("n"), STATE);
}

static void grants_only_the_rights_offered(void) {
    OK(start("{}"));
    for (int offered = PDI_NONE; offered <= PDI_INOUT; offered++) {
        for (int wanted = PDI_NONE; wanted <= PDI_INOUT; wanted++) {
            int denied = ((wanted & PDI_IN) && !(offered & PDI_OUT)) ||
                         ((wanted & PDI_OUT) && !(offered & PDI_IN));
            OK(PDI_share("a", bytes, (PDI_inout_t)offered));
            CHECK(PDI_access("a", &seen, (PDI_inout_t)wanted) == (denied ? PDI_ERR_RIGHT : PDI_OK));
            if (!denied)
                OK(PDI_release("a"));
            OK(PDI_reclaim("a"));
        }
    }
}

static void allows_many_readers_or_one_writer(void) {
    OK(start("{}"));
    OK(PDI_share("a", bytes, PDI_INOUT));
    OK(PDI_access("a", &seen, PDI_IN));
    OK(PDI_access("a", &seen, PDI_IN));
    OK(PDI_release("a"));
    REFUSED(PDI_access("a", &seen, PDI_OUT), RIGHT);
    OK(PDI_release("a"));
    OK(PDI_access("a", &seen, PDI_OUT));
    REFUSED(PDI_access("a", &seen, PDI_OUT), RIGHT);
    REFUSED(PDI_access("a", &seen, PDI_IN), RIGHT);
    OK(PDI_release("a"));
    OK(PDI_reclaim("a"));
}

static void keeps_a_read_only_copy_of_metadata(void) {
    int64_t many[] = {1, 2, 3};
    OK(start("metadata: {m: {type: array, subtype: int64, size: 3}}"));
    REFUSED(PDI_access("m", &seen, PDI_IN), RIGHT);
    REFUSED(PDI_expose("m", many, PDI_IN), RIGHT);
    OK(PDI_expose("m", many, PDI_INOUT));
    many[2] = 9;
    REFUSED(PDI_access("m", &seen, PDI_OUT), RIGHT);
    OK(PDI_access("m", &seen, PDI_IN));
    CHECK(((int64_t *)seen)[2] == 3);
    OK(PDI_release("m"));
}

static void metadata_follows_each_expose(void) {
    OK(start(SIZED));
    for (int value = 0; value < 3; value++) {
        OK(PDI_expose("n", &(int){value}, PDI_OUT));
        OK(PDI_access("n", &seen, PDI_IN));
        CHECK(*(int *)seen == value);
        OK(PDI_release("n"));
        REFUSED(PDI_access("n", &seen, PDI_OUT), RIGHT);
    }
}

/* The leak checker proves the free. */
static void release_gives_the_memory_away(void) {
    OK(start("{}"));
    OK(PDI_share("a", malloc(8), PDI_OUT));
    OK(PDI_release("a"));
    REFUSED(PDI_access("a", &seen, PDI_IN), VALUE);
}

static void reclaim_voids_other_references(void) {
    OK(start("{}"));
    OK(PDI_share("a", bytes, PDI_OUT));
    OK(PDI_access("a", &seen, PDI_IN));
    OK(PDI_reclaim("a"));
    REFUSED(PDI_access("a", &seen, PDI_IN), RIGHT);
    OK(PDI_release("a"));
}

static void refuses_sizes_that_are_not_known(void) {
    REFUSED(start("data: {a: {type: array, subtype: char}}"), CONFIG);
    REFUSED(start("data: {a: {type: array, size: 4}}"), CONFIG);
    OK(start(SIZED));
    REFUSED(PDI_share("a", bytes, PDI_OUT), RIGHT);
    OK(PDI_expose("n", &(int){-1}, PDI_OUT));
    REFUSED(PDI_share("a", bytes, PDI_OUT), VALUE);
    OK(start("data: {a: {type: array, subtype: char, size: [2, $n]}}"));
    REFUSED(PDI_share("a", bytes, PDI_OUT), VALUE);
    OK(PDI_share("n", &number, PDI_OUT));
    REFUSED(PDI_share("a", bytes, PDI_OUT), VALUE);
    CHECK(strstr(PDI_errmsg(), "not declared") != NULL);
    OK(PDI_reclaim("n"));
}

static void refuses_a_null_pointer_with_a_size(void) {
    OK(start(SIZED));
    OK(PDI_multi_expose("e", "n", &(int){0}, PDI_OUT, "a", NULL, PDI_OUT, NULL));
    REFUSED(PDI_multi_expose("e", "n", &number, PDI_OUT, "a", NULL, PDI_OUT, NULL), TYPE);
}

static void refuses_bad_specifications(void) {
    REFUSED(start(""), CONFIG);
    REFUSED(start("data: [a]"), CONFIG);
    REFUSED(start("{metadata: {n: int}, data: {n: int}}"), CONFIG);
    REFUSED(start("metadata: {n: size_t}"), TYPE);
    REFUSED(start("data: {a: {type: array, subtype: char, size: 4, start: 1}}"), IMPL);
    REFUSED(start("data: {a: &t {type: array, size: 1, subtype: *t}}"), IMPL);
    REFUSED(start("plugins: {decl_hdf5: {}}"), SYSTEM);
    REFUSED(start(ON_DATA("{absent: {}}")), SYSTEM);
    REFUSED(start(ON_DATA("{hidden: {}}")), SYSTEM);
    REFUSED(start(ON_DATA("[{count: {}}]")), CONFIG);
    REFUSED(start(ON_DATA("{count: {v: $n == 1}}")), VALUE);
    REFUSED(PDI_event("e"), STATE);

    PC_errhandler(PC_NULL_HANDLER);
    CHECK(PC_status(PC_parse_path("/dev/null/absent")) == PC_SYSTEM_ERROR);
    CHECK(PC_status(PC_parse_string("a: 1\nb: [")) == PC_INVALID_FORMAT);
    CHECK(strstr(PC_errmsg(), "line 3") != NULL);
}

static void an_alias_is_the_same_memory_with_the_same_rights(void) {
    OK(start(ON_DATA("{look: {v: $a}}")));
    OK(PDI_expose("a", bytes, PDI_OUT));
    CHECK(inner_status == PDI_OK && seen == bytes);
    REFUSED(PDI_access("v", &seen, PDI_IN), VALUE);
    OK(PDI_share("a", bytes, PDI_IN));
    REFUSED(inner_status, RIGHT);
    OK(PDI_reclaim("a"));

    /* The access takes the write lock, and then triggers `look' again. */
    OK(PDI_share("a", bytes, PDI_INOUT));
    OK(inner_status);
    OK(PDI_access("a", &seen, PDI_OUT));
    REFUSED(inner_status, RIGHT);
    OK(PDI_release("a"));
    OK(PDI_reclaim("a"));
}

static void stops_an_alias_that_triggers_itself(void) {
    OK(start(ON_DATA("{count: {a: $a}}")));
    REFUSED(PDI_expose("a", bytes, PDI_OUT), IMPL);
    REFUSED(PDI_reclaim("a"), STATE);
    CHECK(calls == 0);
}

static void multi_expose_raises_its_event_only_if_all_is_shared(void) {
    OK(start(SIZED "plugins: {user_code: {on_event: {e: {count: {}, look: {v: $a}}}}}"));
    REFUSED(PDI_multi_expose("e", "x", bytes, PDI_OUT, "a", bytes, PDI_OUT, NULL), RIGHT);
    CHECK(calls == 0);
    REFUSED(PDI_reclaim("x"), STATE);
    OK(PDI_multi_expose("e", "n", &number, PDI_OUT, "a", bytes, PDI_OUT, NULL));
    CHECK(calls == 1 && seen == bytes);
    REFUSED(PDI_event("e"), VALUE);
}

static PDI_status_t compute(const char *formula) {
    char yaml[256];
    snprintf(yaml, sizeof yaml,
             "metadata: {n: int, m: {type: array, subtype: int16, size: 2}}\n" ON_DATA(
                 "{note: {v: '%s'}}"),
             formula);
    OK(start(yaml));
    return PDI_multi_expose("e", "n", &number, PDI_OUT, "m", (int16_t[]){5, -6}, PDI_OUT, "a",
                            bytes, PDI_OUT, NULL);
}

static void computes_expressions(void) {
    CHECK(compute("1 + $n * 3") == PDI_OK && computed == 13);
    CHECK(compute("(1 + ${n}) * 3 % 4") == PDI_OK && computed == 3);
    CHECK(compute("0x10 - 010 - 1") == PDI_OK && computed == 7);
    CHECK(compute("$m[$n / 4] + 0") == PDI_OK && computed == -6);
    CHECK(compute("$n > 3 & $n = 4 | 0") == PDI_OK && computed == 1);
    CHECK(compute("$n < 3") == PDI_OK && computed == 0);
    REFUSED(compute("$m[2]"), VALUE);
    REFUSED(compute("$m + 1"), VALUE);
    REFUSED(compute("1 / 0"), VALUE);
    REFUSED(compute("9223372036854775807 + 1"), VALUE);
}

#define CASE(name) ((test_case){#name, name})

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

int main(int argc, char **argv) {
    const test_case cases[] = {
        CASE(refuses_calls_outside_init),
        CASE(claims_no_version),
        CASE(refuses_data_that_is_not_shared),
        CASE(grants_only_the_rights_offered),
        CASE(allows_many_readers_or_one_writer),
        CASE(keeps_a_read_only_copy_of_metadata),
        CASE(metadata_follows_each_expose),
        CASE(release_gives_the_memory_away),
        CASE(reclaim_voids_other_references),
        CASE(refuses_sizes_that_are_not_known),
        CASE(refuses_a_null_pointer_with_a_size),
        CASE(refuses_bad_specifications),
        CASE(an_alias_is_the_same_memory_with_the_same_rights),
        CASE(stops_an_alias_that_triggers_itself),
        CASE(multi_expose_raises_its_event_only_if_all_is_shared),
        CASE(computes_expressions),
    };
    if (argc < 2) {
        PDI_event("under the default handler");
        puts("survived");
        return EXIT_FAILURE;
    }
    PDI_errhandler(PDI_NULL_HANDLER);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            PDI_finalize();
            forget_tree();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
