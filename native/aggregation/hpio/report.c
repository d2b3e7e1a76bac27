#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>

#include "preload.h"

#define MIB 1048576.0
#define KEY "%-20s: "

static int64_t call_bytes(const struct job *job) {
    return job->options->shape.size * job->options->shape.count;
}

static double transfers(const struct job *job) {
    return (double)job->options->shape.calls * job->ranks;
}

static double mebibytes(const struct job *job) {
    return transfers(job) * (double)call_bytes(job) / MIB;
}

static void print_time(const char *key) {
    time_t now = time(NULL);
    printf(KEY "%s", key, ctime(&now));
}

static void print_bytes(const char *key, int64_t bytes) {
    printf(KEY "%" PRId64 " bytes\n", key, bytes);
}

static void print_options(const struct job *job) {
    const struct options *options = job->options;
    struct shape shape = options->shape;
    int version, subversion;
    MPI_Get_version(&version, &subversion);
    printf("\nOptions: \n" KEY "MPIIO\n", "api");
    printf(KEY "(%d.%d)\n", "apiVersion", version, subversion);
    printf(KEY "%s\n", "test filename", options->path);
    printf(KEY "single-shared-file\n" KEY "collective\n", "access", "type");
    printf(KEY "%" PRId64 "\n", "segments", shape.calls);
    printf(KEY "sequential\n" KEY "no tasks offsets\n", "ordering in a file",
           "ordering inter file");
    printf(KEY "%d\n" KEY "%d\n", "nodes", job->nodes, "tasks", job->ranks);
    printf(KEY "%d\n", "clients per node", job->ranks_on_first_node);
    printf(KEY "%s\n", "rank layout", job->layout);
    printf(KEY "%" PRId64 "\n", "repetitions", options->repetitions);
    print_bytes("xfersize", call_bytes(job));
    print_bytes("blocksize", call_bytes(job));
    print_bytes("aggregate filesize", call_bytes(job) * shape.calls * job->ranks);
    print_bytes("region size", shape.size);
    printf(KEY "%" PRId64 "\n", "region count", shape.count);
    print_bytes("region spacing", shape.spacing);
    printf(KEY "%s\n", "memory side", shape.strided_memory ? "strided" : "contiguous");
    printf(KEY "%s\n", "file side", shape.strided_file ? "strided" : "contiguous");
}

void report_start(const struct job *job, char **arguments) {
    struct utsname machine;
    uname(&machine);
    puts("iorig-hpio-" VERSION ": HPIO-style test of noncontiguous collective I/O");
    print_time("Began");
    printf(KEY, "Command line");
    for (char **argument = arguments; *argument; argument++)
        printf("%s%c", *argument, argument[1] ? ' ' : '\n');
    printf(KEY "%s %s\n" KEY "0\n", "Machine", machine.sysname, machine.nodename, "TestID");
    print_time("StartTime");
    print_options(job);
    puts("\nResults: \n\n"
         "access    bw(MiB/s)  IOPS       Latency(s)  block(KiB) xfer(KiB)  open(s)    wr/rd(s)   "
         "close(s)   total(s)   iter\n"
         "------    ---------  ----       ----------  ---------- ---------  --------   --------   "
         "--------   --------   ----");
    fflush(stdout);
}

static void print_cell(double value) {
    printf("%-10.*f ", value < 1 ? 6 : 2, value);
}

void report_phase(const struct job *job, struct series *series, struct times times) {
    double rate = mebibytes(job) / times.total, kibibytes = (double)call_bytes(job) / 1024;
    printf("%-10s", series->access);
    print_cell(rate);
    print_cell(transfers(job) / times.transfer);
    print_cell(times.transfer / (double)job->options->shape.calls);
    putchar(' ');
    const double cells[] = {kibibytes,      kibibytes,   times.open,
                            times.transfer, times.close, times.total};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
        print_cell(cells[i]);
    printf("%-4d\n", series->count);
    fflush(stdout);
    series->shortest = series->count++ ? fmin(series->shortest, times.total) : times.total;
    series->longest = fmax(series->longest, times.total);
    series->seconds += times.total;
    series->rate += 1 / times.total;
    series->rate_squared += 1 / (times.total * times.total);
}

static void print_rates(const struct series *series, double amount) {
    double mean = series->rate / series->count;
    double deviation = sqrt(fmax(series->rate_squared / series->count - mean * mean, 0));
    printf("%10.2f %10.2f %10.2f %10.2f ", amount / series->shortest, amount / series->longest,
           amount * mean, amount * deviation);
}

static void print_summary(const struct job *job, const struct series *series) {
    printf("%-9s ", series->access);
    print_rates(series, mebibytes(job));
    print_rates(series, transfers(job));
    printf("%10.5f %10s %13s %5d %6d %3d %4d   0     0        1         0    0 %6" PRId64
           " %8" PRId64 " %8" PRId64 " %9.1f MPIIO      0\n",
           series->seconds / series->count, "NA", "NA", 0, job->ranks, job->ranks_on_first_node,
           series->count, job->options->shape.calls, call_bytes(job), call_bytes(job),
           mebibytes(job));
}

static void print_best(const struct job *job, const char *label, const struct series *series) {
    double rate = mebibytes(job) / series->shortest;
    printf("%-10s %.2f MiB/sec (%.2f MB/sec)\n", label, rate, rate * MIB / 1e6);
}

void report_end(const struct job *job, const struct series *writes, const struct series *reads) {
    print_best(job, "Max Write:", writes);
    print_best(job, "Max Read:", reads);
    puts("\nSummary of all tests:\n"
         "Operation   Max(MiB)   Min(MiB)  Mean(MiB)     StdDev   Max(OPs)   Min(OPs)  Mean(OPs)   "
         "  "
         "StdDev    Mean(s) Stonewall(s) Stonewall(MiB) Test# #Tasks tPN reps fPP reord reordoff "
         "reordrand seed segcnt   blksiz    xsize aggs(MiB)   API RefNum");
    print_summary(job, writes);
    print_summary(job, reads);
    long long taken, passed_on;
    if (library_counts(&taken, &passed_on))
        printf(KEY "took %lld, passed on %lld\n", "Aggregation", taken, passed_on);
    print_time("Finished");
}
