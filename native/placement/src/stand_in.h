/* Directories in place of OSTs, for the study balanced-placement where there is no Lustre.
 *
 * The program's name for a file is a symbolic link to the data, and a link does not behave as a
 * file under cp, tar or rm. So this is allowed only in folders that the study makes and removes. */
#ifndef PLACEMENT_STAND_IN_H
#define PLACEMENT_STAND_IN_H

#include "settings.h"

/* recipes/balanced-placement.sh puts this in each folder that it will remove. */
#define STAND_IN_MARKER ".iorig-stand-in"

#define STAND_IN_REASON                                                                            \
    "directories stand in for OSTs only in the folders that the study balanced-placement makes "   \
    "and removes, because each file becomes a symbolic link, and copying or archiving a link "     \
    "does not save its data"

/* Passes if no directories are set, or if they and the watched one are all the study's. */
bool stand_in_check(const settings *chosen, problem *found);

#endif
