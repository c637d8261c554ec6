# Computes the tables behind Figures 7.1 to 7.9 and F.1 to F.15 of Koplin (2023), which
# vignette("thesis-simulations") draws.
#   Rscript inst/thesis/simulations.R [replicates] [study ...]
# The studies are the names of `studies` below; the default is 100 replicates of all of them.
for (file in c("common", "sources", paste0("simulation-", c(
  "populations", "procedure", "graphical", "microbiome", "estimators"
)))) {
  source(file.path("inst/thesis", paste0(file, ".R")))
}

# A row for each group of `by`, from `summarise`, which takes the group's rows.
summarise_groups <- function(results, by, summarise) {
  groups <- split(results, results[rev(by)], drop = TRUE)
  do.call(rbind, lapply(unname(groups), function(group) {
    data.frame(group[1, by], replicates = nrow(group), summarise(group), row.names = NULL)
  }))
}

compute_means_and_errors <- function(group) {
  compute_standard_error <- function(x) stats::sd(x) / sqrt(length(x))
  errors <- lapply(group[c("score", error_rates)], compute_standard_error)
  c(lapply(group[measure_names], mean), stats::setNames(errors, paste0(names(errors), "_se")))
}

run_graphical_study <- function(name, pattern, replicates) {
  models <- build_populations()
  cases <- data.frame(
    scenario = grep(pattern, scenarios$scenario, value = TRUE),
    parameters = if (file.exists(get_saved_parameters_path())) "saved" else "recipe"
  )
  results <- run_replicates(name, cases, replicates, function(case, replicate) {
    run_graphical_replicate(
      scenarios[scenarios$scenario == case$scenario, ], models[[case$scenario]]
    )
  })
  summarise_groups(
    results, c("scenario", "parameters", "model", "n", "criterion"), compute_means_and_errors
  )
}

run_microbiome_study <- function(name, replicates) {
  proportions <- read_thesis_table("mbgan_simulated")$counts
  results <- run_replicates(name, microbiome_scenarios, replicates, function(case, replicate) {
    run_microbiome_replicate(case, proportions)
  })
  summarise_groups(results, c("scenario", "model", "n", "criterion"), compute_means_and_errors)
}

run_estimators_study <- function(name, replicates) {
  cases <- merge(chain_settings, data.frame(p = c(10L, 20L)))
  results <- run_replicates(name, cases, replicates, function(case, replicate) {
    run_chain_replicate(case, case$p)
  })
  measures <- c("eta", "Gamma", "angle", "Theta")
  summarise_groups(results, c("family", "p", "n"), function(group) {
    quartiles <- t(sapply(group[measures], stats::quantile, 1:3 / 4, na.rm = TRUE, names = FALSE))
    colnames(quartiles) <- c("lower", "median", "upper")
    data.frame(converged = sum(!is.na(group$eta)), measure = measures, quartiles)
  })
}

studies <- list(
  samples = function(name, replicates) draw_population_samples(build_populations()),
  zeros = function(name, replicates) run_graphical_study(name, "sim1", replicates),
  normal = function(name, replicates) run_graphical_study(name, "sim2_normal", replicates),
  poisson = function(name, replicates) run_graphical_study(name, "sim2_poisson", replicates),
  microbiome = run_microbiome_study,
  estimators = run_estimators_study
)

requested <- commandArgs(trailingOnly = TRUE)[-1]
requested <- if (length(requested) == 0) names(studies) else match.arg(
  requested, names(studies), TRUE
)
options(cli.progress_show_after = Inf)
use_all_cores()
for (study in requested) {
  name <- paste0("simulation-", study)
  write_results(studies[[study]](name, get_replicate_count()), name)
}
