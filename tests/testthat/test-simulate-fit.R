test_that("draws from a fit have the table's moments, given its outcomes and covariates", {
  withr::local_seed(1)
  site <- rep(c("north", "south", "west"), 1000)
  y <- rep(c("a", "b"), each = 1500)
  coefficients <- cbind(c(0.8, 0, -0.5), c(0, 0.5, 0))
  for (family in c("normal", "poisson")) {
    par <- build_estimator_model(list(family = family, zero_inflated = TRUE))$parameters
    par[c("eta_slopes", "xi_slopes")] <- list(coefficients, -coefficients)
    dummies <- cbind(site == "south", site == "west") * 1
    x <- simulate(do.call(zipgm_model, c(family, par)), y = y, covariates = dummies)
    fit <- zipgm(x, y,
      covariates = data.frame(site), family = family, transform = "none", lambda_taxa = 0,
      lambda_edges = 0
    )
    by_site <- function(x) rowsum(cbind(x, x != 0), rep_len(site, nrow(x))) / (nrow(x) / 3)
    expect_lt(max(abs(by_site(simulate(fit, 30000)) - by_site(x))), 0.1)
    chosen <- simulate(fit, 5000, y = "b", covariates = data.frame(site = "west"))
    expect_lt(max(abs(colMeans(chosen) - colMeans(x[y == "b" & site == "west", ]))), 0.2)
  }
})

test_that("taxa with a missing part, or excluded, keep their column and their zero pattern", {
  withr::local_seed(2)
  counts <- as.matrix(gut_example$counts[, 1:8])
  counts[, 1] <- counts[, 1] + 1
  counts[, 2] <- 3 * (seq_len(nrow(counts)) %% 4 == 0)
  counts[, 3] <- seq_len(nrow(counts)) == 1
  fit <- zipgm(counts, gut_example$samples$diagnosis,
    family = "poisson", lambda_taxa = c(1, 0.2), lambda_edges = Inf, depth = "ignore"
  )
  x <- simulate(fit, 4000, lambda_taxa = 0.2)
  expect_identical(colnames(x), colnames(counts))
  expect_true(all(x[, 1] > 0) && all(x[, 2] %in% c(0, 3)) && all(x[, 3] == 0))
  expect_equal(mean(x[, 2] > 0), 0.25, tolerance = 0.1)
  information <- fisher_information(zipgm_model(fit, lambda_taxa = 1))
  expect_equal(unname(information$taxon["xi0", "xi0", 1:3]), c(0, 3 / 16, 0), tolerance = 0.02)
  expect_refused(zipgm_model(fit), "grid_point")
  expect_refused(zipgm_model(fit, eta0 = 1, lambda_taxa = 1))
  expect_refused(simulate(fit, depth = 100, lambda_taxa = 1))
  expect_refused(simulate(fit, covariates = 1, lambda_taxa = 1))
})

test_that("a fit that adjusts for depth draws more taxa in deeper samples", {
  withr::local_seed(3)
  fit <- zipgm(gut_example$counts, lambda_edges = 0.8)
  present <- function(depth) mean(simulate(fit, 200, depth = depth) != 0)
  expect_gt(present(5e4), present(1e3) + 0.05)
})

test_that("a fixed-length fit keeps its reference in place, and its library sizes", {
  withr::local_seed(4)
  x <- simulate(build_strong_models()$fpoisson, depth = rep(5:8, 50))[, c(1, 4, 2, 3)]
  fit <- zipgm(x, family = "fpoisson", reference = "reference", lambda_edges = 0)
  draws <- simulate(fit)
  expect_identical(colnames(draws), colnames(x))
  expect_equal(rowSums(draws), rowSums(x))
  expect_equal(rowSums(simulate(fit, 3, depth = 7)), rep(7, 3))
})
