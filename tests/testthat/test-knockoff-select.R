compute_fdp <- function(selection, truth) {
  selected <- selected_taxa(selection)$taxon
  sum(!selected %in% truth) / max(1, length(selected))
}

test_that("the default finds taxa that act through presence or abundance, at a controlled rate", {
  withr::local_seed(1)
  graph <- taxon_graph(24)
  truth <- colnames(graph)[seq(2, 23, 3)]
  scores <- replicate(100, {
    x <- simulate_thinned(200, graph, correlation = 0.6)
    abundance <- (x[, truth[1:4]] - 3.4) * (x[, truth[1:4]] != 0)
    y <- rowSums(abundance) - rowSums(x[, truth[5:8]] != 0) + rnorm(200)
    selection <- knockoff_select(x, y, transform = "none")
    c(compute_fdp(selection, truth), mean(truth %in% selected_taxa(selection)$taxon))
  })
  expect_level(scores[1, ])
  expect_gt(mean(scores[2, ]), 0.9)
})

test_that("under the global null the default is controlled, and change-point rules always select", {
  withr::local_seed(2)
  x <- gut_example$counts[1:100, 1:30]
  compute_null_fdp <- function(...) compute_fdp(knockoff_select(x, rnorm(100), ...), character())
  expect_level(replicate(100, compute_null_fdp()))
  expect_equal(replicate(5, compute_null_fdp(method = "revisited")), rep(1, 5))
})

test_that("with groups the subject is the unit", {
  withr::local_seed(3)
  subject <- rep(1:30, rep(4:6, 10))
  proportions <- replicate(100, {
    x <- matrix(rnorm(30 * 20), 30)[subject, ] + rnorm(150 * 20)
    y <- rnorm(30)[subject]
    compute_null_fdp <- function(...) {
      compute_fdp(knockoff_select(x, y, transform = "none", ...), character())
    }
    c(compute_null_fdp(groups = subject), compute_null_fdp())
  })
  expect_level(proportions[1, ])
  expect_gt(mean(proportions[2, ]), 0.4)
})

test_that("an effect within subjects is found", {
  withr::local_seed(4)
  subject <- rep(1:60, each = 2)
  after <- rep(0:1, 60)
  x <- matrix(rnorm(60 * 20), 60)[subject, ] / 2 + rnorm(120 * 20) + outer(after, 1:20 <= 5) * 1.5
  selection <- knockoff_select(x, after, groups = subject, transform = "none")
  expect_true(all(tidy(selection)$selected[1:5]))
})

test_that("fixed-design knockoffs control the false discovery rate in a linear model", {
  withr::local_seed(5)
  scores <- replicate(100, {
    x <- simulate_knockoff_features(100, 30)$x
    selection <- knockoff_select(x, rowSums(x[, 1:12]) + rnorm(100),
      method = "fixed", fdr = 0.2, transform = "none"
    )
    c(compute_fdp(selection, selection$taxa[1:12]), nrow(selected_taxa(selection)))
  })
  expect_level(scores[1, ], 0.2)
  expect_gt(mean(scores[2, ]), 6)
})

test_that("every family finds strong effects, with their directions", {
  withr::local_seed(6)
  x <- matrix(rnorm(600 * 15), 600)
  for (family in setdiff(outcome_families, "cox")) {
    for (method in c("group", "revisited")) {
      selection <- knockoff_select(
        x, simulate_knockoff_outcome(x, family), family, method, transform = "none"
      )
      expect_setequal(order(-selection$w)[1:4], 1:4)
      expected <- if (family == "multinomial") rep(NA_real_, 4) else c(1, -1, 1, 1)
      expect_equal(tidy(selection)$direction[1:4], expected)
    }
  }
})

test_that("effects are split into abundance and presence, in the outcome's units", {
  withr::local_seed(7)
  x <- simulate_thinned(2000, taxon_graph(4), correlation = 0)
  present <- x != 0
  abundance <- (x[, 1] - mean(x[present[, 1], 1])) * present[, 1]
  y <- 30 * scale(abundance) - 20 * scale(present[, 2]) + rnorm(2000)
  table <- tidy(knockoff_select(x, drop(y), transform = "none"))
  expect_equal(c(table$abundance[1:2], table$presence[1:2]), c(30, 0, 0, -20), tolerance = 0.03)
})

test_that("taxa that depend only on a confounder in the covariates are not selected", {
  withr::local_seed(8)
  age <- rnorm(300)
  x <- matrix(rnorm(300 * 20), 300) + outer(age, 1:20 <= 5)
  y <- 2 * age + rnorm(300)
  expect_true(all(tidy(knockoff_select(x, y, transform = "none"))$selected[1:5]))
  expect_lt(max(knockoff_select(x, y, covariates = age, transform = "none")$w[1:5]), 2)
})

test_that("results are reproducible from the seed, and invariant to the units", {
  x <- withr::with_seed(9, simulate_thinned(80, taxon_graph(10)))
  y <- x[, 1] + x[, 5]
  for (method in c("group", "revisited", "fixed")) {
    run_knockoffs <- function(x, y) {
      withr::with_seed(1, knockoff_select(x, y, method = method, transform = "none"))$w
    }
    expect_identical(run_knockoffs(x, y), run_knockoffs(x, y))
    expect_equal(run_knockoffs(x * 1e6, y + 1e3), run_knockoffs(x, y), tolerance = 0.02)
  }
})

test_that("degenerate tables give a result", {
  withr::local_seed(10)
  x <- matrix(rpois(40 * 6, 2), 40)
  split <- rep(0:1, 20)
  for (method in c("group", "revisited")) {
    run_knockoffs <- function(...) knockoff_select(..., method = method, transform = "none")
    expect_length(run_knockoffs(x[, 1, drop = FALSE], rnorm(40))$w, 1)
    expect_length(run_knockoffs(cbind(x, x), rnorm(40))$w, 12)
    expect_gt(run_knockoffs(cbind(split + runif(40) / 2, x), split)$w[1], 0)
    expect_true(run_knockoffs(x, split, covariates = split + runif(40) / 2)$converged)
    expect_true(run_knockoffs(x[1:3, ], c(1, 2, 4))$converged)
    expect_warning(singleton <- run_knockoffs(x, c("a", rep(c("b", "c", "d"), 13))), "one sample")
    expect_true(singleton$converged)
  }
})

test_that("bad arguments are refused by name", {
  x <- gut_example$counts
  y <- gut_example$samples$diagnosis
  error_class <- "zipgm_error_argument"
  expect_error(knockoff_select(x), "knockoff_network", class = error_class)
  expect_error(knockoff_select(x, y, method = "gibbs"), "method", class = error_class)
  expect_error(
    knockoff_select(x, y, method = "revisited", copies = 3), "one copy", class = error_class
  )
  expect_error(knockoff_select(x, y, transform = "clr"), "transform", class = error_class)
  design <- "zipgm_error_design"
  expect_error(knockoff_select(x[1:99, ], y[1:99], method = "fixed"), "samples", class = design)
  expect_error(
    knockoff_select(x, y, method = "fixed", groups = gut_example$samples$subject), "groups",
    class = design
  )
  expect_error(knockoff_select(x, y, groups = rep(1, 200)), "one group")
  duplicated_counts <- cbind(x, twin = x[, 1])
  expect_error(knockoff_select(duplicated_counts, y, method = "fixed"), "twin", class = design)
  withr::local_options(zipgm.max_memory = 1e6)
  expect_error(knockoff_select(x, y), class = "zipgm_error_memory")
})

test_that("with one seed, the order of the taxa changes nothing", {
  for (method in c("group", "revisited", "fixed")) {
    run_knockoffs <- function(x) {
      tidy(withr::with_seed(1, knockoff_select(x, gut_example$samples$diagnosis, method = method)))
    }
    reversed <- run_knockoffs(gut_example$counts[, 60:1])[60:1, ]
    expect_equal(reversed, run_knockoffs(gut_example$counts), tolerance = 1e-6, ignore_attr = TRUE)
  }
})

test_that("classes that differ only in depth select nothing, as counts or as proportions", {
  set.seed(11)
  y <- gl(2, 150)
  has_discovery <- function(proportions, ...) {
    x <- community_counts(300, 20)
    x[] <- rbinom(length(x), x, ifelse(y == 2, 0.2, 1))
    nrow(selected_taxa(knockoff_select(if (proportions) x / rowSums(x) else x, y, ...))) > 0
  }
  expect_level(vapply(rep(c(TRUE, FALSE), 50), has_discovery, TRUE))
  expect_gt(mean(replicate(5, has_discovery(TRUE, depth = "ignore"))), 0.5)
})

test_that("a survival outcome finds its taxa, with coefficients near Cox's", {
  set.seed(12)
  x <- matrix(rnorm(600 * 20), 600)
  site <- rep(0:1, 300)
  x[, 20] <- x[, 20] + 2 * site
  time <- rexp(600, exp(x[, 1:4] %*% c(0.3, 0.3, -0.3, -0.3) + site))
  censored <- rexp(600, exp(x[, 19]))
  y <- survival::Surv(pmin(time, censored), time < censored)
  selection <- tidy(knockoff_select(x, y, cohort = site, transform = "none"))
  expect_true(all(selection$selected[1:4]) && !any(selection$selected[19:20]))
  expect_equal(selection$direction[1:4], c(1, 1, -1, -1))
  cox <- coef(survival::coxph(y ~ x[, 1:4] + site))[1:4]
  expect_equal(selection$abundance[1:4], unname(cox), tolerance = 0.5)
  expect_output(print(knockoff_select(x, y, transform = "none")), "time to an event")
  expect_refused(knockoff_select(x, y, "gaussian", transform = "none"), "outcome", "cox")
  expect_refused(knockoff_select(x, time, "cox", transform = "none"), "outcome", "Surv")
})

test_that("a few shallow samples in a rarefied table do not remove the power", {
  set.seed(12)
  proportions <- matrix(rlnorm(400 * 30), 400, dimnames = list(NULL, paste0("t", 1:30)))
  y <- rbinom(400, 1, plogis(scale(log(proportions[, 1:8])) %*% rep(c(-0.8, 0.8), 4)))
  depth <- replace(rep(2000, 400), which(y == 1)[1:10], 100)
  x <- t(sapply(1:400, function(i) rmultinom(1, depth[i], proportions[i, ])[, 1]))
  expect_gte(sum(selected_taxa(knockoff_select(x, y))$taxon %in% paste0("t", 1:8)), 7)
})
