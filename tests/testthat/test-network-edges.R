test_that("the example's edges are found, the same on any number of threads", {
  network <- zipgm_network(gut_example$counts, threads = 1)
  edges <- edge_table(network)
  is_true_edge <- edge_keys(edges) %in% edge_keys(gut_example$truth$edges)
  expect_gt(sum(is_true_edge), 10)
  expect_gt(mean(is_true_edge), 0.75)
  expect_true(all(edges$q_value <= 0.1) && !is.unsorted(-edges$strength))
  expect_identical(zipgm_network(gut_example$counts, threads = 2), network)
  strict <- edge_table(zipgm_network(gut_example$counts, fdr = 0.001))
  expect_equal(edge_keys(strict), edge_keys(edges)[edges$q_value <= 0.001])
})

test_that("each kind and sign of edge is named", {
  set.seed(1)
  n <- 1000
  abundance <- matrix(rnorm(8 * n), n, dimnames = list(NULL, letters[1:8]))
  present <- matrix(rbinom(8 * n, 1, 0.7), n)
  abundance[, 2] <- abundance[, 2] - 0.6 * abundance[, 1] * present[, 1]
  present[, 4] <- rbinom(n, 1, 0.3 + 0.4 * present[, 3])
  abundance[, 6] <- abundance[, 6] + present[, 5]
  edges <- edge_table(zipgm_network((abundance + 5) * present, fdr = 0.001, transform = "none"))
  edges <- edges[order(edges$from), ]
  expect_equal(edge_keys(edges), c("a b", "c d", "e f"))
  expect_equal(edges$kind, c("co-abundance", "co-presence", "mixed"))
  expect_equal(edges$sign, c(-1, 1, 1))
  expect_equal(edges$strength[2], cor(present[, 3], present[, 4]), tolerance = 0.05)
  expect_gt(edges$presence_abundance[3], 0.3)
})

test_that("a grid is recovered, and its false discovery rate is controlled", {
  set.seed(2)
  graph <- taxon_graph(25, "grid")
  scores <- replicate(100, {
    x <- simulate_ordinal(250, graph, sweeps = 20, threads = 1)
    edges <- edge_table(zipgm_network(x, transform = "none", threads = 1))
    is_true_edge <- graph[cbind(edges$from, edges$to)] != 0
    c(false = mean(!is_true_edge), found = sum(is_true_edge) / 40)
  })
  expect_level(scores["false", ])
  expect_gt(mean(scores["found", ]), 0.9)
})

test_that("the unit-sum constraint induces edges under the log transform, but not by default", {
  set.seed(3)
  count_edges <- function(...) {
    x <- community_counts(150, 15, correlation = 0)
    nrow(edge_table(zipgm_network(x, ..., threads = 1)))
  }
  expect_level(replicate(100, count_edges() > 0))
  expect_gt(count_edges(transform = "log"), 0)
})

test_that("covariates, a fit's outcome and subjects induce no edges", {
  set.seed(4)
  count_edges <- function(...) nrow(edge_table(zipgm_network(..., fdr = 0.02, threads = 1)))
  site <- rep(0:1, 150)
  x <- matrix(rnorm(1800) + 2 * site, 300)
  expect_gt(count_edges(x, transform = "none"), 5)
  expect_equal(count_edges(x, transform = "none", covariates = site), 0)
  expect_equal(count_edges(empty_model(x, site, transform = "none")), 0)
  subject <- rep(1:30, 10)
  x <- matrix(rnorm(3000), 300) + 2 * matrix(rnorm(300), 30)[subject, ]
  expect_gt(count_edges(x, transform = "none"), 5)
  expect_equal(count_edges(x, transform = "none", groups = subject), 0)
})

test_that("a network prints, summarises and plots, with or without edges", {
  fit <- example_fit()
  network <- zipgm_network(fit)
  expect_output(print(network), "Adjusted for diagnosis too")
  expect_equal(sum(summary(network)$edges), 2 * nrow(tidy(network)))
  expect_equal(network$selected, selected_taxa(fit)$taxon)
  expect_draws(plot(network))
  single <- zipgm_network(cbind(a = 1:20), transform = "none")
  expect_output(print(single), "no edge")
  expect_named(edge_table(single), names(edge_table(network)))
  expect_draws(plot(single))
})

test_that("bad arguments are refused", {
  expect_refused(zipgm_network(gut_example$counts, fdr = 0), pattern = "fdr")
  expect_refused(zipgm_network(gut_example$counts, transform = "alr"), pattern = "transform")
  expect_refused(zipgm_network(gut_example$counts, alpha = 1), pattern = "alpha")
  expect_refused(zipgm_network(example_fit(), covariates = ~age), pattern = "covariates")
})

test_that("another rate needs no refit, and every scored pair has an estimate and its error", {
  network <- zipgm_network(gut_example$counts, threads = 1)
  for (fdr in c(0.001, 0.4)) {
    refit <- zipgm_network(gut_example$counts, fdr, threads = 1)
    expect_identical(edge_table(network, fdr = fdr), edge_table(refit))
    expect_identical(plot(network, fdr = fdr)$data, plot(refit)$data)
  }
  pairs <- edge_table(network, fdr = 1)
  expect_gt(nrow(pairs), 5 * nrow(edge_table(network)))
  expect_equal(pairs$estimate, pairs$sign * pairs$strength)
  expect_equal(median(pairs$std_error, na.rm = TRUE), 1 / sqrt(200), tolerance = 0.2)
  expect_refused(edge_table(network, fdr = 2), pattern = "fdr")
})

test_that("a network of the first release gives stricter rates, and asks for a refit otherwise", {
  saved <- readRDS(test_path("fixtures", "results-format-1.rds"))$zipgm_network$result
  expect_equal(nrow(edge_table(saved, fdr = 0.01)), 1)
  expect_output(print(saved, fdr = 1e-9), "not significant")
  expect_equal(max(node_table(saved)$degree), 1)
  expect_refused(edge_table(saved, fdr = 0.2), "format", "again")
  expect_refused(node_table(saved, subsamples = 2), "format", "again")
})

test_that("an empty network states the strength that is detected with a power of about one half", {
  set.seed(5)
  fit_drawn_network <- function(r) {
    x <- matrix(rnorm(40 * 20), 40)
    x[, 2] <- r * x[, 1] + sqrt(1 - r^2) * x[, 2]
    zipgm_network(x, transform = "none", threads = 1)
  }
  text <- paste(capture.output(print(fit_drawn_network(0))), collapse = " ")
  expect_match(text, "With 40 samples.*smallest q-values")
  detectable <- as.numeric(sub(".*about +(0[.][0-9]+).*", "\\1", text))
  expect_equal(
    mean(replicate(60, nrow(edge_table(fit_drawn_network(detectable))) > 0)), 0.5, tolerance = 0.4
  )
})

test_that("cohorts, and the depth of proportions, induce no edges", {
  set.seed(6)
  count_edges <- function(...) nrow(edge_table(zipgm_network(..., fdr = 0.02, threads = 1)))
  cohort <- rep(c("a", "b"), 150)
  x <- matrix(rnorm(1800) + 2 * (cohort == "b"), 300)
  expect_equal(count_edges(x, transform = "none", cohort = cohort), 0)
  abundance <- matrix(rlnorm(6000), 300) * exp(rnorm(300, sd = 1.5))
  abundance[, 1:5] <- 50 * abundance[, 1:5]
  for (observed in list(floor(abundance), abundance * (abundance > 1))) {
    proportions <- (observed / rowSums(observed))[rowSums(observed) > 0, ]
    expect_gt(count_edges(proportions, transform = "log", depth = "ignore"), 20)
    expect_lte(count_edges(proportions), 1)
  }
})

test_that("real modules are stable over subsamples, and those of a chain are less so", {
  set.seed(7)
  compute_stability <- function(x) {
    network <- zipgm_network(x, fdr = 0.01, transform = "none", threads = 1)
    node_table(network, subsamples = 10, threads = 1)$module_stability
  }
  clustered <- matrix(rnorm(900), 300)[, rep(1:3, 4)] + matrix(rnorm(3600, sd = 0.7), 300)
  expect_gt(min(compute_stability(clustered)), 0.95)
  chain <- simulate_thinned(100, taxon_graph(30), correlation = 0.4, midpoint = -100)
  expect_lt(mean(compute_stability(chain), na.rm = TRUE), 0.9)
})
