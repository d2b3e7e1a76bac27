#include "scatter.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arithmetic.h"
#include "stripes.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define BATCH_BYTES (256 * KIB)
/* A write of whole pages need not fetch or clear them first. */
#define LONGEST_PIECE (4 * KIB)
/* Across a shorter gap lies no page without data, which storing would allocate. */
#define LONGEST_GAP (4 * KIB - 1)
/* Wide, since each mmap has Lustre ask all the file's targets for its size. */
#define VIEW_BYTES (4096 * MIB)

enum { FEWEST_PIECES = 16, WIDEST_PITCH = 2048 };

struct scatter {
    int file, source;
    char *packed; /* the source's bytes */
    char *view;
    int64_t view_start;
    struct iovec places[BATCH_PIECES];
};

bool scatter_is_safe_on(int64_t system_type) {
    /* Others, such as BeeGFS, Ceph and FUSE, may write back a whole page from a stale copy. */
    switch ((uint32_t)system_type) {
    case TMPFS_MAGIC:
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case LUSTRE_SUPER_MAGIC:
        return true;
    default:
        return false;
    }
}

static int64_t length_of(struct range range) {
    return range.end - range.start;
}

bool batch_admits(const struct batch *batch, struct range piece) {
    struct range last = batch->pieces[batch->count - 1];
    return batch->count < BATCH_PIECES && batch->bytes + length_of(piece) <= BATCH_BYTES &&
           larger(length_of(last), length_of(piece)) <= LONGEST_PIECE &&
           piece.start - last.end <= LONGEST_GAP;
}

static struct range hull_of(const struct batch *batch) {
    return (struct range){batch->pieces[0].start, batch->pieces[batch->count - 1].end};
}

bool batch_repays_mapping(const struct batch *batch) {
    return batch->count >= FEWEST_PIECES &&
           length_of(hull_of(batch)) / batch->count <= WIDEST_PITCH;
}

static char *map(int descriptor, int64_t offset, int64_t bytes) {
    void *memory =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
    return memory == MAP_FAILED ? NULL : memory;
}

struct scatter *scatter_create(int descriptor) {
    struct scatter *scatter = calloc(1, sizeof *scatter);
    if (!scatter)
        return NULL;
    scatter->file = descriptor;
    scatter->source = memfd_create("iorig-aggregation", MFD_CLOEXEC);
    if (scatter->source >= 0 && posix_fallocate(scatter->source, 0, BATCH_BYTES) == 0 &&
        (scatter->packed = map(scatter->source, 0, BATCH_BYTES)))
        return scatter;
    scatter_free(scatter);
    return NULL;
}

void scatter_free(struct scatter *scatter) {
    if (!scatter)
        return;
    if (scatter->view)
        munmap(scatter->view, VIEW_BYTES);
    if (scatter->packed)
        munmap(scatter->packed, BATCH_BYTES);
    if (scatter->source >= 0)
        close(scatter->source);
    free(scatter);
}

/* The address of the first of `pages`, or NULL. */
static char *bring_into_view(struct scatter *scatter, struct range pages) {
    if (scatter->view &&
        (pages.start < scatter->view_start || pages.end > scatter->view_start + VIEW_BYTES)) {
        munmap(scatter->view, VIEW_BYTES);
        scatter->view = NULL;
    }
    if (!scatter->view) {
        scatter->view_start = pages.start;
        scatter->view = map(scatter->file, pages.start, VIEW_BYTES);
    }
    return scatter->view ? scatter->view + (pages.start - scatter->view_start) : NULL;
}

void scatter_fetch(struct scatter *scatter, int64_t origin, struct range part) {
    int count = 0;
    for (int64_t left = length_of(part); left > 0 && count < BATCH_PIECES; left -= BATCH_BYTES)
        scatter->places[count++] =
            (struct iovec){scatter->packed, (size_t)smaller(left, BATCH_BYTES)};
    /* While a file is small, Lustre 2.17 reads ahead from its start, stops at another client's
     * lock, and then gets our pages one by one. With this advice it reads just what we ask for. */
    posix_fadvise(scatter->file, 0, 0, POSIX_FADV_RANDOM);
    /* If this fails, the faults still fetch the pages. */
    ssize_t ignored = preadv(scatter->file, scatter->places, count, origin + part.start);
    (void)ignored;
    posix_fadvise(scatter->file, 0, 0, POSIX_FADV_NORMAL);
}

bool scatter_store(struct scatter *scatter, const struct batch *batch, int64_t origin,
                   const char *data) {
    int64_t page = sysconf(_SC_PAGESIZE);
    struct range hull = hull_of(batch);
    struct range pages = {(origin + hull.start) / page * page, round_up(origin + hull.end, page)};
    char *first_page = bring_into_view(scatter, pages), *next = scatter->packed;
    if (!first_page)
        return false;
    for (int i = 0; i < batch->count; i++) {
        struct range piece = batch->pieces[i];
        size_t length = (size_t)length_of(piece);
        scatter->places[i] =
            (struct iovec){first_page + (origin + piece.start - pages.start), length};
        next = mempcpy(next, data + piece.start, length);
    }
    /* This only spares a fault for each page, so it may fail, as it does before Linux 5.14. */
    madvise(first_page, (size_t)length_of(pages), MADV_POPULATE_WRITE);
    bool stored = preadv(scatter->source, scatter->places, batch->count, 0) == batch->bytes;
    /* The pages stay dirty in the cache, but no longer count as this process's memory. */
    madvise(first_page, (size_t)length_of(pages), MADV_DONTNEED);
    return stored;
}
