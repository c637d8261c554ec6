test_that("one inverse gives each taxon's ridge residuals on the others, tall or wide", {
  set.seed(1)
  for (n in c(60, 18, 12)) {
    subject <- rep_len(seq_len(n / 2 - 1), n)
    study <- read_design(community_counts(n, 9), rnorm(n), groups = subject)
    features <- estimate_taxon_features(study, read_feature_settings())
    outcome <- encode_conditional_outcome(build_comparisons(study)[[1]])
    ridge <- fit_conditional_ridge(features, outcome)
    abundance <- as.matrix(get_abundance_statistics(features))
    presence <- as.matrix(study$counts[, features$columns] > 0)
    taxa <- seq_len(ncol(presence))
    statistics <- scale(cbind(abundance, presence))[, rbind(taxa, taxa + max(taxa))]
    statistics <- unname(replace(statistics, is.na(statistics), 0)) * sqrt(n / (n - 1))
    build_smoother <- function(is_used) {
      scaled <- statistics * rep(sqrt(ridge$prior) * is_used, each = 2 * n)
      solve(diag(n) + tcrossprod(scaled)) - 1 / n
    }
    expect_equal(ridge$outcome_residuals, build_smoother(TRUE) %*% unname(outcome$contrasts))
    square <- crossprod(build_smoother(TRUE))
    blocks <- lapply(split(1:n, subject), function(rows) square[rows, rows])
    expect_equal(ridge$unit_covariances, unlist(blocks, use.names = FALSE))
    for (j in taxa) {
      own <- 2 * j - 1:0
      expect_equal(ridge$taxon_residuals[, own], build_smoother(taxa != j) %*% statistics[, own])
    }
  }
})

test_that("the neighbours of a taxon that matters are not found", {
  set.seed(3)
  discoveries <- replicate(100, {
    x <- community_counts(200, 12, correlation = 0.75)
    tests <- taxon_tests(x, drop(scale(log(x[, 5] + 0.5))) + rnorm(200), hypothesis = "conditional")
    colnames(x) %in% selected_taxa(tests)$taxon
  })
  expect_true(all(discoveries[5, ]))
  expect_level(colSums(discoveries[-5, ]) / colSums(discoveries))
})

test_that("where one taxon separates the classes, the other taxa have no conditional test", {
  set.seed(4)
  y <- rep(0:1, each = 40)
  x <- cbind(community_counts(80, 12, 5^outer(y, 1:12 == 4)), marker = y * rpois(80, 50))
  tests <- taxon_tests(x, y)
  expect_true(all(c("t4", "marker") %in% selected_taxa(tests)$taxon))
  expect_identical(tests$others_separate, tests$taxon != "marker")
  expect_identical(is.na(tests$p_conditional), tests$others_separate)
  expect_match(printed(tests), "separate the classes completely")
})

test_that("noisy copies of markers do not pass in a small study of several sites", {
  set.seed(5)
  site <- gl(4, 7)
  runs <- replicate(20, {
    x <- community_counts(28, 40, exp(matrix(rnorm(160, 0, 2), 4))[site, ])
    copies <- matrix(rpois(28 * 20, x[, 1:20] * exp(rnorm(28 * 20, -1.5, 0.5))), 28)
    tests <- taxon_tests(cbind(x, `colnames<-`(copies, paste0("copy", 1:20))), site)
    sum(tests$q_conditional[grepl("copy", tests$taxon)] <= 0.1, na.rm = TRUE)
  })
  expect_lte(mean(runs), 0.3)
})
