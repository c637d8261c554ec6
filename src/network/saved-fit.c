#include "network/saved-fit.h"

#include "base/vector.h"
#include "network/kernels.h"

#include <string.h>

void save_node_fit(const NodeModel *node, double *fit) {
  const size_t size = get_fit_size(node->table) / N_COMPONENTS;
  for (size_t type = 0; type < N_COMPONENTS; type++, fit += size) {
    const ComponentModel *model = &node->components[type];
    fit[0] = model->dispersion;
    for (size_t k = 0; k + 1 < size; k++)
      fit[1 + k] = k < model->columns ? model->coefficients[k] : 0;
  }
}

static void compute_predictor(const TaxonTable *table, const int *neighbours,
                              const double *coefficients, double *predictor) {
  memset(predictor, 0, pad_simd_length(table->n) * sizeof(double));
  for (size_t k = 0; k < table->n_covariates; k++)
    VECTOR->add_scaled(table->n, *coefficients++, table->covariates + k * table->n, predictor);
  for (size_t m = 0; m < MAX_NEIGHBOURS && neighbours[m] >= 0; m++, coefficients += N_COMPONENTS)
    for (int entry = table->start[neighbours[m]]; entry < table->start[neighbours[m] + 1]; entry++)
      predictor[table->row[entry]] +=
          coefficients[ABUNDANCE] * table->abundance[entry] + coefficients[PRESENCE];
}

void compute_residuals(const TaxonTable *table, size_t taxon, const int *neighbours,
                       const double *fit, double *workspace, double *residuals) {
  const size_t stride = pad_simd_length(table->n);
  const double *presence_fit = fit + get_fit_size(table) / N_COMPONENTS;
  double *predictor = workspace, *presence = memset(workspace + stride, 0, stride * sizeof(double));
  double *variances = residuals + N_COMPONENTS * stride;
  memset(residuals, 0, RESIDUAL_COLUMNS * stride * sizeof(double));
  compute_predictor(table, neighbours, fit + 1, predictor);
  for (int entry = table->start[taxon]; entry < table->start[taxon + 1]; entry++) {
    const int i = table->row[entry];
    presence[i] = 1;
    residuals[i] = fit[0] > 0 ? table->abundance[entry] - predictor[i] : 0;
    variances[i] = fit[0];
  }
  if (presence_fit[0] == 0)
    return;
  compute_predictor(table, neighbours, presence_fit + 1, predictor);
  NETWORK->evaluate_logistic(stride, predictor, presence, workspace + 2 * stride,
                             residuals + stride, variances + stride);
  for (size_t i = table->n; i < stride; i++)
    residuals[stride + i] = variances[stride + i] = 0;
}
