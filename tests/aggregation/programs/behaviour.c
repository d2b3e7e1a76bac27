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

static void on_one_rank(int (*change)(void)) {
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(rank > 0 || change() == 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static int put_another_in_its_place(void) {
    return rename(check_name, "renamed") || close(creat(check_name, 0600));
}

static int unlink_it(void) {
    return unlink(check_name);
}

static bool reads_back(MPI_File file) {
    int back[COUNT] = {0};
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at_all(file, 0, back, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    return !memcmp(back, data, sizeof data);
}

static void close_and_expect_the_other_empty(MPI_File file) {
    MPI_File_close(&file);
    expect_counting("renamed");
    struct stat other;
    CHECK(stat(check_name, &other) == 0 && other.st_size == 0);
}

static void replaced_before_the_first_call(void) {
    MPI_File file = create(NULL);
    on_one_rank(put_another_in_its_place);
    CHECK(write_data(file) == MPI_SUCCESS && reads_back(file) && took(0, 2));
    close_and_expect_the_other_empty(file);
}

static void replaced_after_the_first_call(void) {
    MPI_File file = create(NULL);
    MPI_File_write_at_all(file, 0, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    on_one_rank(put_another_in_its_place);
    CHECK(write_data(file) == MPI_SUCCESS && reads_back(file) && took(3, 0));
    close_and_expect_the_other_empty(file);
}

static void unlinked_while_open(void) {
    MPI_File file = create(NULL);
    on_one_rank(unlink_it);
    CHECK(write_data(file) == MPI_SUCCESS && reads_back(file) && took(0, 2));
    MPI_File_close(&file);
    CHECK(access(check_name, F_OK) != 0);
}

static void directory_changed_while_open(void) {
    int here = open(".", O_PATH);
    MPI_File file = create(NULL);
    CHECK(chdir("/") == 0 && write_data(file) == MPI_SUCCESS && took(1, 0));
    CHECK(fchdir(here) == 0 && close(here) == 0);
    close_and_expect_counting(file);
}

static void deleted_on_close(void) {
    MPI_File file;
    MPI_Info info = hints(NULL);
    int amode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File_open(MPI_COMM_WORLD, check_name, amode, info, &file);
    MPI_Info_free(&info);
    interleave(file, ranks, 1, "native");
    CHECK(write_data(file) == MPI_SUCCESS && reads_back(file) && took(2, 0));
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(access(check_name, F_OK) != 0);
}

static void locks_outlive_our_open(void) {
    int own = open(check_name, O_CREAT | O_RDWR, 0600);
    MPI_File file = create(NULL);
    struct flock lock = {.l_type = F_WRLCK, .l_start = (1 << 30) + rank, .l_len = 1};
    CHECK(fcntl(own, F_SETLK, &lock) == 0 && write_data(file) == MPI_SUCCESS && took(1, 0));
    /* A lock of this other kind conflicts even with the process's own. */
    CHECK(fcntl(own, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK);
    close(own);
    close_and_expect_counting(file);
}

static int descriptors_of_the_file(void) {
    struct stat file, each;
    CHECK(stat(check_name, &file) == 0);
    int found = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        found +=
            !fstat(descriptor, &each) && each.st_dev == file.st_dev && each.st_ino == file.st_ino;
    return found;
}

static void passing_on_costs_no_descriptor(void) {
    MPI_File file;
    PMPI_File_open(MPI_COMM_WORLD, check_name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                   &file);
    int stock = descriptors_of_the_file();
    PMPI_File_close(&file);
    for (int off = 0; off < 2; off++) {
        file = create((const char *[]){"mode", off ? "off" : "auto", NULL});
        int first;
        MPI_File_write_at_all(file, 0, data, 1, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at_all(file, 0, &first, 1, MPI_INT, MPI_STATUS_IGNORE);
        CHECK(took(0, 2) && descriptors_of_the_file() == stock);
        MPI_File_close(&file);
    }
}

static void outlives_its_communicator(void) {
    MPI_Comm comm;
    MPI_File files[3];
    MPI_Info info = hints(NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    /* The first file's duplicate passes to the second, so the third needs its own. */
    for (int i = 0; i < 3; i++) {
        MPI_File_open(comm, check_name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &files[i]);
        interleave(files[i], ranks, 1, "native");
        if (i == 0)
            MPI_File_close(&files[0]);
    }
    MPI_Info_free(&info);
    MPI_Comm_free(&comm);
    for (int i = 1; i < 3; i++) {
        CHECK(write_data(files[i]) == MPI_SUCCESS && took(1, 0));
        close_and_expect_counting(files[i]);
    }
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
    MPI_File file =
        create((const char *[]){"stripe_size", "2k", "in_flight", "9", "node", node, NULL});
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
    on_one_rank(put_another_in_its_place);
    CHECK(iorig_aggregation_write(file, 0, data, COUNT, MPI_INT) == MPI_SUCCESS);
    CHECK(iorig_aggregation_read(file, 1, back, COUNT, MPI_INT) == IORIG_AGGREGATION_DECLINED);
    CHECK(iorig_aggregation_read(file, 0, back, COUNT, MPI_INT) == MPI_SUCCESS);
    CHECK(took(2, 1) && !memcmp(back, data, sizeof data));
    CHECK(iorig_aggregation_sync(file) == MPI_SUCCESS &&
          iorig_aggregation_close(file) == MPI_SUCCESS);
    MPI_Type_free(&type);
    MPI_Info_free(&info);
    expect_counting("renamed");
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
    NAMED(replaced_before_the_first_call),
    NAMED(replaced_after_the_first_call),
    NAMED(unlinked_while_open),
    NAMED(directory_changed_while_open),
    NAMED(deleted_on_close),
    NAMED(locks_outlive_our_open),
    NAMED(passing_on_costs_no_descriptor),
    NAMED(outlives_its_communicator),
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
