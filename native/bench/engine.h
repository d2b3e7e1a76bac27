/* What the parts of iorig-bench offer each other. A function that returns false has said why,
 * and does so on every rank. */
#ifndef IORIG_ENGINE_H
#define IORIG_ENGINE_H

#include "arguments.h"
#include "iorig-backend.h"
#include "machine.h"
#include "stonewall.h"

/* backends.c */

enum { MAX_BACKENDS = 8 };
extern const ior_aiori_t *const backends[MAX_BACKENDS + 1]; /* Ends with NULL. */
const char *backend_names(void);
bool uses_api(const IOR_param_t *params, const char *name);
/* Whether the API adds a format's own bytes to the data. */
bool uses_container(const IOR_param_t *params);

/* command_line.c */

typedef struct {
    IOR_param_t params;
    void *backend_options[MAX_BACKENDS];
    option_help *tables[1 + MAX_BACKENDS]; /* The engine's, then each backend's or NULL. */
} command_line;

void describe_options(command_line *line);
void print_help(const command_line *line);
bool parse_arguments(command_line *line, int argc, char **argv);
void free_options(command_line *line);

/* validation.c */

bool validate(IOR_param_t *params);
/* The absolute path of the folder that holds the test file, allocated, or NULL with errno set. */
char *test_directory(const IOR_param_t *params);

/* hints.c */

bool load_hints(const IOR_param_t *params);
void free_hints(void);
/* The hints to open a file with. Prints them for -H. */
MPI_Info hints_for_open(const IOR_param_t *params);
void show_returned_hints(MPI_Info returned); /* Frees them. */
void show_file_hints(MPI_File file);

/* workload.c */

/* The transfers of one rank in one phase. */
typedef struct {
    IOR_offset_t count;
    IOR_offset_t *shuffled; /* Their offsets under -z, otherwise NULL. */
} schedule;

int effective_rank(const IOR_param_t *params);
/* The ranks that open a file together. */
MPI_Comm file_ranks(const IOR_param_t *params);
schedule plan_transfers(const IOR_param_t *params, uint64_t seed);
IOR_offset_t transfer_offset(const IOR_param_t *params, const schedule *plan, IOR_offset_t index);
/* These two are for the transfer at `params->offset`. */
void fill_pattern(IOR_size_t *buffer, const IOR_param_t *params, uint32_t signature);
long long count_wrong_words(const IOR_size_t *buffer, const IOR_param_t *params,
                            uint32_t signature);

/* phases.c */

typedef struct {
    IOR_offset_t bytes;
    double latency, open, transfer, close, total;
    stonewall at_limit; /* Under wear-out. */
} measurement;

/* Runs and reports every repetition. Returns false if any data was wrong. */
bool run_benchmark(IOR_param_t *params);

/* output.c, for rank 0 */

void print_header(IOR_param_t *params, int argc, char **argv);
void print_result(const IOR_param_t *params, const char *access, const measurement *result,
                  int repetition);
void print_wear_out(const IOR_param_t *params, const stonewall *reached);
void print_removal(double seconds, int repetition);
void print_size_mismatch(const IOR_param_t *params, IOR_offset_t found, IOR_offset_t moved);
void print_data_errors(const char *access, long long errors, uint32_t signature);
void print_summary(const IOR_param_t *params, const measurement *writes, const measurement *reads);

#endif
