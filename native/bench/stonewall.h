/* What a phase with a time limit needs beyond its own loop. Every rank calls each function. */
#ifndef IORIG_STONEWALL_H
#define IORIG_STONEWALL_H

/* How far the tasks had come at the limit, in transfers or files. */
typedef struct {
    long long fewest, most, total;
    double seconds;
} stonewall;

stonewall compare_progress(long long own, double start);
/* The status file holds one number, a task's count, for a later run on the same data. */
void store_status(const char *path, long long count);
/* Refuses a file that holds no count from 1 to `most`, and then returns 0. */
long long load_status(const char *path, long long most);

#endif
