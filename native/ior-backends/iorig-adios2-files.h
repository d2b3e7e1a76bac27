/* What ADIOS2 has no call for: measuring, syncing and removing the files of a BP5 dataset. */
#ifndef IORIG_ADIOS2_FILES_H
#define IORIG_ADIOS2_FILES_H

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>

#include "iorig-backend.h"

typedef struct {
    int descriptor;
    IOR_offset_t bytes;
} open_file;

typedef struct {
    open_file *items;
    size_t count;
} descriptor_list;

static inline DIR *open_folder(const char *path) {
    DIR *folder = opendir(path);
    if (folder == NULL)
        iorig_fail_call("opendir", path, errno);
    return folder;
}

/* NULL after the last. */
static inline const char *next_name(DIR *folder) {
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

static inline bool is_numbered(const char *name, const char *stem) {
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && name[length] != '\0' &&
           name[length + strspn(name + length, "0123456789")] == '\0';
}

static inline bool belongs_to_dataset(const char *name) {
    return is_numbered(name, "data.") || is_numbered(name, "md.") || is_numbered(name, "mmd.") ||
           strcmp(name, "md.idx") == 0 || strcmp(name, "profiling.json") == 0;
}

/* Valid until the next call. */
static inline const char *path_in(const char *folder, const char *name) {
    static char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        iorig_fail("the path of %s in \"%s\" is too long", name, folder);
    return path;
}

typedef struct {
    IOR_offset_t bytes;
    IOR_offset_t out_of_sight; /* Links that lead nowhere from here, as to another node's disk. */
} subfile_total;

static inline subfile_total measure_subfiles(const char *dataset) {
    subfile_total total = {0, 0};
    DIR *folder = open_folder(dataset);
    for (const char *name; (name = next_name(folder)) != NULL;) {
        struct stat status;
        if (!is_numbered(name, "data."))
            continue;
        const char *path = path_in(dataset, name);
        if (stat(path, &status) == 0)
            total.bytes += status.st_size;
        else if (errno == ENOENT && lstat(path, &status) == 0)
            total.out_of_sight++;
        else
            iorig_fail_call("stat", path, errno);
    }
    closedir(folder);
    return total;
}

/* Also removes a plain file, which another API may have left under that name. */
static inline void remove_dataset(const char *dataset) {
    struct stat status;
    if (lstat(dataset, &status) == 0 && !S_ISDIR(status.st_mode)) {
        if (unlink(dataset) != 0)
            iorig_fail_call("unlink", dataset, errno);
        return;
    }
    DIR *folder = open_folder(dataset);
    for (const char *name; (name = next_name(folder)) != NULL;)
        if (!belongs_to_dataset(name))
            iorig_fail("not removing \"%s\": it holds \"%s\", which is not ADIOS2's; give -o "
                       "another name",
                       dataset, name);
    rewinddir(folder);
    for (const char *name; (name = next_name(folder)) != NULL;)
        if (belongs_to_dataset(name) && unlink(path_in(dataset, name)) != 0)
            iorig_fail_call("unlink", path_in(dataset, name), errno);
    closedir(folder);
    if (rmdir(dataset) != 0)
        iorig_fail_call("rmdir", dataset, errno);
}

/* The regular files that this process has open for writing. The caller frees the items. */
static inline descriptor_list files_being_written(void) {
    descriptor_list list = {NULL, 0};
    DIR *folder = open_folder("/proc/self/fd");
    for (const char *name; (name = next_name(folder)) != NULL;) {
        int descriptor = atoi(name);
        struct stat status;
        if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ||
            fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        list.items = realloc(list.items, (list.count + 1) * sizeof *list.items);
        if (list.items == NULL)
            iorig_fail("no memory for a list of open files");
        list.items[list.count++] = (open_file){descriptor, status.st_size};
    }
    closedir(folder);
    return list;
}

static inline bool is_listed(descriptor_list list, int descriptor) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].descriptor == descriptor)
            return true;
    return false;
}

typedef struct {
    int descriptor, error;
    pthread_t thread;
    bool has_thread;
} sync_task;

static inline void *run_sync(void *argument) {
    sync_task *task = argument;
    task->error = fsync(task->descriptor) == 0 ? 0 : errno;
    return NULL;
}

/* Rank 0 has three files of metadata beside its subfile. Synced in turn, each would add a wait for
 * the storage to the whole job's time. */
static inline void sync_together(sync_task *tasks, size_t count, const char *dataset) {
    for (size_t i = 1; i < count; i++)
        tasks[i].has_thread = pthread_create(&tasks[i].thread, NULL, run_sync, &tasks[i]) == 0;
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].has_thread)
            pthread_join(tasks[i].thread, NULL);
        else
            run_sync(&tasks[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (tasks[i].error != 0)
            iorig_fail_call("fsync", dataset, tasks[i].error);
}

/* Returns their bytes. Going by descriptor finds the files whose pages this very node holds,
 * whichever subfile ADIOS2 chose and wherever a link leads. */
static inline IOR_offset_t sync_files_opened_since(descriptor_list earlier, const char *dataset) {
    descriptor_list current = files_being_written();
    sync_task *tasks = iorig_allocate((current.count + 1) * sizeof *tasks);
    size_t count = 0;
    IOR_offset_t bytes = 0;
    for (size_t i = 0; i < current.count; i++) {
        if (is_listed(earlier, current.items[i].descriptor))
            continue;
        tasks[count++].descriptor = current.items[i].descriptor;
        bytes += current.items[i].bytes;
    }
    sync_together(tasks, count, dataset);
    free(tasks);
    free(current.items);
    return bytes;
}

#endif
