/* random-cases FOLDER FIRST_SEED COUNT ompio|romio|alone
 *
 * Each case writes and reads through random views and datatypes, once with the library and once
 * with stock MPI-IO. Files, buffers, counts and file pointers of both must equal a model, which is
 * built from MPI_Pack and so shares no code with the library.
 *
 * The last argument steers round the faults of the stock component. OMPIO overruns a buffer when
 * ranks overlap, so there they do not. ROMIO misreads some nested types, so it gets the same type
 * maps as lists of blocks. `alone` has no such limits, and runs only the library. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "expect.h"
#include "iorig_aggregation.h"
#include "random_types.h"

enum { CALLS = 2, DEEPEST = 3, UNTOUCHED = 0xEE, MAX_RANKS = 16 };

static enum { OMPIO, ROMIO, ALONE } stock;

/* What one rank does. Every rank can work out every other's. */
struct part {
    MPI_Datatype etype, filetype, memory_type;
    MPI_Offset displacement, offset;
    int count, etype_size;
    int64_t bytes, memory_extent; /* per call */
    int64_t *in_file, *in_memory;
    bool from_bottom;
};

struct scenario {
    int seed, rank, ranks;
    MPI_Comm comm;
    bool explicit_offsets, write_only;
    int64_t base, old_length,
        length; /* the file is a hole up to `base`; lengths count from there */
    struct part parts[MAX_RANKS];
    unsigned char *model;
    char path[4096];
};

static unsigned char data_at(int64_t offset, int seed) {
    return (unsigned char)((uint64_t)(offset + seed) * 0x9E3779B97F4A7C15u >> 56 | 1);
}

static unsigned char old_at(int64_t offset) {
    return (unsigned char)(offset % 251 + 1);
}

/* Ranks may overlap, which is well defined here because data depends only on its offset. */
static void choose_views(struct scenario *s, dice *state, MPI_Datatype etype) {
    bool disjoint = roll(state, 0, 1) || stock == OMPIO;
    MPI_Offset shared = s->base + roll(state, 0, 300);
    MPI_Aint period = 0, lower, extent;
    for (struct part *part = s->parts; part < s->parts + s->ranks; part++) {
        *part = (struct part){.etype = etype};
        part->filetype = random_type(state, etype, roll(state, 0, DEEPEST), false);
        part->displacement =
            shared + (disjoint ? period : roll(state, 0, roll(state, 0, 5) ? 300 : 40000));
        MPI_Type_get_extent(part->filetype, &lower, &extent);
        period += extent;
    }
    for (struct part *part = s->parts; part < s->parts + s->ranks; part++) {
        if (disjoint) {
            MPI_Datatype own = part->filetype;
            MPI_Type_create_resized(own, 0, period, &part->filetype);
            MPI_Type_commit(&part->filetype);
            MPI_Type_free(&own);
        }
        if (stock == ROMIO)
            spell_plainly(&part->filetype, etype);
    }
}

static struct part with_random_access(struct part part, dice *state, int64_t base) {
    MPI_Type_size(part.etype, &part.etype_size);
    part.offset = roll(state, 0, 1) ? roll(state, 0, 90) : 0;
    part.memory_type = random_type(state, part.etype, roll(state, 0, DEEPEST), true);
    int file_size, memory_size;
    MPI_Type_size(part.filetype, &file_size);
    MPI_Type_size(part.memory_type, &memory_size);
    part.count = roll(state, 0, 4) ? roll(state, 1, 1 + 3000 / memory_size) : 0;
    part.from_bottom = roll(state, 0, 7) == 0 && part.count;
    part.in_memory = offsets_by_mpi(part.memory_type, part.count, &part.bytes);
    MPI_Aint lower, extent;
    MPI_Type_get_extent(part.memory_type, &lower, &extent);
    part.memory_extent = extent * part.count;
    int64_t skipped = part.offset * part.etype_size, total = skipped + CALLS * part.bytes, unused;
    part.in_file = offsets_by_mpi(part.filetype, (int)(total / file_size + 1), &unused);
    for (int64_t i = skipped; i < total; i++)
        part.in_file[i - skipped] = part.in_file[i] + part.displacement - base;
    return part;
}

static void build_scenario(struct scenario *s, dice *state) {
    MPI_Datatype etype = (MPI_Datatype[]){MPI_BYTE, MPI_INT, MPI_DOUBLE}[roll(state, 0, 2)];
    s->explicit_offsets = roll(state, 0, 1);
    s->write_only = roll(state, 0, 1);
    s->base = (int64_t[]){0, 0, (INT64_C(1) << 32) - 500, INT64_C(5) << 30}[roll(state, 0, 3)];
    choose_views(s, state, etype);
    for (struct part *part = s->parts; part < s->parts + s->ranks; part++) {
        *part = with_random_access(*part, state, s->base);
        if (part->bytes && part->in_file[CALLS * part->bytes - 1] >= s->length)
            s->length = part->in_file[CALLS * part->bytes - 1] + 1;
    }
    s->old_length = s->length * roll(state, 0, 3) / 2 + 1;
    s->length = s->old_length > s->length ? s->old_length : s->length;
    s->model = calloc(1, (size_t)s->length);
    for (int64_t i = 0; i < s->old_length; i++)
        s->model[i] = old_at(i);
    for (struct part *part = s->parts; part < s->parts + s->ranks; part++)
        for (int64_t i = 0; i < CALLS * part->bytes; i++)
            s->model[part->in_file[i]] = data_at(part->in_file[i], s->seed);
}

static void set_number(MPI_Info info, const char *key, int value) {
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    MPI_Info_set(info, key, text);
}

static MPI_Info random_settings(const struct scenario *s, dice *state) {
    static const char *const orders[] = {"normal", "ring", "nd_shift", "nd_rank_shift"};
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "iorig_aggregation_mode", "always");
    MPI_Info_set(info, "iorig_aggregation_order", orders[roll(state, 0, 3)]);
    /* A few rounds each, since on a busy machine every round costs a time slice. */
    int aggregators = roll(state, 1, s->ranks);
    int stripe = (int)(s->length / aggregators / roll(state, 1, 5)) + roll(state, 64, 200);
    set_number(info, "iorig_aggregation_aggregators", aggregators);
    set_number(info, "iorig_aggregation_stripe_size", stripe);
    set_number(info, "iorig_aggregation_buffer_size",
               stripe / roll(state, 1, 2) + roll(state, 32, 40));
    set_number(info, "iorig_aggregation_stripe_count", roll(state, 0, 5));
    set_number(info, "iorig_aggregation_in_flight", roll(state, 0, 3));
    MPI_Info_set(info, "iorig_aggregation_placement", roll(state, 0, 3) ? "dealt" : "packed");
    set_number(info, "iorig_aggregation_target_writers", roll(state, 0, 2));
    set_number(info, "iorig_aggregation_largest_gap", (int[]){0, 9, 130, 4095}[roll(state, 0, 3)]);
    set_number(info, "iorig_aggregation_sole_writer", roll(state, 0, 1));
    int nodes = roll(state, 1, s->ranks);
    for (int rank = 0; rank < s->ranks; rank++) {
        int node = roll(state, 1, nodes);
        if (rank == s->rank)
            set_number(info, "iorig_aggregation_node", node);
    }
    MPI_Info_set(info, "iorig_aggregation_direct_reads", roll(state, 0, 3) ? "off" : "always");
    /* Stock ROMIO would otherwise allocate 16 MiB for each call. */
    MPI_Info_set(info, "cb_buffer_size", "262144");
    return info;
}

static void lay_old_file(const struct scenario *s) {
    unsigned char *old = malloc((size_t)s->old_length);
    for (int64_t i = 0; i < s->old_length; i++)
        old[i] = old_at(i);
    int file = open(s->path, O_CREAT | O_TRUNC | O_WRONLY, 0600);
    EXPECT(pwrite(file, old, (size_t)s->old_length, s->base) == s->old_length, "%s", s->path);
    close(file);
    free(old);
}

#define CHECK(condition)                                                                           \
    EXPECT(condition, "seed %d, rank %d, %s", s->seed, s->rank, ours ? "ours" : "stock")
#define CALL(function, ...)                                                                        \
    (ours ? MPI_File_##function(__VA_ARGS__) : PMPI_File_##function(__VA_ARGS__))

static void check_file(const struct scenario *s, bool ours) {
    struct stat status;
    unsigned char *found = malloc((size_t)s->length);
    int file = open(s->path, O_RDONLY);
    CHECK(fstat(file, &status) == 0 && status.st_size == s->base + s->length);
    CHECK(pread(file, found, (size_t)s->length, s->base) == s->length);
    /* ROMIO fills gaps beyond the old end of the file with whatever its buffer held. */
    for (int64_t i = s->old_length; i < s->length && !ours; i++)
        found[i] = s->model[i] ? found[i] : 0;
    CHECK(memcmp(found, s->model, (size_t)s->length) == 0);
    close(file);
    free(found);
}

static void one_call(const struct scenario *s, bool ours, MPI_File file, bool write, int call) {
    const struct part *part = &s->parts[s->rank];
    size_t extent = (size_t)part->memory_extent;
    unsigned char *expected = memset(malloc(extent + 1), UNTOUCHED, extent + 1);
    unsigned char *buffer = memset(malloc(extent + 1), UNTOUCHED, extent + 1);
    for (int64_t i = 0; i < part->bytes; i++)
        expected[part->in_memory[i]] = s->model[part->in_file[call * part->bytes + i]];
    if (write)
        memcpy(buffer, expected, extent);

    MPI_Datatype type = part->count ? part->memory_type : part->etype;
    void *data = buffer;
    if (part->from_bottom) {
        MPI_Aint address;
        MPI_Get_address(buffer, &address);
        MPI_Type_create_hindexed_block(1, 1, &address, part->memory_type, &type);
        MPI_Type_commit(&type);
        data = MPI_BOTTOM;
    }
    MPI_Status status = {0};
    MPI_Offset step = part->bytes / part->etype_size, offset = part->offset + call * step, position;
    int count = part->count, moved;
    int error = s->explicit_offsets
                    ? (write ? CALL(write_at_all, file, offset, data, count, type, &status)
                             : CALL(read_at_all, file, offset, data, count, type, &status))
                    : (write ? CALL(write_all, file, data, count, type, &status)
                             : CALL(read_all, file, data, count, type, &status));
    CHECK(error == MPI_SUCCESS);
    CHECK(memcmp(buffer, expected, extent + 1) == 0);
    MPI_Get_count(&status, type, &moved);
    CHECK(moved == count);
    MPI_File_get_position(file, &position);
    CHECK(position == (s->explicit_offsets ? 0 : offset + step));
    if (part->from_bottom)
        MPI_Type_free(&type);
    free(buffer);
    free(expected);
}

static void one_phase(const struct scenario *s, bool ours, MPI_Info info, bool write) {
    const struct part *part = &s->parts[s->rank];
    int amode = !write ? MPI_MODE_RDONLY : s->write_only ? MPI_MODE_WRONLY : MPI_MODE_RDWR;
    MPI_File file;
    CHECK(CALL(open, s->comm, s->path, amode, info, &file) == MPI_SUCCESS);
    CHECK(CALL(set_view, file, part->displacement, part->etype, part->filetype, "native", info) ==
          MPI_SUCCESS);
    if (!s->explicit_offsets)
        MPI_File_seek(file, part->offset, MPI_SEEK_SET);
    for (int call = 0; call < CALLS; call++)
        one_call(s, ours, file, write, call);
    CHECK(CALL(close, &file) == MPI_SUCCESS);
}

static void one_library(const struct scenario *s, bool ours, MPI_Info info) {
    long long before, after, passed_on;
    iorig_aggregation_counts(&before, &passed_on);
    if (s->rank == 0)
        lay_old_file(s);
    MPI_Barrier(s->comm);
    one_phase(s, ours, info, true);
    MPI_Barrier(s->comm);
    if (s->rank == 0)
        check_file(s, ours);
    one_phase(s, ours, info, false);
    MPI_Barrier(s->comm);
    iorig_aggregation_counts(&after, &passed_on);
    bool any_data = false;
    for (int rank = 0; rank < s->ranks; rank++)
        any_data |= s->parts[rank].bytes > 0;
    CHECK(after - before == (ours && any_data ? 2 * CALLS : 0));
}

static void one_case(const char *folder, int seed, MPI_Comm comm) {
    dice state = (dice)seed;
    struct scenario s = {.seed = seed, .comm = comm};
    MPI_Comm_rank(comm, &s.rank);
    MPI_Comm_size(comm, &s.ranks);
    snprintf(s.path, sizeof s.path, "%s/case-%d", folder, seed);
    build_scenario(&s, &state);
    MPI_Info info = random_settings(&s, &state);
    one_library(&s, true, info);
    if (stock == ROMIO)
        spell_plainly(&s.parts[s.rank].memory_type, s.parts[s.rank].etype);
    if (stock != ALONE)
        one_library(&s, false, info);
    if (s.rank == 0)
        unlink(s.path);
    MPI_Info_free(&info);
    for (struct part *part = s.parts; part < s.parts + s.ranks; part++) {
        MPI_Type_free(&part->filetype);
        MPI_Type_free(&part->memory_type);
        free(part->in_file);
        free(part->in_memory);
    }
    free(s.model);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    int rank, ranks, first = atoi(arguments[2]), cases = atoi(arguments[3]);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    stock = !strcmp(arguments[4], "ompio") ? OMPIO : !strcmp(arguments[4], "romio") ? ROMIO : ALONE;
    EXPECT(ranks <= MAX_RANKS, "%d ranks", ranks);
    for (int seed = first; seed < first + cases; seed++) {
        MPI_Comm comm;
        int size = ranks - seed % ranks;
        MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &comm);
        if (comm != MPI_COMM_NULL) {
            one_case(arguments[1], seed, comm);
            MPI_Comm_free(&comm);
        }
    }
    if (rank == 0)
        printf("%d cases agree\n", cases);
    return MPI_Finalize();
}
