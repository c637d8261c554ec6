// The check of the optimality conditions on pairs outside the working set.
//
// Residuals are stored in single precision, in tiles of taxa. A pair's gradient can move no further
// than its taxa's residuals do, so a pair of tiles is skipped until they have drifted by its slack.
#ifndef ZIPGM_SOLVE_SCREEN_H
#define ZIPGM_SOLVE_SCREEN_H

#include "solve/model.h"

Screen *new_screen(Model *model);

// Takes a taxon's whitened residuals from the model's floats.
void store_screen_residuals(Model *model, size_t taxon);

// Appends, unlinked, the outside pairs whose gradient has a norm over `min_norm`, with that
// gradient; the `limit` largest if there are more. Tiles with no pair over `lambda` may be skipped.
void screen_pairs(Model *model, double lambda, double min_norm, size_t limit);

// The smallest penalty that keeps an edge at zero.
double compute_entry_penalty(const Model *model, size_t edge);

#endif
