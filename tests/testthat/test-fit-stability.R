test_that("the example's taxa and edges are stable, within the bound asked for", {
  set.seed(1)
  stability <- selection_stability(example_fit(), threads = 1)
  expect_setequal(selected_taxa(stability)$taxon, gut_example$truth$taxa)
  expect_gt(nrow(edge_table(stability)), 5)
  expect_lte(sum(!edge_keys(edge_table(stability)) %in% edge_keys(gut_example$truth$edges)), 1)
  expect_true(all(summary(stability)$bound <= 1))
  expect_equal(summary(stability)$mean_selected[1], sum(tidy(stability)$frequency))
  expect_output(print(stability), "taxa are stable")
  expect_draws(plot(stability))
  expect_draws(plot(stability, what = "edges"))
})

test_that("without a budget, frequencies are those of fits to the halves", {
  set.seed(2)
  x <- community_counts(80, 8)
  y <- log1p(x[, 3]) + rnorm(80)
  fit_to <- function(rows) {
    zipgm(x[rows, ], y[rows], depth = "ignore", lambda_taxa = 0.2, lambda_edges = 0.5)
  }
  fit <- fit_to(1:80)
  set.seed(1)
  half <- map_outer(1, function(index) draw_random_halves(fit$design), "Splitting")[[1]]
  set.seed(1)
  stability <- selection_stability(fit, subsamples = 2, false_selections = NULL)
  halves <- lapply(split(1:80, half), fit_to)
  taxa <- unlist(lapply(halves, function(fit) selected_taxa(fit)$taxon))
  edges <- unlist(lapply(halves, function(fit) edge_keys(edge_table(fit))))
  expect_equal(stability$taxa$frequency, tabulate(match(taxa, stability$taxa$taxon), 8) / 2)
  expect_equal(stability$edges$frequency, tabulate(match(edges, edge_keys(stability$edges))) / 2)
})

test_that("halves keep subjects whole and classes balanced", {
  set.seed(3)
  subject <- rep(1:12, 1:12)
  study <- read_design(community_counts(78, 4), subject > 4, groups = subject)
  halves <- replicate(20, draw_random_halves(study))
  expect_equal(halves, halves[match(subject, subject), ])
  expect_true(all(colSums(halves[!duplicated(subject) & subject <= 4, ] == 1) == 2))
  expect_gt(ncol(unique(halves, MARGIN = 2)), 15)
})

test_that("the bound has its published forms, and the budget is the most that meets it", {
  expect_equal(compute_selection_bound(c(0.5, 0.7, 0.9), 10, 100, 50), c(NA, 1 / 0.78, 0.44 / 1.02))
  expect_equal(compute_selection_bound(0.9, 60, 100, 50), 36 / 0.8)
  budget <- compute_max_selections(1, 500, 0.9, 50)
  expect_equal(compute_selection_bound(0.9, budget + 0:1, 500, 50) <= 1, c(TRUE, FALSE))
})

test_that("a fit with no outcome, or with nothing selected, gives a valid result", {
  set.seed(4)
  x <- community_counts(60, 6)
  network <- selection_stability(zipgm(x, lambda_edges = 0.3), subsamples = 4)
  expect_gt(nrow(network$edges), 0)
  expect_draws(plot(network))
  nothing <- selection_stability(empty_model(x, rnorm(60)), subsamples = 4)
  expect_equal(summary(nothing)$stable, c(0, 0))
  expect_draws(plot(nothing))
})

test_that("bad arguments are refused", {
  fit <- example_fit()
  expect_refused(selection_stability(1))
  expect_refused(selection_stability(fit, subsamples = 5), pattern = "even")
  expect_refused(selection_stability(fit, threshold = 0.5), pattern = "over 0.5")
  expect_refused(selection_stability(example_fit(groups = "site")), "too_few_samples")
})

test_that("depth that goes with the outcome makes no taxon stable, and edges have their signs", {
  set.seed(1)
  y <- gl(2, 80)
  x <- community_counts(160, 40)
  x[] <- stats::rbinom(length(x), x, c(1, 0.1)[y])
  stable <- function(...) {
    fit <- zipgm(x / rowSums(x), y, lambda_taxa = 0.1, lambda_edges = 0.7, ...)
    nrow(selected_taxa(selection_stability(fit, subsamples = 20, false_selections = 2)))
  }
  expect_lte(stable(), 1)
  expect_gt(stable(depth = "ignore"), 2)
  fit <- example_fit()
  edges <- edge_table(selection_stability(fit, subsamples = 10))
  own <- edge_table(fit)[match(edge_keys(edges), edge_keys(edge_table(fit))), ]
  expect_gt(mean(edges$sign == own$sign & edges$kind == own$kind), 0.8)
  expect_true(all(edges$strength > 0))
})
