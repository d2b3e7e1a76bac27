/* IOR 3.3.0's text output, column for column, under our own banner. */
#include <math.h>
#include <sys/utsname.h>
#include <time.h>

#include "engine.h"

static const double KIB = 1024, MIB = 1024 * 1024, GIB = 1024 * 1024 * 1024;

IORIG_PRINTF(2, 3) static void print_key(const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-20s: ", key);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
}

static void print_time(const char *key) {
    time_t seconds = time(NULL);
    print_key(key, "%.24s", ctime(&seconds));
}

static void print_size(const char *key, IOR_offset_t bytes) {
    static const char *const units[] = {"TiB", "GiB", "MiB"};
    for (int i = 0; i < 3; i++) {
        IOR_offset_t unit = 1LL << (40 - 10 * i);
        if (bytes >= unit) {
            print_key(key, "%.*f %s", bytes % unit ? 2 : 0, (double)bytes / (double)unit, units[i]);
            return;
        }
    }
    print_key(key, "%lld bytes", bytes);
}

static void print_file_system(IOR_param_t *params) {
    char *directory = test_directory(params);
    ior_aiori_statfs_t usage;
    if (directory == NULL || params->backend->statfs(directory, &usage, params) != 0)
        iorig_fail_call("statfs", params->testFileName, errno);
    print_key("Path", "%s", directory);
    print_key("FS", "%s", describe_file_system(&usage));
    free(directory);
}

static void print_options(const IOR_param_t *params) {
    printf("\nOptions: \n");
    print_key("api", "%s", params->api);
    print_key("apiVersion", "%s", params->backend->get_version());
    print_key("test filename", "%s", params->testFileName);
    print_key("access", "%s", params->filePerProc ? "file-per-process" : "single-shared-file");
    print_key("type", "%s", params->collective ? "collective" : "independent");
    print_key("segments", "%lld", params->segmentCount);
    print_key("ordering in a file", "%s", params->randomOffset ? "random" : "sequential");
    print_key("ordering inter file", "%s",
              params->reorderTasks ? "constant task offset" : "no tasks offsets");
    if (params->reorderTasks)
        print_key("task offset", "%d", params->taskPerNodeOffset);
    print_key("nodes", "%d", params->numNodes);
    print_key("tasks", "%d", params->numTasks);
    print_key("clients per node", "%d", params->numTasksOnNode0);
    print_key("repetitions", "%d", params->repetitions);
    print_size("xfersize", params->transferSize);
    print_size("blocksize", params->blockSize);
    print_size("aggregate filesize", params->expectedAggFileSize);
    if (params->deadlineForStonewalling) {
        print_key("stonewallingTime", "%d", params->deadlineForStonewalling);
        print_key("stoneWallingWearOut", "%d", params->stoneWallingWearOut);
    }
}

void print_header(IOR_param_t *params, int argc, char **argv) {
    struct utsname machine;
    uname(&machine);
    printf("iorig-bench-%s: MPI Coordinated Test of Parallel I/O\n", IORIG_VERSION);
    print_time("Began");
    printf("%-20s:", "Command line");
    for (int i = 0; i < argc; i++)
        printf(" %s", argv[i]);
    printf("\n");
    print_key("Machine", "%s %s", machine.sysname, machine.nodename);
    print_key("TestID", "%d", 0);
    print_time("StartTime");
    print_file_system(params);
    print_options(params);
    printf("\nResults: \n\n"
           "access    bw(MiB/s)  IOPS       Latency(s)  block(KiB) xfer(KiB)  "
           "open(s)    wr/rd(s)   close(s)   total(s)   iter\n"
           "------    ---------  ----       ----------  ---------- ---------  "
           "--------   --------   --------   --------   ----\n");
    fflush(stdout);
}

static void print_cell(double value) {
    printf("%-10.*f ", value < 1 ? 6 : value < 3600 ? 2 : 0, value);
}

void print_result(const IOR_param_t *params, const char *access, const measurement *result,
                  int repetition) {
    printf("%-10s", access);
    print_cell((double)result->bytes / MIB / result->total);
    print_cell((double)(result->bytes / params->transferSize) / result->transfer);
    print_cell(result->latency);
    printf(" ");
    print_cell((double)params->blockSize / KIB);
    print_cell((double)params->transferSize / KIB);
    print_cell(result->open);
    print_cell(result->transfer);
    print_cell(result->close);
    print_cell(result->total);
    printf("%-4d\n", repetition);
    fflush(stdout);
}

void print_wear_out(const IOR_param_t *params, const stonewall *reached) {
    double gib = (double)params->transferSize / GIB;
    printf("stonewalling pairs accessed min: %lld max: %lld -- min data: %.1f GiB mean data: %.1f "
           "GiB time: %.1fs\n",
           reached->fewest, reached->most, (double)reached->fewest * gib,
           (double)reached->total * gib / params->numTasks, reached->seconds);
}

void print_removal(double seconds, int repetition) {
    printf("remove    -          -          -           -          -          "
           "-          -          -          ");
    print_cell(seconds);
    printf("%-4d\n", repetition);
    fflush(stdout);
}

void print_size_mismatch(const IOR_param_t *params, IOR_offset_t found, IOR_offset_t moved) {
    printf("WARNING: Expected aggregate file size       = %lld.\n", params->expectedAggFileSize);
    printf("WARNING: Stat() of aggregate file size      = %lld.\n", found);
    printf("WARNING: Using actual aggregate bytes moved = %lld.\n", moved);
    if (params->deadlineForStonewalling)
        printf("WARNING: maybe caused by deadlineForStonewalling\n");
}

void print_data_errors(const char *access, long long errors, uint32_t signature) {
    printf("WARNING: incorrect data on %s (%lld errors found).\n", access, errors);
    printf("Used Time Stamp %u (0x%x) for Data Signature\n", signature, signature);
    fflush(stdout);
}

typedef struct {
    double max, min, mean, deviation;
} spread;

/* Of the rates in `unit` bytes per second. The deviation divides by n, as IOR's does. */
static spread spread_of(const measurement *results, int count, double unit) {
    spread rates = {.min = INFINITY};
    double squares = 0;
    for (int i = 0; i < count; i++) {
        double rate = (double)results[i].bytes / unit / results[i].total;
        double from_mean = rate - rates.mean;
        rates.max = fmax(rates.max, rate);
        rates.min = fmin(rates.min, rate);
        rates.mean += from_mean / (i + 1);
        squares += from_mean * (rate - rates.mean);
    }
    rates.deviation = sqrt(squares / count);
    return rates;
}

static void print_best(const char *title, const measurement *results, int count) {
    double best = spread_of(results, count, MIB).max;
    printf("%-10s %.2f MiB/sec (%.2f MB/sec)\n", title, best, best * MIB / 1e6);
}

static void print_spread(spread rates) {
    printf("%10.2f %10.2f %10.2f %10.2f ", rates.max, rates.min, rates.mean, rates.deviation);
}

static void print_summary_row(const IOR_param_t *params, const char *access,
                              const measurement *results) {
    int count = params->repetitions;
    double seconds = 0, seconds_to_limit = 0, mib_at_limit = 0;
    for (int i = 0; i < count; i++) {
        seconds += results[i].total;
        seconds_to_limit += results[i].at_limit.seconds;
        mib_at_limit += (double)(results[i].at_limit.total * params->transferSize) / MIB;
    }
    printf("%-9s ", access);
    print_spread(spread_of(results, count, MIB));
    print_spread(spread_of(results, count, (double)params->transferSize));
    printf("%10.5f ", seconds / count);
    /* The rate of all tasks, as in IOR 3.3. Later releases give that of one. */
    if (params->stoneWallingWearOut)
        printf("%10.2f %13.2f ", seconds_to_limit / count, mib_at_limit / seconds_to_limit);
    else
        printf("%10s %13s ", "NA", "NA");
    printf("%5d ", 0);
    printf("%6d %3d %4d %3d ", params->numTasks, params->numTasksOnNode0, count,
           params->filePerProc);
    printf("%5d %8d %9d %4d ", params->reorderTasks, params->taskPerNodeOffset, 0, 0);
    printf("%6lld %8lld %8lld %9.1f %3s %6d\n", params->segmentCount, params->blockSize,
           params->transferSize, (double)results[0].bytes / MIB, params->api, 0);
}

void print_summary(const IOR_param_t *params, const measurement *writes, const measurement *reads) {
    if (params->writeFile)
        print_best("Max Write:", writes, params->repetitions);
    if (params->readFile)
        print_best("Max Read:", reads, params->repetitions);
    printf("\nSummary of all tests:\n"
           "Operation   Max(MiB)   Min(MiB)  Mean(MiB)     StdDev   Max(OPs)   Min(OPs)  Mean(OPs)"
           "     StdDev    Mean(s) Stonewall(s) Stonewall(MiB) Test# #Tasks tPN reps fPP reord"
           " reordoff reordrand seed segcnt   blksiz    xsize aggs(MiB)   API RefNum\n");
    if (params->writeFile)
        print_summary_row(params, "write", writes);
    if (params->readFile)
        print_summary_row(params, "read", reads);
    print_time("Finished");
    fflush(stdout);
}
