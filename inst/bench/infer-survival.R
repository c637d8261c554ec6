# Survival on surv_nod_t1d: false discovery rate / power of taxon_tests() at level 0.1, beside a
# loop of Cox models on centred log-ratios, and how often global_test() rejects.
#   Rscript inst/bench/infer-survival.R [replicates = 200]
source("inst/bench/infer-common.R")
mice <- select_common_taxa(read_table("surv_nod_t1d"))
n <- nrow(mice$counts)
if (is_tiny) {
  mice$samples[c("time", "event", "antibiotics")] <- list(seq_len(n), 1, seq_len(n) %% 2)
}
treated <- as.integer(factor(mice$samples$antibiotics)) - 1
shuffle_times <- function() survival::Surv(mice$samples$time, mice$samples$event)[sample.int(n)]

cases <- list(
  "shuffled times" = function() list(y = shuffle_times()),
  # Antibiotics change most taxa, and here both the hazard and the censoring.
  "censoring that depends on a covariate" = function() {
    time <- stats::rexp(n, exp(0.7 * treated))
    end <- stats::rexp(n, exp(1 - 2 * treated))
    list(y = survival::Surv(pmin(time, end), time < end), covariates = treated)
  },
  "15% of the taxa follow the hazard" = function() {
    risk <- stats::rbinom(n, 1, 0.5)
    time <- stats::rexp(n, exp(2.5 * risk))
    end <- stats::rexp(n, 1)
    list(
      y = survival::Surv(pmin(time, end), time < end), risk = risk,
      changed = sample_taxa(mice$counts)
    )
  }
)

run_cox <- function(counts, y, covariates) {
  z <- apply(compute_clr(counts), 2, function(value) {
    fit <- zipgm:::fit_cox(cbind(value, covariates), y)
    fit$coefficients[1] / sqrt(fit$var[1])
  })
  new_test_result(z, 2 * stats::pnorm(-abs(z)))
}

for (title in choose_size(names(cases))) {
  report_methods(title, function(replicate) {
    case <- cases[[title]]()
    counts <- resequence_counts(
      mice$counts, draw_thinning_rates(mice$counts, case$changed, case$risk)
    )
    global <- suppressWarnings(
      global_test(counts, case$y, covariates = case$covariates, permutations = 99)
    )
    cbind(
      score_results(list(
        zipgm = run_zipgm(counts, case$y, covariates = case$covariates),
        cox = run_cox(counts, case$y, case$covariates)
      ), case$changed),
      global = score_discoveries(which(global$p.value <= 0.1), which(length(case$changed) > 0))
    )
  }, read_script_arguments("200"))
}
