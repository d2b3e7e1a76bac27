/* A Lustre file system's OSTs, as its client tells an ordinary user of them. */
#ifndef PLACEMENT_LUSTRE_TARGETS_H
#define PLACEMENT_LUSTRE_TARGETS_H

#include "settings.h"

bool lustre_discover(const settings *chosen, topology *map, problem *found);
bool lustre_survey(const settings *chosen, topology *map, problem *found);

#endif
