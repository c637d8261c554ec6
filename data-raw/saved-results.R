# Saves a result of each class as a test fixture, so that later releases keep reading it.
# Run from the repository's root, once for each new `format_version`; keep the older files.
# The files results-format-N-designs.rds hold further results that were saved by release 0.N.0.
library(zipgm)
source("tests/testthat/helper-saved.R")
set.seed(1)

rows <- 1:120
taxa <- c(gut_example$truth$taxa, "Bacteroides", "Blautia", "Prevotella", "Phocaeicola")
gut <- microbiome_data(
  gut_example$counts[rows, taxa], gut_example$samples[rows, ], gut_example$taxonomy
)
grid <- list(method = "graphical", lambda_taxa = c(0.4, 0.2), lambda_edges = 0.4)
tuned <- do.call(cv_zipgm, c(list(gut, "diagnosis", covariates = ~ age + site), grid))
model <- zipgm_model("ising", c(a = 0, b = -1), Theta = matrix(c(0, 1, 1, 0), 2))

results <- list(
  gut, tuned, model, fisher_information(model),
  zipgm(gut, "inflammation", rank = "Family", lambda_taxa = 0.1, lambda_edges = 0.4),
  do.call(assess_zipgm, c(list(gut, "diet", folds = 2, inner_folds = 2), grid)),
  taxon_tests(tuned), global_test(tuned, permutations = 99),
  selection_stability(tuned, subsamples = 10),
  dimension_test(tuned), zipgm_network(gut), kliep(gut, "diagnosis", n_lambda = 4),
  knockoff_select(gut, "diagnosis"), knockoff_network(gut), compare_networks(gut, "diagnosis"),
  test_diversity(gut, "diagnosis"), test_associations(gut, gut$samples[c("age", "inflammation")]),
  estimate_trajectories(taxon_tests(gut, ~ diagnosis * age), taxa = taxa[1:2], at = c(40, 60))
)
names(results) <- vapply(results, function(result) class(result)[1], character(1))
follow_up <- survival::Surv(rank(-gut_example$samples$inflammation[rows]), rows %% 4 > 0)
results <- c(results, list(
  `default fit` = cv_zipgm(gut, "diagnosis", covariates = ~ log(age), groups = "subject"),
  `fit to survival times` = cv_zipgm(gut, follow_up),
  `test of all ranks` = taxon_tests(gut, "diagnosis", rank = "all"),
  `test of cohorts` = taxon_tests(gut, "diagnosis", cohort = "site"),
  `test of an interaction` = taxon_tests(gut, ~ diagnosis * age, groups = "subject")
))
saveRDS(
  lapply(results, function(result) list(result = result, readings = readings(result))),
  sprintf("tests/testthat/fixtures/results-format-%d.rds", tuned$format_version),
  compress = "xz"
)
