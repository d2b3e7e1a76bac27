/* The file itself. Functions that return an int return an MPI error class. */
#ifndef AGGREGATION_STORAGE_H
#define AGGREGATION_STORAGE_H

#include <sys/types.h>

#include "policy.h"
#include "scatter.h"
#include "stripes.h"

struct storage {
    char *path; /* absolute and without links, as it was at the open; NULL if there was none */
    /* Something holds the file open, so no other file can come to have these numbers. */
    dev_t device;
    ino_t inode;
    int64_t block_size;
    int anchor;     /* only where no MPI_File holds the file open */
    int descriptor; /* on ranks that read or write, once a call is taken */
    /* 0 unless the program is the file's sole writer. A lock is no substitute, since plain writes
     * take none. */
    int64_t largest_rewritten_gap;
    bool dirty, mappable, on_lustre;
    struct scatter *scatter; /* once short pieces are written */
};

/* False unless `path` is a regular file on a file system whose caches are coherent. It keeps no
 * descriptor unless `anchored`, and the caller must then hold the file open. */
bool storage_find(struct storage *storage, const char *path, bool anchored);
/* False also if the path no longer leads to the file that was found. */
bool storage_open(struct storage *storage, bool writable);
int storage_sync(struct storage *storage);
int storage_close(struct storage *storage);

int64_t storage_size(const struct storage *storage, int64_t if_unknown);
struct stripes storage_stripes(const struct storage *storage);

/* In these, `origin` is the file offset of data[0], and `part` counts from there. */
int storage_read(const struct storage *storage, int64_t origin, struct range part, char *data);
void storage_read_ahead(const struct storage *storage, int64_t origin, struct range part);
int storage_write(struct storage *storage, int64_t origin, struct range part, const char *data);
void storage_write_behind(const struct storage *storage, int64_t origin, struct range part);

#endif
