/* The commands of iorig-placement. Each returns the exit status. */
#ifndef PLACEMENT_COMMANDS_H
#define PLACEMENT_COMMANDS_H

#include "placer.h"

enum { DONE, FAILED, BAD_INPUT };

int print_library(void);
int run_preloaded(const iorig_placement *placer, char **program);

int print_survey(iorig_placement *placer);
int print_plan(iorig_placement *placer);

int show_files(iorig_placement *placer);
int count_files(iorig_placement *placer);

#endif
