#include "storage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "coverage.h"

static int error_class(int number) {
    switch (number) {
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    default:
        return MPI_ERR_IO;
    }
}

struct path {
    char text[32];
};

static struct path path_of_anchor(const struct storage *storage) {
    struct path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", storage->anchor);
    return path;
}

bool storage_find(struct storage *storage, const char *path) {
    /* O_PATH costs a metadata server no open, so a file whose calls are all passed on pays none. */
    *storage = (struct storage){.anchor = open(path, O_PATH | O_CLOEXEC), .descriptor = -1};
    struct stat file;
    struct statfs system;
    return storage->anchor >= 0 && fstat(storage->anchor, &file) == 0 && S_ISREG(file.st_mode) &&
           fstatfs(storage->anchor, &system) == 0 && system.f_type != NFS_SUPER_MAGIC;
}

bool storage_open(struct storage *storage, bool writable) {
    if (storage->descriptor >= 0)
        return true;
    /* Even a write-only file is read, if its gaps are rewritten. */
    storage->descriptor =
        open(path_of_anchor(storage).text, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    return storage->descriptor >= 0;
}

int storage_sync(struct storage *storage) {
    if (storage->dirty && fsync(storage->descriptor) != 0)
        return error_class(errno);
    storage->dirty = false;
    return MPI_SUCCESS;
}

int storage_close(struct storage *storage) {
    if (storage->anchor >= 0)
        close(storage->anchor);
    bool failed = storage->descriptor >= 0 && close(storage->descriptor) != 0;
    return failed ? error_class(errno) : MPI_SUCCESS;
}

int64_t storage_size(const struct storage *storage, int64_t if_unknown) {
    struct stat file;
    return fstat(storage->anchor, &file) == 0 ? file.st_size : if_unknown;
}

int64_t storage_block_size(const struct storage *storage) {
    struct stat file;
    return fstat(storage->anchor, &file) == 0 ? larger(file.st_blksize, 1) : 1;
}

struct stripes storage_stripes(const struct storage *storage) {
    unsigned char *attribute = malloc(XATTR_SIZE_MAX);
    ssize_t length =
        attribute ? getxattr(path_of_anchor(storage).text, "lustre.lov", attribute, XATTR_SIZE_MAX)
                  : 0;
    struct stripes stripes = stripes_from_lustre(attribute, (size_t)larger(length, 0));
    free(attribute);
    return stripes;
}

int storage_read(const struct storage *storage, int64_t origin, struct range part, char *data) {
    while (part.start < part.end) {
        size_t wanted = (size_t)(part.end - part.start);
        ssize_t got = pread(storage->descriptor, data + part.start, wanted, origin + part.start);
        if (got == 0) {
            memset(data + part.start, 0, wanted);
            break;
        }
        if (got < 0 && errno != EINTR)
            return error_class(errno);
        part.start += larger(got, 0);
    }
    return MPI_SUCCESS;
}

void storage_read_ahead(const struct storage *storage, int64_t origin, struct range part) {
    posix_fadvise(storage->descriptor, origin + part.start, part.end - part.start,
                  POSIX_FADV_WILLNEED);
}

static int write_all(const struct storage *storage, int64_t origin, struct range part,
                     const char *data) {
    while (part.start < part.end) {
        ssize_t put = pwrite(storage->descriptor, data + part.start,
                             (size_t)(part.end - part.start), origin + part.start);
        if (put == 0 || (put < 0 && errno != EINTR))
            return put == 0 ? MPI_ERR_IO : error_class(errno);
        part.start += larger(put, 0);
    }
    return MPI_SUCCESS;
}

static int fill_gaps(const struct storage *storage, int64_t origin, struct range stretch,
                     char *data, const uint64_t *bits, char *scratch) {
    bool is_new = origin + stretch.start >= storage_size(storage, INT64_MAX);
    int error = is_new ? MPI_SUCCESS : storage_read(storage, origin, stretch, scratch);
    if (!error)
        coverage_fill_gaps(bits, stretch, data, is_new ? NULL : scratch);
    return error;
}

int storage_write(struct storage *storage, int64_t origin, struct range part, char *data,
                  const uint64_t *bits, char *scratch) {
    int error = MPI_SUCCESS;
    storage->dirty = true;
    while (!error && part.start < part.end) {
        bool has_gaps;
        struct range stretch =
            coverage_stretch(bits, part, storage->largest_rewritten_gap, &has_gaps);
        if (has_gaps)
            error = fill_gaps(storage, origin, stretch, data, bits, scratch);
        if (!error)
            error = write_all(storage, origin, stretch, data);
        part.start = stretch.end;
    }
    return error;
}
