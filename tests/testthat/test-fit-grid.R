test_that("the default grid starts at the smallest penalties that give the empty model", {
  data <- small_counts(p = 10)
  for (family in c("normal", "poisson")) {
    for (penalty in c("separate", "hierarchical")) {
      grid <- tidy(zipgm(data$x, data$y, family = family, penalty = penalty, threads = 2))
      expect_equal(lengths(lapply(grid[1:2], unique)), c(lambda_taxa = 20, lambda_edges = 4))
      expect_equal(grid$n_taxa[1] + grid$n_edges[1], 0)
      below <- function(...) tidy(zipgm(data$x, data$y, family = family, penalty = penalty, ...))
      edges <- if (penalty == "separate") grid$lambda_edges[1] else min(grid$lambda_edges)
      expect_gt(below(lambda_taxa = 0.95 * grid$lambda_taxa[1], lambda_edges = edges)$n_taxa, 0)
      expect_gt(
        below(
          lambda_taxa = if (penalty == "separate") Inf else 0,
          lambda_edges = 0.9 * grid$lambda_edges[1]
        )$n_edges,
        0
      )
    }
  }
})

test_that("accessors need a point, and take it from printed penalties", {
  data <- small_counts()
  fit <- zipgm(data$x, data$y, lambda_taxa = c(0.123456, 0.3), lambda_edges = 0.3)
  expect_error(coef(fit), "lambda_taxa", class = "zipgm_error_grid_point")
  expect_error(coef(fit, lambda_taxa = 0.2), class = "zipgm_error_grid_point")
  expect_equal(nrow(selected_taxa(fit, lambda_taxa = 0.123)), tidy(fit)$n_taxa[2])
  expect_equal(nrow(edge_table(fit, lambda_taxa = 0.3)), tidy(fit)$n_edges[1])
  fit$format_version <- 99L
  expect_error(print(fit), class = "zipgm_error_format")
})

test_that("tables measure abundance from the non-zero mean", {
  data <- small_counts()
  fits <- lapply(c(0, 10), function(origin) {
    zipgm(
      (log(data$x + 1) + origin) * (data$x > 0),
      data$y,
      transform = "none",
      lambda_taxa = 0.1,
      lambda_edges = 0.2,
      tolerance = 1e-9
    )
  })
  expect_equal(selected_taxa(fits[[1]]), selected_taxa(fits[[2]]), tolerance = 1e-6)
  expect_equal(edge_table(fits[[1]]), edge_table(fits[[2]]), tolerance = 1e-6)
  expect_true(all(selected_taxa(fits[[1]])[1:2, c("abundance", "presence")] > 0))
  edges <- edge_table(fits[[1]])
  expect_equal(edges$sign[edges$from == "t3" & edges$to == "t4"], 1)
  expect_equal(edges$sign[edges$from == "t4" & edges$to == "t5"], -1)
  expect_output(print(edges), "no\\s+error\\s+guarantee")
})
