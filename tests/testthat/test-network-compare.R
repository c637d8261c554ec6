# Normal values in which taxa 1 and 2 have the correlation r[i] in sample i.
simulate_correlated_values <- function(r, p = 8) {
  x <- matrix(rnorm(length(r) * p), ncol = p, dimnames = list(NULL, letters[seq_len(p)]))
  x[, 2] <- r * x[, 1] + sqrt(1 - r^2) * x[, 2]
  x[, 4] <- 0.6 * x[, 3] + 0.8 * x[, 4]
  x
}
compare_values <- function(...) compare_networks(..., transform = "none", threads = 1)
get_rejections <- function(comparison) {
  c(global = comparison$global$p.value <= 0.1, pairs = nrow(edge_table(comparison)) > 0)
}
expect_levels <- function(runs) {
  expect_level(runs["global", ])
  expect_level(runs["pairs", ])
}

test_that("a removed edge is detected, with the correlations and error of Fisher's test", {
  set.seed(1)
  by <- rep(c("well", "ill"), c(600, 300))
  x <- simulate_correlated_values(ifelse(by == "well", 0.5, 0))
  comparison <- compare_values(x, by, 0.01, baseline = "well")
  edges <- edge_table(comparison)
  expect_equal(edge_keys(edges), "a b")
  r <- c(cor(x[1:600, ])[1, 2], cor(x[-(1:600), ])[1, 2])
  expect_equal(c(edges$strength_well, edges$strength_ill), r, tolerance = 0.02)
  expect_equal(edges$difference, diff(r), tolerance = 0.02)
  expect_equal(edges$std_error / sqrt(sum((1 - r^2)^2 / c(600, 300))), 1, tolerance = 0.1)
  expect_equal(list(edges$sign, edges$level, edges$kind), list(-1, "ill", "co-abundance"))
  expect_lt(comparison$global$p.value, 1e-4)
  reversed <- edge_table(compare_values(x[900:1, 8:1], rev(by), 0.01))
  expect_equal(reversed$difference, -edges$difference)
  expect_equal(log(reversed$p_value), log(edges$p_value), tolerance = 1e-3)
})

test_that("a reversed edge is found among three groups, and intervals cover", {
  set.seed(2)
  by <- gl(3, 100, labels = c("u", "v", "w"))
  runs <- replicate(100, {
    edges <- edge_table(compare_values(simulate_correlated_values(c(0.3, 0.3, -0.6)[by], 5), by))
    edge <- edges[edge_keys(edges) == "a b" & edges$level == "w", ]
    c(
      nrow(edge), any(edge$conf_low < -0.9 & edge$conf_high > -0.9), mean(edge_keys(edges) != "a b")
    )
  })
  expect_equal(mean(runs[1, ]), 1)
  expect_level(1 - runs[2, ], 0.05)
  expect_level(runs[3, ])
})

test_that("groups of other sizes, depths and abundances have a controlled error rate", {
  set.seed(3)
  by <- rep(1:2, c(300, 100))
  rate <- outer(ifelse(by == 1, 0.25, 1), rep(1, 12))
  rate[by == 1, c(5, 8)] <- 0.03
  draw_counts <- function() {
    x <- community_counts(400, 12, correlation = 0.9)
    x[, 1] <- x[, 1] + 20
    replace(x, TRUE, rbinom(length(x), x, rate))
  }
  expect_levels(replicate(100, get_rejections(compare_networks(draw_counts(), by, threads = 1))))
  unmatched <- replicate(
    20, get_rejections(compare_networks(draw_counts(), by, depth = "ignore", threads = 1))
  )
  expect_gt(mean(unmatched["global", ]), 0.25)
})

test_that("thinning undoes a known fold change, and removes few reads under the null", {
  set.seed(4)
  x <- community_counts(2000, 10, correlation = 0)
  by <- gl(2, 1000)
  compute_retention <- function(x) {
    unname(
      rowsum(as.matrix(thin_to_matched_abundance(read_design(x, by))$counts), by) / rowsum(x, by)
    )
  }
  expect_gt(min(compute_retention(x)), 0.8)
  x[by == 2, ] <- rbinom(1e4, x[by == 2, ], rep(c(0.5, 0.1, 1), c(8, 1, 1) * 1000))
  ratio <- compute_retention(x)[1, ] / compute_retention(x)[2, ]
  expect_equal(ratio[c(2, 9, 10)] / c(0.5, 0.1, 1), rep(1, 3), tolerance = 0.2)
})

test_that("subjects and covariates induce no differences, and a change within subjects is found", {
  set.seed(5)
  subject <- rep(1:40, each = 30)
  draw_subject_values <- function() simulate_correlated_values(runif(40, -0.9, 0.9)[subject], 4)
  arm <- subject %% 2
  expect_levels(
    replicate(100, get_rejections(compare_values(draw_subject_values(), arm, groups = subject)))
  )
  expect_gt(mean(replicate(20, get_rejections(compare_values(draw_subject_values(), arm)))), 0.25)
  site <- rep(0:1, 200)
  test_confounded <- function(...) {
    get_rejections(
      compare_values(simulate_correlated_values(0.8 * site, 4), runif(400) < 0.2 + 0.6 * site, ...)
    )
  }
  expect_levels(replicate(100, test_confounded(cohort = site)))
  expect_gt(mean(replicate(10, test_confounded())), 0.8)
  visit <- rep(0:1, 600)
  x <- simulate_correlated_values(runif(40, -0.7, 0.2)[subject] + 0.7 * visit, 4)
  expect_equal(edge_keys(edge_table(compare_values(x, visit, 0.01, groups = subject))), "a b")
})

test_that("a comparison is plain data, needs no seed, and prints, summarises and plots", {
  set.seed(7)
  state <- .Random.seed
  fit <- example_fit("diet")
  comparison <- compare_networks(fit, threads = 2)
  expect_identical(.Random.seed, state)
  expect_plain_data(comparison)
  from_table <- compare_networks(gut_example$counts, "diet",
    samples = gut_example$samples, taxonomy = gut_example$taxonomy, threads = 1
  )
  expect_identical(comparison$pairs, from_table$pairs)
  expect_output(print(comparison, fdr = 1e-9), "No single pair.*not significant")
  expect_equal(summary(comparison)$samples, as.vector(table(gut_example$samples$diet)))
  by <- gl(2, 200)
  significant <- compare_values(simulate_correlated_values(c(0.6, -0.6)[by]), by, 0.01)
  expect_output(print(significant), "differ \\(p < 0.0001\\).*1 pair.*2 against 1")
  expect_equal(sum(summary(significant)$strongest), 1)
  expect_equal(igraph::ecount(as_igraph(significant)), nrow(tidy(significant)))
  empty <- compare_values(matrix(rnorm(40), 20), gl(2, 10), 1e-6)
  for (result in list(comparison, significant, empty)) {
    expect_output(print(result))
    expect_equal(nrow(summary(result)), length(result$sizes))
    expect_draws(plot(result))
    expect_draws(plot(result, what = "differences"))
    expect_draws(plot(edge_table(result)))
  }
})

test_that("a comparison in which no pair passes the screening has an empty table", {
  x <- cbind(a = rep(c(-1, 1), 8), b = rep(c(-1, -1, 1, 1), 4))
  comparison <- expect_silent(compare_values(x, gl(2, 8)))
  expect_equal(nrow(edge_table(comparison, fdr = 1)), 0)
  expect_equal(comparison$global$p.value, 1)
  expect_output(print(comparison), "No single pair")
  expect_draws(plot(comparison, what = "differences"))
})

test_that("groups that cannot be compared are refused", {
  x <- gut_example$counts
  by <- gut_example$samples$diagnosis
  expect_refused(compare_networks(x), pattern = "`by` is required")
  expect_refused(compare_networks(x, seq_len(200)), "outcome", "cut")
  expect_refused(compare_networks(x, rep(1:2, c(197, 3))), "too_few_samples", "Too small")
  expect_refused(compare_networks(x, by, baseline = "none"), pattern = "baseline")
  expect_refused(compare_networks(x, by, cohort = by), "covariates", "cohort")
  expect_refused(compare_networks(example_fit(), by), pattern = "by")
  expect_refused(compare_networks(x[, 1:2] + stats::runif(2 * nrow(x)), by), "no_taxa", "Too few")
  expect_refused(compare_networks(x, by, alpha = 1), pattern = "alpha")
})
