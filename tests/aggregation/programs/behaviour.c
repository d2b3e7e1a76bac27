/* behaviour FOLDER: what the library promises besides moving the right bytes. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counting_file.h"

static void mixed_with_independent_calls(void) {
    MPI_File file = create(NULL);
    MPI_File_write(file, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, data + 10, 500, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write(file, data + 510, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, data + 511, COUNT - 511, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(MPI_File_sync(file) == MPI_SUCCESS && took(2, 0));
    close_and_expect_counting(file);
}

static void reads_past_the_end(void) {
    MPI_File file = create(NULL);
    write_data(file);
    int ours[COUNT] = {0}, stock[COUNT] = {0}, counts[2];
    MPI_Status status;
    MPI_File_read_at_all(file, COUNT / 2, ours, COUNT, MPI_INT, &status);
    MPI_Get_count(&status, MPI_INT, &counts[0]);
    PMPI_File_read_at_all(file, COUNT / 2, stock, COUNT, MPI_INT, &status);
    MPI_Get_count(&status, MPI_INT, &counts[1]);
    CHECK(took(1, 1) && counts[0] == counts[1]);
    CHECK(!memcmp(ours, data + COUNT / 2, sizeof data / 2) &&
          !memcmp(ours, stock, sizeof data / 2));
    close_and_expect_counting(file);
}

static void one_rank_cannot(void) {
    MPI_File file = create(NULL);
    MPI_Datatype uneven, too_many_runs;
    MPI_Type_indexed(2, (int[]){1, 2}, (int[]){1, 3}, MPI_INT, &uneven);
    MPI_Type_create_hvector((1 << 19) + 1, 1, 0, uneven, &too_many_runs);
    MPI_Type_commit(&too_many_runs);
    bool odd = rank == ranks - 1;
    MPI_File_write_at_all(file, 0, data, odd ? 0 : COUNT, odd ? too_many_runs : MPI_INT,
                          MPI_STATUS_IGNORE);
    CHECK(took(0, 1));
    MPI_File_write_at_all(file, 0, data, odd ? COUNT : 0, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(took(1, 0));
    MPI_Type_free(&too_many_runs);
    MPI_Type_free(&uneven);
    close_and_expect_counting(file);
}

static void atomic_mode_and_external32(void) {
    MPI_File file = create(NULL);
    interleave(file, ranks, 1, "external32");
    write_data(file);
    interleave(file, ranks, 1, "native");
    MPI_File_set_atomicity(file, 1);
    write_data(file);
    CHECK(took(0, 2));
    MPI_File_set_atomicity(file, 0);
    CHECK(write_data(file) == MPI_SUCCESS && took(1, 0));
    close_and_expect_counting(file);
}

static void mistakes_are_mpis_to_report(void) {
    MPI_File file = create(NULL);
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    CHECK(class_of(MPI_File_write_all(file, data, -1, MPI_INT, MPI_STATUS_IGNORE)) ==
          MPI_ERR_COUNT);
    CHECK(class_of(MPI_File_write_all(file, data, 1, MPI_DATATYPE_NULL, MPI_STATUS_IGNORE)) ==
          MPI_ERR_TYPE);
    CHECK(class_of(MPI_File_write_all(file, data, 1, uncommitted, MPI_STATUS_IGNORE)) ==
          MPI_ERR_TYPE);
    CHECK(took(0, 3) && write_data(file) == MPI_SUCCESS && took(1, 0));
    MPI_Type_free(&uncommitted);
    close_and_expect_counting(file);
}

static int handled;

static void handler(MPI_File *file, int *error, ...) {
    (void)file;
    handled += class_of(*error) == MPI_ERR_IO;
}

static void failed_writes_reach_every_rank(void) {
    MPI_File file = create((const char *[]){"stripe_size", "1k", "node", rank ? "1" : "0", NULL});
    MPI_Errhandler counting;
    MPI_File_create_errhandler(handler, &counting);
    MPI_File_set_errhandler(file, counting);
    MPI_Errhandler_free(&counting);
    MPI_File_write_at_all(file, 0, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    if (rank == 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
    int wrong[COUNT] = {0}, moved;
    MPI_Status status;
    MPI_Offset position;
    CHECK(class_of(MPI_File_write_all(file, wrong, COUNT, MPI_INT, &status)) == MPI_ERR_IO);
    setrlimit(RLIMIT_FSIZE, &usual);
    MPI_Get_count(&status, MPI_INT, &moved);
    MPI_File_get_position(file, &position);
    CHECK(handled == 1 && moved == 0 && position == 0);
    /* Nothing of the failed call may linger in the buffers, to be taken for data. */
    write_data(file);
    for (int i = 0; i < COUNT; i += COUNT / 8)
        MPI_File_write_at_all(file, i, data + i, rank == 0, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(took(11, 0));
    close_and_expect_counting(file);
}

static void bad_settings_fail_the_open(void) {
    MPI_File file;
    MPI_Info info = hints((const char *[]){"order", rank == ranks - 1 ? "spiral" : " Ring", NULL});
    int error =
        MPI_File_open(MPI_COMM_WORLD, check_name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    CHECK(class_of(error) == MPI_ERR_INFO_VALUE && file == MPI_FILE_NULL);
    MPI_Info_free(&info);
}

static void renamed_while_open(void) {
    MPI_File file = create(NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(rank > 0 || rename(check_name, "renamed") == 0);
    CHECK(write_data(file) == MPI_SUCCESS && took(1, 0));
    MPI_File_close(&file);
    expect_counting("renamed");
}

static void terabytes_apart(void) {
    MPI_File file = create(NULL);
    /* Spread over 8 TiB, since a file on ext4 ends at 16. */
    MPI_Offset far = ((MPI_Offset)rank << 41) / ranks / ranks;
    int back[COUNT];
    CHECK(MPI_File_write_at_all(file, far, data, COUNT, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_File_read_at_all(file, far, back, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(took(2, 0) && !memcmp(back, data, sizeof data));
    MPI_File_close(&file);
    struct stat status;
    CHECK(stat(check_name, &status) == 0 && status.st_blocks < 1024);
}

static long peak_kibibytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void buffers_are_bounded(void) {
    /* One region of memory is written over and over, so any growth is the library's. */
    enum { REGION = 16, REGIONS = 1 << 19 };
    MPI_File file = create((const char *[]){"stripe_size", "512k", "node", rank ? "1" : "0", NULL});
    MPI_Datatype repeated;
    MPI_Type_vector(REGIONS, REGION, 0, MPI_INT, &repeated);
    MPI_Type_commit(&repeated);
    interleave(file, ranks, REGION, "native");
    long before = peak_kibibytes();
    CHECK(MPI_File_write_all(file, data, 1, repeated, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    CHECK(took(1, 0) && peak_kibibytes() - before < REGIONS * REGION * 4 / 1024 / 2);
    MPI_Type_free(&repeated);
    MPI_File_close(&file);
}

static void more_messages_than_fit(void) {
    /* Every rank is a node and moves the whole file, so six of them overfill the outboxes. */
    int count = COUNT * ranks, whole[count], back[count];
    for (int i = 0; i < count; i++)
        whole[i] = i;
    char node[16];
    snprintf(node, sizeof node, "%d", rank);
    MPI_File file = create((const char *[]){"stripe_size", "2k", "node", node, NULL});
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, whole, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, back, count, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(took(2, 0) && !memcmp(back, whole, sizeof whole));
    close_and_expect_counting(file);
}

static void without_mpi_file(void) {
    close(open(check_name, O_CREAT | O_WRONLY, 0600));
    iorig_aggregation *file;
    MPI_Info info = hints(NULL);
    MPI_Datatype type = every(ranks, 1);
    int back[COUNT];
    CHECK(iorig_aggregation_open(MPI_COMM_WORLD, check_name, MPI_MODE_RDWR, info, &file) ==
          MPI_SUCCESS);
    iorig_aggregation_set_view(file, rank * 4, MPI_INT, type);
    CHECK(iorig_aggregation_write(file, 0, data, COUNT, MPI_INT) == MPI_SUCCESS);
    CHECK(iorig_aggregation_read(file, 1, back, COUNT, MPI_INT) == IORIG_AGGREGATION_DECLINED);
    CHECK(iorig_aggregation_read(file, 0, back, COUNT, MPI_INT) == MPI_SUCCESS);
    CHECK(took(2, 1) && !memcmp(back, data, sizeof data));
    CHECK(iorig_aggregation_sync(file) == MPI_SUCCESS &&
          iorig_aggregation_close(file) == MPI_SUCCESS);
    MPI_Type_free(&type);
    MPI_Info_free(&info);
    expect_counting(check_name);
}

#define NAMED(check)                                                                               \
    { #check, check }

static const struct {
    const char *name;
    void (*run)(void);
} checks[] = {
    NAMED(buffers_are_bounded), /* first, while the peak is low */
    NAMED(mixed_with_independent_calls),
    NAMED(reads_past_the_end),
    NAMED(one_rank_cannot),
    NAMED(atomic_mode_and_external32),
    NAMED(mistakes_are_mpis_to_report),
    NAMED(failed_writes_reach_every_rank),
    NAMED(bad_settings_fail_the_open),
    NAMED(renamed_while_open),
    NAMED(terabytes_apart),
    NAMED(more_messages_than_fit),
    NAMED(without_mpi_file),
};

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(chdir(arguments[1]) == 0, "%s", arguments[1]);
    for (int i = 0; i < COUNT; i++)
        data[i] = i * ranks + rank;
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        check_name = checks[i].name;
        checks[i].run();
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) {
            unlink(check_name);
            printf("passed %s\n", check_name);
            fflush(stdout);
        }
    }
    return MPI_Finalize();
}
