thin_samples <- function(x, rate) replace(x, TRUE, stats::rbinom(length(x), x, pmin(rate, 1)))

test_that("the mean probability is stable under another depth, for counts and proportions", {
  set.seed(1)
  proportions <- prop.table(community_counts(700, 40) + stats::rexp(28000, 5), 1)
  deep <- proportions
  deep[] <- stats::rpois(28000, proportions * exp(stats::rnorm(700, 9, 0.4)))
  signal <- rowSums(log(deep[, 10:25] / rowSums(deep) + 1e-3)) + stats::rnorm(700, sd = 3)
  y <- factor(signal > stats::quantile(signal, 0.65))
  train <- 1:250
  for (rate in list(min(rowSums(deep)) / rowSums(deep) / 5, 0.2)) {
    x <- thin_samples(deep, rate)
    for (as_table in list(identity, function(x) x / pmax(rowSums(x), 1))) {
      fits <- list(
        cv_zipgm(as_table(x[train, ]), y[train]),
        zipgm(as_table(x[train, ]), y[train], lambda_taxa = 0.15, lambda_edges = 1)
      )
      for (fit in fits) {
        runs <- list(x, thin_samples(x, 0.2), thin_samples(x, 0.5), thin_samples(deep, 5 * rate))
        means <- vapply(runs, function(new) mean(predict(fit, as_table(new[-train, ]))), 1)
        expect_lt(max(abs(means - means[1])), 0.03)
      }
    }
  }
})

test_that("classes that differ only in depth cannot be told apart", {
  scores <- vapply(1:12, function(seed) {
    set.seed(seed)
    y <- gl(2, 50)
    x <- thin_samples(community_counts(100, 30) * 3, c(1, 0.1)[y])
    x <- if (seed %% 2 == 0) x else x / rowSums(x)
    compute_score <- function(...) cv_zipgm(x, y, ..., threads = 1)$tuning$honest[[1]]
    c(compute_score(), compute_score(depth = "ignore"), compute_score(method = "graphical"))
  }, numeric(3))
  expect_lt(max(abs(rowMeans(scores[-2, ]) - 0.5)), 0.05)
  expect_gt(mean(scores[2, ]), 0.7)
})

test_that("a fit keeps the user's table, and a sample's prediction is its own", {
  set.seed(1)
  y <- gl(2, 50)
  x <- thin_samples(community_counts(100, 20) * 3, c(0.9, 0.3)[y])
  fit <- cv_zipgm(x, y)
  expect_equal(as.matrix(fit$design$counts), x, ignore_attr = TRUE)
  mixed <- rbind(round(x[1, ] / sum(x[1, ]), 3), x[2, ], x[3, ] / sum(x[3, ]))
  expect_equal(unname(predict(fit, mixed)[2:3]), unname(predict(fit)[2:3]))
})

test_that("a depth that is given is used, or else refused", {
  set.seed(1)
  x <- community_counts(100, 20)
  y <- factor(x[, 1] > stats::median(x[, 1]))
  totals <- rowSums(x)
  even <- thin_samples(x, 0)
  even[] <- t(apply(x, 1, function(reads) stats::rmultinom(1, 200, reads)))
  fit_to <- function(x, ...) zipgm(x, y, lambda_taxa = 0.05, lambda_edges = 9, ...)
  fits <- list(
    fit_to(x), fit_to(even), fit_to(x / totals), fit_to(x, depth = 2 * totals),
    fit_to(x, depth = rep(1000, 100))
  )
  for (fit in fits) {
    at <- function(depth) predict(fit, x / totals, depth = depth)
    expect_gt(max(abs(at(totals / 10) - at(totals * 10))), 0.01)
  }
  expect_equal(predict(fits[[1]], x / totals, depth = totals), predict(fits[[1]]))
  expect_refused(predict(fits[[4]], x), "depth")
  expect_refused(predict(fit_to(x, depth = "ignore"), x, depth = totals), pattern = "depth")
  expect_refused(predict(fit_to(sqrt(x) / rowSums(sqrt(x))), x, depth = totals), "depth")
})

test_that("new samples are read one at a time, as the training table's measurement type says", {
  set.seed(1)
  counts <- simulate_community(90, 60)
  y <- factor(counts[, 3] > stats::median(counts[, 3]))
  fit_to <- function(x) zipgm(x[1:70, ], y[1:70], lambda_taxa = 0.2, lambda_edges = 9, threads = 1)
  expected <- predict(fit_to(counts), counts[71:90, ])
  for (name in names(encodings)) {
    x <- encodings[[name]](counts)
    fit <- fit_to(x)
    predicted <- predict(fit, x[71:90, ])
    expect_equal(c(predict(fit, x[71, ]), predict(fit, x[90:72, ])[19:1]), predicted,
      ignore_attr = TRUE, label = name
    )
    expect_equal(predict(fit, x[1:70, ]), predict(fit), label = name)
    expect_gt(stats::cor(predicted, expected), 0.8, label = name)
  }
  expect_refused(predict(fit, counts[71:90, ] + 1), "pseudocount")
})

test_that("a fold's measurement type is that of its training samples alone", {
  set.seed(1)
  counts <- simulate_community(80, 60)
  y <- gl(2, 1, 80)
  is_held_out <- seq_len(80) > 60
  for (encode in encodings[c("per_length", "noisy")]) {
    x <- encode(counts)
    training <- split_design(read_design(x, y), is_held_out)$training
    expect_equal(training$measurement, read_design(x[1:60, ], y[1:60])$measurement)
  }
})

test_that("blanks are not matched, and do not change the other classes' predictions", {
  set.seed(1)
  x <- gut_example$counts
  y <- factor(gut_example$samples$diagnosis)
  blanks <- `rownames<-`(thin_samples(x[1:3, ], 30 / rowSums(x[1:3, ])), 1:3)
  y_blanks <- factor(c(as.character(y), rep("blank", 3)), c(levels(y), "blank"))
  with_blanks <- predict(cv_zipgm(rbind(x, blanks), y_blanks, threads = 1), x)
  expected <- stats::qlogis(predict(cv_zipgm(x, y, threads = 1)))
  expect_gt(stats::cor(log(with_blanks[, 2] / with_blanks[, 1]), expected), 0.97)
  expect_equal(find_unmatched_classes(log(c(8000, 2000, 8000)), gl(3, 1)), rep(FALSE, 3))
  expect_equal(find_unmatched_classes(log(c(8000, 30, 8000)), gl(3, 1)), c(FALSE, TRUE, FALSE))
  expect_equal(find_unmatched_classes(log(c(8000, 30)), gl(2, 1)), c(FALSE, FALSE))
})
