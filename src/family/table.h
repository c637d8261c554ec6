#ifndef ZIPGM_FAMILY_TABLE_H
#define ZIPGM_FAMILY_TABLE_H

#include "family/family.h"

const Family *find_family(const char *name); // NULL if there is none

#endif
