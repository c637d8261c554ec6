local_simulations <- function(test = parent.frame()) {
  parts <- c("populations", "procedure", "graphical", "microbiome", "estimators")
  local_thesis_scripts(paste0("simulation-", parts, ".R"), test = test)
}

# Twenty taxa, of which the first three depend strongly on the outcome.
build_small_population <- function(family) {
  zipgm_model(family,
    eta0 = stats::setNames(rep(0.5, 20), paste0("X", 1:20)), xi0 = rep(-1.2, 20),
    Gamma = 0.3 * (1:20 <= 3), Psi = 0.3 * (1:20 <= 3)
  )
}

test_that("without saved parameters the recipe gives the thesis's graphs, zeros and signal", {
  scripts <- local_simulations()
  models <- scripts$build_populations(tempfile())
  expect_setequal(names(models), scripts$scenarios$scenario)
  expect_equal(
    vapply(models[scripts$scenarios$scenario], function(m) nrow(edge_table(m)), 1),
    c(none = 0, general = 60, dense = 105)[scripts$scenarios$structure],
    ignore_attr = TRUE
  )
  withr::local_seed(1)
  zeros <- c(`sim1_normal_dxi-2` = 0.88, sim1_poisson_dxi2 = 0.12, sim2_poisson_S1_c0 = 0.5)
  for (name in names(zeros)) {
    expect_equal(selected_taxa(models[[name]])$taxon |> sort(), sort(paste0("X", 1:15)))
    samples <- scripts$draw_samples(models[[name]], 2000)
    expect_lt(abs(mean(samples$counts == 0) - zeros[[name]]), 0.05)
    auc <- scripts$compute_test_measure(
      rowSums(scripts$compute_true_reduction(models[[name]], samples)), samples$y
    )
    expect_true(auc > 0.58 && auc < 0.8, label = paste(name, "with AUC", auc))
  }
})

test_that("saved parameters fill both triangles of the symmetric matrices only", {
  entries <- data.frame(parameter = c("eta0", "Lambda", "Phi"), i = 1, j = c(1, 2, 2), value = 1:3)
  expect_equal(
    local_simulations()$read_saved_parameters(entries, 2)[entries$parameter],
    list(eta0 = c(1, 0), Lambda = rbind(c(0, 2), c(2, 0)), Phi = rbind(c(0, 3), 0))
  )
})

test_that("the first pair enters just under the grid's largest lambda_edges", {
  scripts <- local_simulations()
  withr::local_seed(1)
  samples <- scripts$draw_samples(build_small_population("poisson"), 200)
  for (model in names(scripts$thesis_models)) {
    x <- scripts$get_model_input(model, samples)
    arguments <- c(scripts$thesis_models[[model]], scripts$shared_arguments)
    top <- scripts$build_thesis_grid(x, samples$y, arguments, pairs = 0)$lambda_edges
    arguments[c("penalty", "refit")] <- list("separate", FALSE)
    fit <- do.call(zipgm, c(list(x, lambda_edges = top * c(1, 0.995)), arguments))
    expect_equal(fit$grid$n_edges > 0, c(FALSE, TRUE), label = model)
  }
})

test_that("training, validation and test rows are disjoint, and only training rows are fitted", {
  scripts <- local_simulations()
  sizes <- scripts$measure_at_each_size(list(y = 1:2000), function(samples) {
    data.frame(t(lengths(lapply(samples, `[[`, "y"))), shared = anyDuplicated(unlist(samples)))
  })
  expected <- c(200, 500, 1000)
  expect_equal(
    sizes, data.frame(n = expected, training = expected, validation = 500, test = 500, shared = 0)
  )

  withr::local_seed(1)
  truth <- build_small_population("normal")
  samples <- lapply(c(training = 200, validation = 300, test = 300), scripts$draw_samples,
    model = truth
  )
  fit <- scripts$fit_thesis_model("Normal-zipGM", samples$training, samples$validation)
  expect_length(predict(fit), 200)
  rows <- scripts$measure_model("Normal-zipGM", samples, truth)
  expect_equal(rows$criterion, c("validation", "oracle"))
  expect_gt(min(rows$score), 0.65)
  expect_equal(rows$taxa_fnr[2], 0)
})

test_that("the microbiome outcomes come from the most abundant or the most variable taxa", {
  scripts <- local_simulations()
  withr::local_seed(1)
  proportions <- cbind(matrix(stats::runif(1000, 5, 6), 100), matrix(rep_len(0:1, 1000), 100), 0)
  colnames(proportions) <- paste0("t", 1:21)
  counts <- scripts$draw_reads(proportions, depth = 5000, p = 20)
  expect_equal(rowSums(counts), rep(5000, 100))
  expect_setequal(scripts$compute_outcome_signal(counts, from_presence = FALSE)$taxa, 1:10)
  made <- scripts$compute_outcome_signal(counts, from_presence = TRUE)
  expect_setequal(made$taxa, 11:20)
  expect_equal(made$signal, c(scale(counts[, 11] > 0)))
})

test_that("a chain's coefficients are recovered on the scale on which they were drawn", {
  scripts <- local_simulations()
  withr::local_seed(1)
  errors <- scripts$run_chain_replicate(scripts$chain_settings[3, ], p = 10, sizes = 5000)
  expect_lt(max(errors[c("eta", "Gamma", "Theta")]), 0.15)
})
