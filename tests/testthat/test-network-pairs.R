# The scores of taxon 1 against taxon 2, with the given neighbours.
score_first_pair <- function(x, neighbours = integer(), ...) {
  design <- read_design(x, scale = "values", ...)
  settings <- read_feature_settings(transform = "none", min_prevalence = 0)
  table <- build_network_table(design, estimate_taxon_features(design, settings))
  neighbour_lists <- replace(rep(-1L, 20 * ncol(x)), seq_along(neighbours), neighbours - 1L)
  params <- list(
    neighbours = neighbour_lists, first_partner = c(0L, rep(1L, ncol(x))), partners = 1L
  )
  params <- c(table, build_node_covariates(design), params, save_fits = FALSE)
  run_batch(C_score_partners, params)$scores[1:5]
}

test_that("presence scores are those of a logistic regression on the neighbours", {
  set.seed(1)
  latent <- rnorm(2000)
  x <- replicate(3, rbinom(2000, 1, plogis(0.3 * latent)) * rnorm(2000, 3))
  present <- x != 0
  null <- glm(present[, 1] ~ x[, 3] + present[, 3], binomial)
  rao <- anova(null, update(null, . ~ . + present[, 2]), test = "Rao")$Rao[2]
  expect_equal(abs(score_first_pair(x, 3L)[4]), sqrt(rao), tolerance = 0.02)
  expect_equal(score_first_pair(x, c(2L, 3L)), score_first_pair(x, 3L), tolerance = 1e-3)
})

test_that("abundance scores take the larger of two variances, and the subjects' if larger still", {
  set.seed(2)
  subject <- rep(1:30, 10)
  x <- matrix(rnorm(900), 300) + 2 * matrix(rnorm(90), 30)[subject, ]
  residuals <- resid(lm(x[, 1:2] ~ x[, 3]))
  products <- residuals[, 1] * residuals[, 2]
  r <- cor(residuals)[1, 2]
  variance <- max(prod(colSums(residuals^2)), 300 * sum(products^2) / (1 + 2 * r^2)) / 296
  expect_equal(score_first_pair(x, 3L)[1], sum(products) / sqrt(variance), tolerance = 0.01)
  expect_equal(
    score_first_pair(x, 3L, groups = subject)[1],
    sum(products) / sqrt(sum(rowsum(products, subject)^2)),
    tolerance = 0.01
  )
})

test_that("rare taxa that co-occur get a tail probability near the exact one", {
  for (overlap in 2:5) {
    x <- cbind(1:1000 %in% 1:10, 1:1000 %in% (1:10 + 10 - overlap)) + 0
    exact <- phyper(overlap - 1, 10, 990, 10, lower.tail = FALSE)
    expect_lt(abs(score_first_pair(x)[4] + qnorm(exact)), 0.5)
    expect_gt(sqrt(1000) * cor(x)[1, 2] + qnorm(exact), 3)
  }
})

test_that("a strong correlation of few normal values gets no more than the z of its t test", {
  set.seed(3)
  ratios <- replicate(50, {
    x <- matrix(rnorm(60), 30) + 1.5 * rnorm(30) + 20
    score_first_pair(x)[1] / -qnorm(cor.test(x[, 1], x[, 2])$p.value / 2)
  })
  expect_lt(max(ratios), 1.02)
  expect_gt(median(ratios), 0.95)
})
