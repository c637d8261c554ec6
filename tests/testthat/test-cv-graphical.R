test_that("a default path ends before a refit saturates, and its points are unchanged", {
  data <- small_counts(n = 60, p = 25)
  fit_koplin <- function(...) {
    cv_zipgm(data$x, data$y, ...,
      method = "koplin", folds = rep(1:3, each = 20), tolerance = 1e-6, threads = 2
    )
  }
  limited <- fit_koplin()
  grid <- tidy(limited)
  expect_lt(nrow(grid), 80)
  expect_lte(max(grid$n_edges), sum(data$x > 0) / 40)

  # User-supplied penalties are all fitted.
  complete <- tidy(fit_koplin(lambda_taxa = grid$lambda_taxa, lambda_edges = grid$lambda_edges))
  expect_gt(max(complete$n_edges), sum(data$x > 0) / 40)
  is_retained <- do.call(paste, complete[1:2]) %in% do.call(paste, grid[1:2])
  columns <- c("lambda_taxa", "lambda_edges", "n_taxa", "n_edges", "objective", "score")
  expect_equal(complete[is_retained, columns], grid[columns], ignore_attr = TRUE)

  omitted <- complete[!is_retained, ][1, ]
  expect_refused(
    coef(limited, lambda_taxa = omitted$lambda_taxa, lambda_edges = omitted$lambda_edges),
    "grid_point", "saturated"
  )
  expect_no_error(ggplot2::ggplot_build(plot(limited, "path")))
})
