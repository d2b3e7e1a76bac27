#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLANK = 0, CHUNK_BYTES = 1 << 20 };

void check(int result, const char *action, const char *path) {
    if (result == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(result, text, &length);
    fprintf(stderr, "iorig-hpio: cannot %s %s: %s\n", action, path, text);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void *allocate(int64_t bytes) {
    void *memory = calloc(1, (size_t)bytes);
    check(memory ? MPI_SUCCESS : MPI_ERR_NO_MEM, "allocate", "a buffer for all regions");
    return memory;
}

static int64_t regions(struct shape shape) {
    return shape.count * shape.calls;
}

static int64_t pitch(struct shape shape, bool strided) {
    return shape.size + (strided ? shape.spacing : 0);
}

static int64_t file_offset(const struct workload *workload, int64_t region) {
    struct shape shape = workload->shape;
    if (shape.strided_file)
        return (region * workload->ranks + workload->rank) * pitch(shape, true);
    int64_t block = region / shape.count * workload->ranks + workload->rank;
    return (block * shape.count + region % shape.count) * shape.size;
}

static MPI_Datatype regions_type(struct shape shape, int64_t stride) {
    MPI_Datatype vector, type;
    MPI_Type_create_hvector((int)shape.count, (int)shape.size, stride, MPI_BYTE, &vector);
    MPI_Type_create_resized(vector, 0, shape.count * stride, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&vector);
    return type;
}

struct workload workload_create(struct shape shape, const char *path, MPI_Info info, bool sync) {
    struct workload workload = {.shape = shape, .path = path, .info = info, .sync = sync};
    MPI_Comm_rank(MPI_COMM_WORLD, &workload.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &workload.ranks);
    workload.buffer = allocate(regions(shape) * pitch(shape, shape.strided_memory));
    workload.memory_type = regions_type(shape, pitch(shape, shape.strided_memory));
    workload.file_type = regions_type(shape, workload.ranks * pitch(shape, true));
    return workload;
}

void workload_free(struct workload *workload) {
    MPI_Type_free(&workload->memory_type);
    MPI_Type_free(&workload->file_type);
    free(workload->buffer);
}

/* Never BLANK. */
static inline unsigned char byte_at(int64_t offset, int salt) {
    uint32_t mixed = ((uint32_t)offset + (uint32_t)(offset >> 32) + (uint32_t)salt) * 0x9E3779B1u;
    return (unsigned char)(mixed >> 24 | 1);
}

void workload_fill(const struct workload *workload, int salt) {
    struct shape shape = workload->shape;
    for (int64_t region = 0; region < regions(shape); region++) {
        unsigned char *data = workload->buffer + region * pitch(shape, shape.strided_memory);
        int64_t offset = file_offset(workload, region);
        for (int64_t i = 0; i < shape.size; i++)
            data[i] = byte_at(offset + i, salt);
    }
}

void workload_blank(const struct workload *workload) {
    struct shape shape = workload->shape;
    memset(workload->buffer, BLANK, (size_t)(regions(shape) * pitch(shape, shape.strided_memory)));
}

static void transfer(const struct workload *workload, const struct functions *use, MPI_File file,
                     bool write) {
    struct shape shape = workload->shape;
    for (int64_t call = 0; call < shape.calls; call++) {
        int64_t first = call * shape.count;
        unsigned char *data = workload->buffer + first * pitch(shape, shape.strided_memory);
        MPI_Offset offset = shape.strided_file ? first * shape.size : file_offset(workload, first);
        int count = shape.strided_memory ? 1 : (int)(shape.count * shape.size);
        MPI_Datatype type = shape.strided_memory ? workload->memory_type : MPI_BYTE;
        check(write ? use->write(file, offset, data, count, type, MPI_STATUS_IGNORE)
                    : use->read(file, offset, data, count, type, MPI_STATUS_IGNORE),
              write ? "write" : "read", workload->path);
    }
    if (write && workload->sync)
        check(use->sync(file), "sync", workload->path);
}

struct times workload_run(const struct workload *workload, const struct functions *use,
                          bool write) {
    const char *path = workload->path;
    int amode = write ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY;
    MPI_File file;
    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    check(use->open(MPI_COMM_WORLD, path, amode, workload->info, &file), "open", path);
    if (workload->shape.strided_file)
        check(use->set_view(file, file_offset(workload, 0), MPI_BYTE, workload->file_type, "native",
                            workload->info),
              "set the view of", path);
    double opened = MPI_Wtime();
    transfer(workload, use, file, write);
    double transferred = MPI_Wtime();
    check(use->close(&file), "close", path);
    double closed = MPI_Wtime();
    double spent[] = {opened - began, transferred - opened, closed - transferred, closed - began};
    MPI_Allreduce(MPI_IN_PLACE, spent, 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return (struct times){spent[0], spent[1], spent[2], spent[3]};
}

void workload_evict(const struct workload *workload) {
    /* Only clean pages can be dropped. */
    int file = open(workload->path, O_RDONLY);
    int error = file < 0 || fdatasync(file) ? errno : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (error || (error = posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED))) {
        fprintf(stderr, "iorig-hpio: cannot evict %s: %s\n", workload->path, strerror(error));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    close(file);
}

static int64_t count_wrong(const unsigned char *data, int64_t length, int64_t offset, int salt) {
    int64_t wrong = 0;
    for (int64_t i = 0; i < length; i++)
        wrong += data[i] != byte_at(offset + i, salt);
    return wrong;
}

static int64_t on_all_ranks(int64_t wrong) {
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return wrong;
}

int64_t workload_check_memory(const struct workload *workload, int salt) {
    struct shape shape = workload->shape;
    int64_t wrong = 0, step = pitch(shape, shape.strided_memory);
    for (int64_t region = 0; region < regions(shape); region++) {
        const unsigned char *data = workload->buffer + region * step;
        wrong += count_wrong(data, shape.size, file_offset(workload, region), salt);
        for (int64_t i = shape.size; i < step; i++)
            wrong += data[i] != BLANK;
    }
    return on_all_ranks(wrong);
}

/* With plain independent reads: reading back through the view would repeat a mistake in it.
 * Gaps are left out: MPI does not define them in a new file, and stock components leave litter. */
int64_t workload_check_file(const struct workload *workload, int salt) {
    struct shape shape = workload->shape;
    int64_t step = pitch(shape, shape.strided_file), wrong = 0;
    int64_t size = (regions(shape) * workload->ranks - 1) * step + shape.size;
    unsigned char *chunk = allocate(CHUNK_BYTES);
    MPI_File file;
    MPI_Offset found;
    check(PMPI_File_open(MPI_COMM_WORLD, workload->path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
          "open", workload->path);
    check(PMPI_File_get_size(file, &found), "find the size of", workload->path);
    wrong += workload->rank == 0 ? llabs(found - size) : 0;
    size = found < size ? found : size;
    for (int64_t start = (int64_t)workload->rank * CHUNK_BYTES; start < size;
         start += (int64_t)workload->ranks * CHUNK_BYTES) {
        int64_t length = size - start < CHUNK_BYTES ? size - start : CHUNK_BYTES;
        check(PMPI_File_read_at(file, start, chunk, (int)length, MPI_BYTE, MPI_STATUS_IGNORE),
              "read", workload->path);
        for (int64_t done = 0, into = start % step; done < length; done += step - into, into = 0) {
            int64_t piece = shape.size - into < length - done ? shape.size - into : length - done;
            wrong += count_wrong(chunk + done, piece, start + done, salt);
        }
    }
    PMPI_File_close(&file);
    free(chunk);
    return on_all_ranks(wrong);
}
