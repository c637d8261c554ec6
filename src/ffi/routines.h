// Every entry point is SEXP ffi_NAME(SEXP job, SEXP control), and is C_NAME in R.
#ifndef ZIPGM_FFI_ROUTINES_H
#define ZIPGM_FFI_ROUTINES_H

#include "ffi/ffi.h"

// clang-format off
#define FFI_ROUTINES(X) \
  X(find_read_units) X(hash_uniforms) X(reduce_depth) X(rank_entries) \
  X(compress_matrix) X(summarise_margin) X(sum_sample_pairs) \
  X(refine_offsets) X(residualise_features) X(score_features) \
  X(compute_entry_moments) X(fit_null_models) X(compute_max_penalties) X(solve_paths) \
  X(compute_sample_gradients) X(solve_elastic_paths) \
  X(reduce_table) X(fit_multinomial) X(fit_calibration) X(compute_concordance) \
  X(multiply_entries) \
  X(compute_kernel_means) X(run_gibbs_chains) X(diagnose_mixing) X(estimate_information) \
  X(solve_kliep_path) X(subset_sparse) X(sum_rows) X(summarise_rows) X(compute_group_quantiles) \
  X(compute_quantile_shifts) X(transform_entries) X(divide_entries) X(draw_resamples) \
  X(compute_weighted_sums) X(compute_links) X(tabulate_counts) \
  X(interpolate_losses) X(build_gower_matrix) X(multiply_symmetric) X(compute_pair_scores) \
  X(compute_power_traces) X(summarise_residuals) X(draw_permutations) \
  X(maximise_determinant) X(draw_ordinal_samples) X(compute_knockoff_statistics) \
  X(standardise_columns) X(permute_within_strata) X(draw_copies) X(order_by_spanning_tree) \
  X(find_neighbours) X(score_partners) X(scan_differences) X(score_differences) \
  X(fit_conditional_ridge) X(compute_score_variances) \
  X(estimate_effects) X(score_interactions) X(summarise_permutations) X(permute_contrasts)
// clang-format on

#define FFI_DECLARE(name) SEXP ffi_##name(SEXP job, SEXP control);
FFI_ROUTINES(FFI_DECLARE)

#endif
