/* A file in which ranks take turns, and the means to see what the library did with it. */
#ifndef COUNTING_FILE_H
#define COUNTING_FILE_H

#include "expect.h"
#include "iorig_aggregation.h"

enum { COUNT = 1024 };

static int rank, ranks, data[COUNT];
static const char *check_name;
static long long taken_before, passed_before;

#define CHECK(condition) EXPECT(condition, "%s, rank %d", check_name, rank)

static int took(long long taken, long long passed_on) {
    long long now_taken, now_passed;
    iorig_aggregation_counts(&now_taken, &now_passed);
    int so = now_taken - taken_before == taken && now_passed - passed_before == passed_on;
    taken_before = now_taken;
    passed_before = now_passed;
    return so;
}

static int class_of(int error) {
    MPI_Error_class(error, &error);
    return error;
}

/* KEY, VALUE, ..., NULL. Unless they say otherwise, every call that can be taken is. */
static MPI_Info hints(const char *const *pairs) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "iorig_aggregation_mode", "always");
    for (; pairs && *pairs; pairs += 2) {
        char key[64];
        snprintf(key, sizeof key, "iorig_aggregation_%s", pairs[0]);
        MPI_Info_set(info, key, pairs[1]);
    }
    return info;
}

static MPI_Datatype every(int period, int length) {
    MPI_Datatype block, type;
    MPI_Type_contiguous(length, MPI_INT, &block);
    MPI_Type_create_resized(block, 0, (MPI_Aint)period * length * 4, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&block);
    return type;
}

static void interleave(MPI_File file, int period, int length, const char *representation) {
    MPI_Datatype type = every(period, length);
    MPI_File_set_view(file, (MPI_Offset)rank * length * 4, MPI_INT, type, representation,
                      MPI_INFO_NULL);
    MPI_Type_free(&type);
}

/* The ranks take turns, one integer each, so that writing `data` makes the file count 0, 1, 2... */
static MPI_File open_file(int amode, const char *const *pairs) {
    MPI_File file;
    MPI_Info info = hints(pairs);
    CHECK(MPI_File_open(MPI_COMM_WORLD, check_name, amode, info, &file) == MPI_SUCCESS);
    MPI_Info_free(&info);
    interleave(file, ranks, 1, "native");
    return file;
}

static MPI_File create(const char *const *pairs) {
    return open_file(MPI_MODE_CREATE | MPI_MODE_RDWR, pairs);
}

static void expect_counting(const char *path) {
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = fopen(path, "rb");
    int value, count = 0;
    while (fread(&value, sizeof value, 1, file))
        CHECK(value == count++);
    CHECK(count == COUNT * ranks);
    fclose(file);
}

static void close_and_expect_counting(MPI_File file) {
    CHECK(MPI_File_close(&file) == MPI_SUCCESS && file == MPI_FILE_NULL);
    expect_counting(check_name);
}

static int write_data(MPI_File file) {
    return MPI_File_write_at_all(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
}

#endif
