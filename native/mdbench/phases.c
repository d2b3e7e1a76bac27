/* The phases, with the names, system calls, barriers and timers of mdtest. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "mdbench.h"

typedef struct {
    const settings *chosen;
    char *buffer;
    char path[PATH_MAX];
    char *number, *end; /* The digits with which the path ends. */
} task;

static int shifted_rank(const settings *chosen, int steps) {
    return (int)((rank + (long long)steps * chosen->shift) % chosen->layout.tasks);
}

static char *name_test_directory(task *self) {
    return self->path + sprintf(self->path, "%s/test-dir.0-0", self->chosen->directory);
}

static char *name_tree(task *self, int owner) {
    char *end = name_test_directory(self);
    if (self->chosen->directory_per_task)
        return end + sprintf(end, "/mdtest_tree.%d.0", owner);
    return end + sprintf(end, "/mdtest_tree.0");
}

/* Each phase moves one shift further. A task's files lie in the directory one shift beyond it. */
static void name_first_file(task *self, int phase) {
    char *end = name_tree(self, shifted_rank(self->chosen, phase + 1));
    self->end = end + sprintf(end, "/file.mdtest.%d.0", shifted_rank(self->chosen, phase));
    self->number = self->end - 1;
}

/* Counts in place, since sprintf would cost a tenth of a cached stat. */
static void name_next_file(task *self) {
    for (char *digit = self->end - 1; digit >= self->number; digit--) {
        if (*digit != '9') {
            ++*digit;
            return;
        }
        *digit = '0';
    }
    *self->number = '1';
    *self->end++ = '0';
    *self->end = '\0';
}

static void check(const task *self, const char *call, int result) {
    if (result < 0)
        iorig_fail_call(call, self->path, errno);
}

static void open_and_transfer(const task *self, bool writing, long long bytes) {
    int descriptor = open(self->path, writing ? O_CREAT | O_RDWR : O_RDWR, 0664);
    check(self, "open", descriptor);
    int64_t moved = bytes ? iorig_transfer(writing, descriptor, self->buffer, bytes, 0) : 0;
    if (moved < 0)
        iorig_fail_call(writing ? "write" : "read", self->path, (int)-moved);
    if (moved != bytes)
        iorig_fail("\"%s\" ends after %lld of %lld bytes", self->path, (long long)moved, bytes);
    if (writing && bytes && self->chosen->sync_each_file)
        iorig_fsync(descriptor, self->path);
    check(self, "close", close(descriptor));
}

static void work_on_next_file(task *self, int phase) {
    struct stat status;
    if (phase == CREATE)
        open_and_transfer(self, true, self->chosen->write_bytes);
    else if (phase == STAT)
        check(self, "stat", stat(self->path, &status));
    else if (phase == READ_BACK)
        open_and_transfer(self, false, self->chosen->read_bytes);
    else
        check(self, "unlink", unlink(self->path));
    name_next_file(self);
}

static long long create_until_limit(task *self, double start, stonewall *reached) {
    const settings *chosen = self->chosen;
    long long done = 0;
    do
        work_on_next_file(self, CREATE);
    while (++done < chosen->files && now() - start <= chosen->time_limit);
    *reached = compare_progress(done, start);
    if (rank == 0)
        print_wear_out(chosen, reached);
    return done;
}

/* Returns the number of files of each task, which the time limit may have lowered. */
static long long run_phase(task *self, int phase, long long files, results *measured) {
    name_first_file(self, phase);
    MPI_Barrier(testComm);
    double start = now();
    long long done = 0;
    if (phase == CREATE && self->chosen->time_limit) {
        done = create_until_limit(self, start, &measured->at_limit);
        files = measured->at_limit.most;
    }
    for (; done < files; done++)
        work_on_next_file(self, phase);
    if (self->chosen->sync_each_phase)
        sync();
    MPI_Barrier(testComm);
    /* A rank may leave the first barrier late, so the longest time holds. */
    double seconds = now() - start;
    MPI_Allreduce(&seconds, &measured->seconds[phase], 1, MPI_DOUBLE, MPI_MAX, testComm);
    measured->items[phase] = (double)files * self->chosen->layout.tasks;
    return files;
}

/* mdtest counts the tree as one directory, however many tasks have their own. */
static void change_tree(task *self, int row, results *measured) {
    name_tree(self, rank);
    MPI_Barrier(testComm);
    double start = now();
    if (rank == 0 || self->chosen->directory_per_task) {
        if (row == TREE_CREATE)
            check(self, "mkdir", mkdir(self->path, 0775));
        else
            check(self, "rmdir", rmdir(self->path));
    }
    MPI_Barrier(testComm);
    measured->seconds[row] = now() - start;
    measured->items[row] = 1;
}

results run_phases(const settings *chosen) {
    long long most =
        chosen->write_bytes > chosen->read_bytes ? chosen->write_bytes : chosen->read_bytes;
    task self = {.chosen = chosen, .buffer = iorig_allocate((size_t)most + 1)};
    for (long long i = 0; i < most; i++)
        self.buffer[i] = (char)(i + 1);
    results measured = {0};

    if (chosen->runs[CREATE]) {
        name_test_directory(&self);
        if (rank == 0)
            check(&self, "mkdir", mkdir(self.path, 0775));
        change_tree(&self, TREE_CREATE, &measured);
    }
    long long files = chosen->files;
    for (int phase = CREATE; phase <= REMOVE; phase++) {
        if (!chosen->runs[phase])
            continue;
        files = run_phase(&self, phase, files, &measured);
        if (phase == CREATE && chosen->status_file != NULL)
            store_status(chosen->status_file, files);
    }
    if (chosen->runs[REMOVE]) {
        change_tree(&self, TREE_REMOVE, &measured);
        name_test_directory(&self);
        if (rank == 0)
            check(&self, "rmdir", rmdir(self.path));
    }
    free(self.buffer);
    return measured;
}
