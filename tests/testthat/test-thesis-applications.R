test_that("the largest penalties are the smallest that select nothing", {
  scripts <- local_thesis_scripts("application-common.R")
  x <- gut_example$counts[, 1:15]
  y <- factor(gut_example$samples$diagnosis)
  arguments <- scripts$build_model_arguments("Ising-pGM", refit = FALSE)
  largest <- scripts$compute_max_penalties(x, y, arguments, lambda_edges = 0)
  fit <- function(...) tidy(scripts$fit_with_arguments(zipgm, x, y, arguments, ...))

  rows <- fit(lambda_taxa = c(1.01, 0.9) * largest$taxa, lambda_edges = 0)
  expect_equal(rows$n_taxa > 0, c(FALSE, TRUE))
  edges <- fit(lambda_taxa = 0, lambda_edges = c(1.01, 0.9) * largest$edges)
  expect_equal(edges$n_edges > 0, c(FALSE, TRUE))
})

test_that("cutting the thesis's grid short chooses what the complete grid does", {
  scripts <- local_thesis_scripts("application-common.R", "application-gut-methods.R")
  scripts$max_selected_taxa <- 6
  # The two routes start differently, and at a loose tolerance would differ at near ties.
  loose <- scripts$build_model_arguments
  scripts$build_model_arguments <- function(model) loose(model, tolerance = 1e-7)
  x <- gut_example$counts[, 1:15]
  y <- factor(gut_example$samples$diagnosis)
  fold <- withr::with_seed(1, scripts$draw_stratified_folds(y, 3))
  arguments <- scripts$build_model_arguments("Ising-pGM")
  largest <- scripts$compute_max_penalties(x, y, arguments, lambda_edges = 0)
  complete <- scripts$fit_with_arguments(cv_zipgm, x, y, arguments,
    lambda_taxa = largest$taxa * scripts$lambda_taxa_fractions,
    lambda_edges = largest$edges * scripts$lambda_edges_fractions,
    folds = fold, max_taxa = 6, calibrate = FALSE
  )

  selection <- withr::with_seed(1, scripts$select_by_method("Ising-pGM", x, y, fold))
  expect_gt(length(selection$taxa), 0)
  expect_setequal(selection$taxa, selected_taxa(complete)$taxon)
})
