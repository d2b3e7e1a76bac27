#include "node.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

static uint64_t host;

static uint64_t hashed(uint64_t hash, const void *data, size_t length) {
    for (const unsigned char *byte = data; length--; byte++)
        hash = (hash ^ *byte) * UINT64_C(0x100000001b3);
    return hash;
}

static void identify_host(void) {
    char name[256] = "", boot[64] = "";
    struct stat folder = {0};
    gethostname(name, sizeof name - 1);
    stat("/dev/shm", &folder);
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        host = (uint64_t)read(file, boot, sizeof boot);
        close(file);
    }
    host = hashed(hashed(host, name, sizeof name), boot, sizeof boot);
    /* Containers may each be given a folder of one file system. */
    host = hashed(host, &folder.st_dev, sizeof folder.st_dev);
    host = hashed(host, &folder.st_ino, sizeof folder.st_ino);
}

int64_t node_identity(int64_t label) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_host);
    return (int64_t)(hashed(host, &label, sizeof label) >> 1);
}

struct member {
    int64_t identity;
    int rank;
};

static int compare_members(const void *first, const void *second) {
    const struct member *a = first, *b = second;
    return a->identity == b->identity ? a->rank - b->rank : a->identity < b->identity ? -1 : 1;
}

bool node_leaders(const int64_t *identities, int ranks, int *leaders) {
    struct member *members = malloc((size_t)ranks * sizeof *members);
    if (!members)
        return false;
    for (int rank = 0; rank < ranks; rank++)
        members[rank] = (struct member){identities[rank], rank};
    qsort(members, (size_t)ranks, sizeof *members, compare_members);
    for (int i = 0, first = 0; i < ranks; i++) {
        first = members[i].identity == members[first].identity ? first : i;
        leaders[members[i].rank] = members[first].rank;
    }
    free(members);
    return true;
}

/* Not MPI_Win_allocate_shared: this reserves the pages, so a full /dev/shm is an error that all
 * ranks hear of, and not a bus error later. */
bool shared_memory_join(struct shared_memory *memory, int64_t key, int leader, size_t bytes,
                        size_t own_start, size_t own_bytes) {
    *memory = (struct shared_memory){.bytes = bytes};
    if (bytes == 0)
        return true;
    snprintf(memory->name, sizeof memory->name, "/iorig-aggregation-%" PRIx64 "-%d", key, leader);
    int descriptor = shm_open(memory->name, O_RDWR | O_CREAT, 0600);
    if (descriptor < 0)
        return false;
    /* Any of the ranks may have been first, but another user must not have been. */
    struct stat file;
    void *start = MAP_FAILED;
    if (fstat(descriptor, &file) == 0 && file.st_uid == geteuid() &&
        (!own_bytes || posix_fallocate(descriptor, (off_t)own_start, (off_t)own_bytes) == 0))
        start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (start == MAP_FAILED)
        return false;
    memory->start = start;
    madvise(memory->start + own_start, own_bytes, MADV_POPULATE_READ);
    return true;
}

void shared_memory_settle(struct shared_memory *memory, bool all_joined) {
    if (*memory->name)
        shm_unlink(memory->name);
    /* This only spares a fault for each page, so it may fail, as it does before Linux 5.14. */
    if (all_joined && memory->start)
        madvise(memory->start, memory->bytes, MADV_POPULATE_READ);
}

void shared_memory_leave(struct shared_memory *memory) {
    if (memory->start)
        munmap(memory->start, memory->bytes);
}
