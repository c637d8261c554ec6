test_that("a numeric prediction is the weighted mean of the nodes, for many samples or one", {
  set.seed(1)
  f <- sort(stats::rexp(50))
  scores <- matrix(stats::rnorm(2000, sd = 4))
  predictor <- list(
    coef = array(0:1 + 0, c(2, 1, 1)), outcome = 5 + f^2, basis = f, log_weight = -f^2,
    user_whitening = estimate_whitening(scores[, 0])
  )
  weights <- exp(scores %*% f - rep(f^2, each = 2000))
  expected <- c(weights %*% predictor$outcome) / rowSums(weights)
  for (rows in list(1:2000, 7)) {
    actual <- evaluate_predictor(predictor, matrix(0, length(rows), 0), cbind(scores[rows]))
    expect_equal(c(actual), expected[rows], tolerance = 1e-13)
  }
})

test_that("nodes are the distinct outcomes, or the means of neighbours", {
  set.seed(1)
  y <- sample(1e9 + c(0.1, 0.7, 3), 30, TRUE)
  expect_identical(
    build_outcome_nodes(y), list(outcome = sort(unique(y)), count = as.double(table(y)))
  )
  y <- stats::rexp(1000)
  nodes <- build_outcome_nodes(y)
  expect_lte(length(nodes$count), 129)
  means <- tapply(sort(y), rep(seq_along(nodes$count), nodes$count), mean)
  expect_equal(nodes$outcome, as.vector(means))
})

test_that("normal scores are those of rank()", {
  y <- c(3, 1, 3, 2, 3, 1, 9)
  expect_equal(c(compute_normal_scores(y)), stats::qnorm((rank(y) - 0.5) / 7))
})
