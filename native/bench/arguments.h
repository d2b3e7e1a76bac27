/* Reads arguments into tables of options, as IOR and mdtest spell them. A table may be NULL. */
#ifndef IORIG_ARGUMENTS_H
#define IORIG_ARGUMENTS_H

#include <stdbool.h>

#include "option.h"

enum { EXIT_BAD_INPUT = 2 };

bool asks_for_help(int argc, char **argv);
void print_options_help(const option_help *table);
const option_help *find_option(const option_help *table, char *argument);
/* Takes argv[*index], and moves on to the next argument if that is its value. */
bool store_option(const option_help *option, char **argv, int *index);

#endif
