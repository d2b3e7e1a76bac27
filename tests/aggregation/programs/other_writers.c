/* other-writers FILE, on four ranks, with the library's settings from the environment.
 *
 * Three ranks make a collective write that leaves gaps, and the fourth fills some of the gaps
 * during that call. No byte has two writers. Prints how many bytes each way of filling has lost.
 *
 * So that no run misses the race, the filling is held back until an aggregator is about to write:
 * it has by then read what it means to write back, or mapped the pages that it will store into. */
#include <aio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "expect.h"
#include "iorig_aggregation.h"

/* Enough regions for the default mode to take the call. */
enum { FILLER = 3, REGION = 64, PITCH = 2 * REGION, REGIONS = 3 * 6144, LENGTH = REGIONS * PITCH };
enum { DATA = 'd', GAP = 'g', FILLED_EVERY = 64, FILLED = REGIONS / FILLED_EVERY };

static const char *path;
static int rank;
static char data[LENGTH], filling[REGION];
static void (*before_next_write)(void);

#define MUST(call) EXPECT((call) == MPI_SUCCESS, "rank %d", rank)

static void about_to_write(void) {
    void (*action)(void) = before_next_write;
    before_next_write = NULL;
    if (action)
        action();
}

ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t offset) {
    /* A single byte is written to lengthen the file before it is mapped. */
    if (length > 1)
        about_to_write();
    return syscall(SYS_pwrite64, file, bytes, length, offset);
}

ssize_t preadv64(int file, const struct iovec *places, int count, off64_t offset) {
    /* A read into a few places only fetches pages. */
    if (count > 8)
        about_to_write();
    return syscall(SYS_preadv, file, places, count, offset, 0);
}

static MPI_Offset gap_at(int index) {
    return (MPI_Offset)index * FILLED_EVERY * PITCH + REGION;
}

static MPI_File open_with_view(MPI_Comm comm) {
    MPI_File file;
    MPI_Datatype region, type;
    MPI_Type_contiguous(REGION, MPI_BYTE, &region);
    MPI_Type_create_resized(region, 0, FILLER * PITCH, &type);
    MPI_Type_commit(&type);
    MUST(MPI_File_open(comm, path, MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    MUST(MPI_File_set_view(file, rank == FILLER ? 0 : rank * PITCH, MPI_BYTE,
                           rank == FILLER ? MPI_BYTE : type, "native", MPI_INFO_NULL));
    MPI_Type_free(&type);
    MPI_Type_free(&region);
    return file;
}

static void write_collectively(MPI_File file, void (*fill_gaps)(void)) {
    long long before, after, passed_on;
    int count = rank == FILLER ? 0 : REGIONS / FILLER * REGION;
    iorig_aggregation_counts(&before, &passed_on);
    before_next_write = fill_gaps;
    MUST(MPI_File_write_at_all(file, 0, data, count, MPI_BYTE, MPI_STATUS_IGNORE));
    iorig_aggregation_counts(&after, &passed_on);
    EXPECT(after == before + 1, "the call was passed on to MPI, which may rewrite the gaps");
    EXPECT(!before_next_write, "rank %d wrote nothing", rank);
}

static void let_the_filler_write(void) {
    MPI_Sendrecv(NULL, 0, MPI_BYTE, FILLER, 0, NULL, 0, MPI_BYTE, FILLER, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void from_another_communicator(void) {
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank == FILLER, rank, &comm);
    MPI_File file = open_with_view(comm);
    if (rank == FILLER) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < FILLED; i++)
            MUST(MPI_File_write_at(file, gap_at(i), filling, REGION, MPI_BYTE, MPI_STATUS_IGNORE));
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    } else {
        write_collectively(file, rank == 0 ? let_the_filler_write : NULL);
    }
    MUST(MPI_File_close(&file));
    MPI_Comm_free(&comm);
}

static int gate[2], done_at_once;
static MPI_Request requests[FILLED];

/* MPI's nonblocking writes are POSIX AIO. They queue while its only thread waits on a pipe. */
static void hold_nonblocking_writes(void) {
    static char byte;
    static struct aiocb waiting = {.aio_buf = &byte, .aio_nbytes = 1};
    aio_init(&(struct aioinit){.aio_threads = 1, .aio_num = FILLED + 1, .aio_idle_time = 1});
    EXPECT(pipe(gate) == 0, "no pipe");
    waiting.aio_fildes = gate[0];
    waiting.aio_sigevent.sigev_notify = SIGEV_NONE;
    EXPECT(aio_read(&waiting) == 0, "no AIO");
}

static void finish_nonblocking_writes(void) {
    MUST(MPI_Test(&requests[0], &done_at_once, MPI_STATUS_IGNORE));
    EXPECT(write(gate[1], "", 1) == 1, "no pipe");
    for (int i = 0; i < FILLED; i++)
        MUST(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
}

static void from_pending_writes(void) {
    MPI_File file = open_with_view(MPI_COMM_WORLD);
    if (rank == FILLER) {
        hold_nonblocking_writes();
        for (int i = 0; i < FILLED; i++)
            MUST(MPI_File_iwrite_at(file, gap_at(i), filling, REGION, MPI_BYTE, &requests[i]));
    }
    write_collectively(file, rank == FILLER ? finish_nonblocking_writes : NULL);
    MUST(MPI_File_close(&file));
}

static int bytes_lost(void) {
    FILE *file = fopen(path, "rb");
    int lost = 0;
    for (int i = 0; i < LENGTH - REGION; i++)
        lost += getc(file) != (i % PITCH < REGION ? DATA : i / PITCH % FILLED_EVERY ? 0 : GAP);
    fclose(file);
    return lost;
}

static void report(const char *name, void (*write_file)(void)) {
    if (rank == 0)
        fclose(fopen(path, "w"));
    MPI_Barrier(MPI_COMM_WORLD);
    write_file();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s: %d bytes lost\n", name, bytes_lost());
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    path = arguments[1];
    memset(data, DATA, sizeof data);
    memset(filling, GAP, sizeof filling);
    report("another communicator", from_another_communicator);
    report("pending writes", from_pending_writes);
    MPI_Bcast(&done_at_once, 1, MPI_INT, FILLER, MPI_COMM_WORLD);
    if (rank == 0 && done_at_once)
        puts("no write was left pending");
    return MPI_Finalize();
}
