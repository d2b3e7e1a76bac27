/* The command line of iorig-placement. */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "stand_in.h"

static const char USAGE[] =
    "usage: iorig-placement run [SETTINGS] DIRECTORY -- PROGRAM [ARGUMENTS]\n"
    "       iorig-placement survey|plan|show|count [SETTINGS] DIRECTORY\n"
    "       iorig-placement library\n"
    "\n"
    "Balances a parallel job's files over storage targets.\n"
    "\n"
    "  run      run a program, placing the files that it creates under the directory\n"
    "  survey   print the servers and targets, and their state, as a site file\n"
    "  plan     print where each rank's first file would go\n"
    "  show     print the targets of each file under the directory\n"
    "  count    print how many of those files each target has\n"
    "  library  print the path to put in LD_PRELOAD\n"
    "\n"
    "A setting is --NAME VALUE, or the variable " SETTING_PREFIX "NAME:\n"
    "  --directories A:B:...    stand-ins for OSTs; only for the study balanced-placement\n"
    "  --site FILE              servers, routers, and what each client reaches\n"
    "  --weights N,R,S,T        of network, router, server and target (1,1,1e7,1e14)\n"
    "  --stripe-count N         targets for a rank's own file (1)\n"
    "  --shared-stripe-count N  targets for a shared file (0: one for each rank)\n"
    "  --stripe-size SIZE       (0: the file system's)\n"
    "  --min-free SIZE|N%       a target with less room is skipped (2%)\n"
    "  --survey 0|1             ask the targets for their state (1)\n"
    "  --start N                where in the cycle of targets to begin\n"
    "  --scope job|node         balance among all ranks, or those of each node (job)\n"
    "  --rank N, --ranks N      (the launcher's)\n"
    "  --hosts LIST             the ranks' hosts, as in n[01-16] (Slurm's)\n"
    "  --shared PATTERNS        files that all ranks create together without MPI-IO\n"
    "  --ignore PATTERNS        files to leave alone\n"
    "  --verbose 0|1            print each placement (0)\n";

/* Settings go into the environment, where both this program and the one that it runs find them. */
static void export_setting(const char *name, size_t length, const char *value) {
    char *variable;
    if (asprintf(&variable, SETTING_PREFIX "%.*s", (int)length, name) < 0)
        err(FAILED, "cannot set %s", name);
    settings trial = settings_defaults();
    problem found;
    if (!settings_set(&trial, variable + strlen(SETTING_PREFIX), value, &found))
        errx(BAD_INPUT, "%s", found.text);
    settings_free(&trial);
    for (char *letter = variable; *letter; letter++)
        *letter = *letter == '-' ? '_' : (char)toupper((unsigned char)*letter);
    if (setenv(variable, value, 1))
        err(FAILED, "cannot set %s", variable);
    free(variable);
}

/* Returns what follows "--", or NULL. */
static char **read_arguments(char **word, const char **directory) {
    for (; *word; word++) {
        if (strcmp(*word, "--") == 0)
            return word + 1;
        if (strncmp(*word, "--", 2) == 0) {
            const char *name = *word + 2, *equals = strchrnul(name, '=');
            const char *value = *equals ? equals + 1 : *++word;
            if (!value)
                errx(BAD_INPUT, "--%s needs a value", name);
            export_setting(name, (size_t)(equals - name), value);
        } else if (*directory) {
            errx(BAD_INPUT, "'%s' is a second directory; a program comes after --", *word);
        } else {
            *directory = *word;
        }
    }
    return NULL;
}

static const struct command {
    const char *name;
    int (*inspect)(iorig_placement *);
} COMMANDS[] = {
    {"run", NULL},        {"survey", print_survey}, {"plan", print_plan},
    {"show", show_files}, {"count", count_files},
};

static int carry_out(const struct command *command, char **arguments) {
    const char *directory = NULL;
    char **program = read_arguments(arguments, &directory);
    if (command->inspect && program)
        errx(BAD_INPUT, "only `run` takes a program");
    if (!command->inspect && !(program && *program))
        errx(BAD_INPUT, "name a program, as in: iorig-placement run DIRECTORY -- PROGRAM");
    iorig_placement *placer = iorig_placement_new(directory, 0, 0);
    if (!placer)
        err(FAILED, "cannot start");
    if (iorig_placement_error(placer))
        errx(BAD_INPUT, "%s", iorig_placement_error(placer));
    if (!placer->chosen.under)
        errx(BAD_INPUT, "name the directory that holds the files");
    if (!stand_in_check(&placer->chosen, &placer->last))
        errx(BAD_INPUT, "%s", placer->last.text);
    int status = command->inspect ? command->inspect(placer) : run_preloaded(placer, program);
    if (status != DONE && iorig_placement_error(placer))
        warnx("%s", iorig_placement_error(placer));
    iorig_placement_free(placer);
    if (fflush(stdout))
        err(FAILED, "cannot write");
    return status;
}

int main(int count, char **words) {
    for (char **word = words + 1; *word && strcmp(*word, "--"); word++)
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0)
            return fputs(USAGE, stdout) < 0;
    if (count == 2 && strcmp(words[1], "--version") == 0)
        return puts("iorig-placement " VERSION) < 0;
    if (count == 2 && strcmp(words[1], "library") == 0)
        return print_library();
    for (int i = 0; count > 1 && i < COUNT_OF(COMMANDS); i++)
        if (strcmp(words[1], COMMANDS[i].name) == 0)
            return carry_out(&COMMANDS[i], words + 2);
    fputs(USAGE, stderr);
    return BAD_INPUT;
}
