# Taxon 2 is 8 times higher in class "b" at day 0, and the same in both classes at day 100.
simulate_series <- function(subject_count = 30) {
  samples <- expand.grid(day = seq(0, 100, by = 20), subject = seq_len(subject_count))
  samples$class <- factor(letters[1 + samples$subject %% 2])
  samples$age <- stats::runif(subject_count, 20, 60)[samples$subject]
  fold <- matrix(1, nrow(samples), 20)
  fold[, 2] <- 8^((samples$class == "b") * (1 - samples$day / 100))
  counts <- community_counts(nrow(samples), 20, fold, subject = samples$subject)
  microbiome_data(counts, samples, taxa_are_rows = FALSE)
}

run_series_tests <- function(series, y, ...) {
  taxon_tests(series, y, groups = "subject", threads = 1, ...)
}

test_that("the bands cover the simulated curve, and the printout says where classes differ", {
  set.seed(1)
  tests <- run_series_tests(simulate_series(60), ~ class * splines::ns(day, 2))
  curves <- estimate_trajectories(tests, "t2", at = c(100, 0, 50))
  changes <- curves[curves$level == "b", ]
  expect_equal(changes$at, c(0, 50, 100))
  expect_true(all(changes$conf_low < c(3, 1.5, 0) & c(3, 1.5, 0) < changes$conf_high))
  expect_lt(max(changes$std_error), 0.5)
  ratio <- changes$abundance / curves$abundance[curves$level == "a"]
  expect_equal(log2(ratio), changes$log2_fold_change, tolerance = 0.05)
  expect_match(printed(curves), "t2, b against a: higher from 0 to [5-9]")
  expect_plain_data(curves)
})

test_that("the slope of the fold change is the table's interaction", {
  set.seed(2)
  tests <- run_series_tests(simulate_series(), ~ class * day, covariates = ~age, baseline = "b")
  curves <- estimate_trajectories(tests, at = c(0, 100))
  expect_equal(curves$taxon[1], "t2")
  changes <- curves[curves$taxon == "t2" & curves$level == "a", ]
  expected <- tests$estimate[tests$taxon == "t2" & tests$term == "class:day"]
  expect_equal(diff(changes$estimate) / 100, expected, tolerance = 0.03)
})

test_that("for plain values, the curves are those of least squares", {
  set.seed(3)
  samples <- data.frame(
    day = stats::runif(90, 1, 50), class = gl(3, 30), age = stats::rnorm(90), sex = gl(2, 1, 90)
  )
  values <- matrix(stats::rnorm(90 * 4), 90, dimnames = list(NULL, letters[1:4]))
  tests <- taxon_tests(
    values, ~ class * log(day) + sex, samples = samples, transform = "none", threads = 1
  )
  curves <- estimate_trajectories(tests, "a", at = 10)
  fit <- stats::lm(values[, "a"] ~ class * log(day) + sex, samples)
  predicted <- stats::predict(fit, expand.grid(sex = gl(2, 1), class = gl(3, 1), day = 10))
  expected <- unname(colMeans(matrix(predicted, 2)))
  expect_equal(curves$abundance, expected, tolerance = 1e-6)
  expect_equal(curves$estimate, c(NA, expected[-1] - expected[1]), tolerance = 1e-6)
  contrast <- c(0, 1, 0, 0, 0, log(10), 0)
  std_error <- sqrt(drop(contrast %*% stats::vcov(fit) %*% contrast))
  expect_equal(curves$std_error[2], std_error, tolerance = 0.3)
  expect_true(all(is.na(curves$log2_fold_change)))
  expect_draws(plot(curves))
})

test_that("with a load, the abundance is the absolute geometric mean", {
  set.seed(4)
  day <- stats::runif(300)
  abundance <- exp(matrix(stats::rnorm(300 * 8, 0, 0.5), 300) + outer(2 * day, 1:8 == 1))
  counts <- matrix(stats::rpois(300 * 8, 2000 * prop.table(abundance, 1)), 300)
  tests <- taxon_tests(counts, day, load = rowSums(abundance), threads = 1, taxa_are_rows = FALSE)
  curves <- estimate_trajectories(tests, "taxon_1", at = c(0.2, 0.8))
  expect_equal(curves$abundance, exp(2 * c(0.2, 0.8)), tolerance = 0.08)
  expect_match(printed(curves), "Fitted abundance")
  expect_refused(plot(curves, "fold_change"), pattern = "classes")
})

test_that("subjects widen the band of a difference between them", {
  set.seed(5)
  series <- simulate_series()
  get_std_error <- function(tests) estimate_trajectories(tests, "t3", 50)$std_error[2]
  expect_gt(
    get_std_error(run_series_tests(series, ~ class * day)),
    1.4 * get_std_error(taxon_tests(series, ~ class * day, threads = 1))
  )
})

test_that("the plots show the data, on an axis that names the column", {
  set.seed(6)
  series <- simulate_series(12)
  series$samples$date <- as.Date("2020-01-01") + series$samples$day
  tests <- run_series_tests(series, ~ class * splines::ns(date, 2) + age)
  curves <- estimate_trajectories(tests, c("t2", "t9"), at = as.Date("2020-02-01"))
  drawn <- plot(curves)
  expect_equal(drawn$labels$x, "date")
  is_points <- vapply(drawn$layers, function(layer) inherits(layer$geom, "GeomPoint"), TRUE)
  expect_equal(nrow(drawn$layers[is_points][[1]]$data), 2 * nrow(series))
  expect_draws(drawn)
  expect_draws(plot(curves[curves$taxon == "t2", ], "fold_change"))
  expect_equal(attr(estimate_trajectories(tests, "t2", list(age = 40)), "variable"), "age")
  expect_refused(estimate_trajectories(tests, "t2", 30), "labels")
})

test_that("trajectories need a numeric term, known taxa and observed times", {
  set.seed(7)
  series <- simulate_series(8)
  expect_refused(estimate_trajectories(series))
  expect_refused(estimate_trajectories(run_series_tests(series, "class")), pattern = "spline")
  expect_refused(estimate_trajectories(run_series_tests(series, ~ rank(day))), "covariates")
  tests <- run_series_tests(series, ~day, min_prevalence = 0.9)
  expect_refused(estimate_trajectories(tests, at = 101), pattern = "from 0 to 100")
  expect_refused(estimate_trajectories(tests, at = c(1, NA)))
  expect_refused(estimate_trajectories(tests, "t99"))
  expect_refused(estimate_trajectories(tests, "t20"), pattern = "not tested")
  attr(tests, "design")$covariates <- NULL
  expect_refused(estimate_trajectories(tests), "format")
})

test_that("a clade has a trajectory, and a taxon that one cohort lacks uses the other", {
  set.seed(8)
  series <- simulate_series()
  taxonomy <- data.frame(
    Family = paste0("f", (1:20 + 1) %/% 2), Genus = colnames(series), row.names = colnames(series)
  )
  tests <- run_series_tests(series, ~ class * day, taxonomy = taxonomy, rank = "all")
  clade <- tests$taxon[tests$rank == "Family"][1]
  curves <- estimate_trajectories(tests, clade, at = c(0, 100))
  expected <- tests$estimate[tests$taxon == clade & tests$term == "class:day"]
  expect_equal(diff(curves$estimate[3:4]) / 100, expected, tolerance = 0.1)
  south <- microbiome_data(as.matrix(series)[121:180, -2], series$samples[121:180, ])
  joined <- microbiome_data(list(north = series[1:120, ], south = south))
  tests <- taxon_tests(joined, ~ class * day, groups = joined$samples$subject, threads = 1)
  curves <- estimate_trajectories(tests, "t2", at = 0)
  expect_true(curves$conf_low[2] < 3 && curves$conf_high[2] > 3)
  expect_equal(nrow(attr(curves, "points")), 120)
})
