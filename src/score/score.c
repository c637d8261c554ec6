#include "score/score.h"

#include "base/vector.h"

#include <string.h>

// Sets the samples' rows of the panel to `count` columns from `first` on, and the others to zero.
static void fill_panel(const SparseMatrix *features, size_t first, size_t count, PanelRow *panel) {
  const size_t n = features->n_rows;
  memset(panel, 0, n * sizeof *panel);
  for (size_t j = 0; j < count; j++)
    if (features->row == NULL)
      for (size_t i = 0; i < n; i++)
        panel[i][j] = features->value[(first + j) * n + i];
    else
      for (int entry = features->start[first + j]; entry < features->start[first + j + 1]; entry++)
        panel[features->row[entry]][j] = features->value[entry];
}

// The means of one stratum's blocks are the rows of the next.
static void whiten_panel(const ScoreDesign *design, PanelRow *rows) {
  for (size_t s = 0; s < design->n_strata; rows += design->strata[s++].n_members) {
    const Stratum *stratum = design->strata + s;
    const size_t n = stratum->n_members;
    if (stratum->block != NULL)
      FEATURE_PANEL->sum_blocks(n, rows, stratum->block, stratum->weight, stratum->n_blocks,
                                rows + n);
    FEATURE_PANEL->standardise(n, rows, stratum->block, rows + n, stratum->scale);
  }
}

// Adds one stratum's rows to its `sums`, from the feature `first` on. `powers` is a workspace.
static void score_stratum(const ScoreDesign *design, size_t s, PanelRow *rows, PanelRow *powers,
                          const double *ones, size_t first, const ScoreSums *sums) {
  const Stratum *stratum = design->strata + s;
  const ScoreCoefficients *a = design->coefficients + s;
  const size_t m = design->n_contrasts, n = stratum->n_blocks, members = stratum->n_members;
  const size_t offset = first * m;
  FEATURE_PANEL->add_products(members, rows, m, a->contrast, m, sums->score + offset);
  FEATURE_PANEL->sum_block_powers(members, rows, stratum->block, n, powers);
  for (size_t k = 0; k < 3; k++)
    FEATURE_PANEL->add_products(n, powers + k * n, 1, ones, 3, sums->powers + 3 * first + k);
  enum { SECOND, THIRD, FOURTH, SECOND_SQUARED };
  // Each row adds one product of coefficients and power sums to one result.
  const struct {
    const double *coefficients;
    size_t power;
    double *result;
    bool is_constant;
  } products[] = {{a->variance, SECOND, sums->variance, a->are_constant},
                  {a->third, THIRD, sums->third, a->are_constant},
                  {a->fourth, FOURTH, sums->fourth, a->are_constant},
                  {a->fourth_squared, SECOND_SQUARED, sums->fourth, false},
                  {a->noise, FOURTH, sums->noise, a->are_constant},
                  {a->noise_squared, SECOND_SQUARED, sums->noise, false},
                  {a->squared_contrast, SECOND, sums->sandwich, false},
                  {stratum->block == NULL ? a->contrast : NULL, SECOND, sums->dispersion, false}};
  for (size_t k = 0; k < sizeof products / sizeof *products; k++) {
    const double *coefficients = products[k].coefficients;
    double *result = products[k].result + offset;
    if (coefficients == NULL)
      continue;
    if (!products[k].is_constant)
      FEATURE_PANEL->add_products(n, powers + products[k].power * n, m, coefficients, m, result);
    for (size_t c = 0; products[k].is_constant && c < m; c++)
      for (size_t j = 0; j < PANEL_WIDTH; j++)
        result[j * m + c] +=
            coefficients[c * n] * sums->powers[3 * (first + j) + products[k].power];
  }
  for (size_t k = 0; stratum->block != NULL && k < m; k++) {
    PanelRow *block_scores = powers, squares;
    FEATURE_PANEL->sum_blocks(members, rows, stratum->block, a->contrast + k * members, n,
                              block_scores);
    FEATURE_PANEL->sum_squares(n, block_scores, squares);
    for (size_t j = 0; j < PANEL_WIDTH; j++)
      sums->sandwich[offset + j * m + k] = squares[j];
  }
}

static void summarise_residuals(const ResidualSummary *summary, size_t n, PanelRow *panel,
                                size_t first, size_t count, double *dispersion) {
  FEATURE_PANEL->sum_squares(n, panel, summary->squares + first);
  FEATURE_PANEL->add_products(n, panel, summary->n_axes, summary->axes, summary->n_axes,
                              summary->products + first * summary->n_axes);
  PanelRow precision = {0}, weighted;
  memcpy(precision, summary->precision + first, count * sizeof(double));
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < PANEL_WIDTH; j++)
      weighted[j] = precision[j] * panel[i][j];
    dispersion[i] += VECTOR->dot(PANEL_WIDTH, weighted, panel[i]);
  }
}

void score_features(Task *task, const ScoreProblem *problem, Range range) {
  const ScoreDesign *design = &problem->design;
  const size_t n = design->n_rows, max_blocks = design->strata->n_blocks;
  PanelRow *panel = TASK_NEW(task, PanelRow, n), *powers = TASK_NEW(task, PanelRow, 4 * max_blocks);
  const PanelBasis basis = new_panel_basis(task, n, design->n_basis, design->basis);
  double *ones = TASK_NEW(task, double, max_blocks);
  for (size_t b = 0; b < max_blocks; b++)
    ones[b] = 1;
  for (size_t first = range.first; first < range.end; first += PANEL_WIDTH) {
    const size_t count = min_size(range.end - first, PANEL_WIDTH);
    fill_panel(&problem->features, first, count, panel);
    whiten_panel(design, panel);
    FEATURE_PANEL->residualise(panel, &basis);
    if (problem->residuals != NULL)
      copy_panel_columns(n, panel, count, problem->residuals + first * n);
    if (problem->summary != NULL)
      summarise_residuals(problem->summary, n, panel, first, count,
                          problem->summary->dispersion + range.index * n);
    PanelRow *rows = panel;
    for (size_t s = 0; problem->sums != NULL && s < design->n_strata; s++) {
      score_stratum(design, s, rows, powers, ones, first, problem->sums + s);
      rows += design->strata[s].n_members;
    }
    task_advance(task, count);
  }
}
