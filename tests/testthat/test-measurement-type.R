counts <- withr::with_seed(1, simulate_community(60, 200))
measure <- function(x, ...) read_design(x, ...)$measurement

test_that("reads are recovered from every rescaling that shows them", {
  exact <- c("proportions", "size_factors")
  for (name in c(exact, "counts_per_million", "three_digits", "per_length")) {
    design <- read_design(encodings[[name]](counts))
    expect_identical(design$measurement$is_exact, name %in% exact)
    reads <- as.matrix(as_reads(design$counts, design$measurement))
    expect_gt(mean((reads == counts)[counts %in% 1:5]), 0.9, label = name)
  }
  expect_identical(measure(encodings$rounded_percentages(10 * counts + (counts > 3)))$min_count, 2)
  expect_identical(measure(encodings$noisy(counts))$type, "relative")
  expect_identical(measure(1 * (counts > 0))$type, "values")
  expect_identical(measure(counts, scale = "values")$type, "values")
})

test_that("most reads over lengths are recovered from few taxa at uneven depths", {
  withr::local_seed(1)
  overcounted_fractions <- replicate(6, {
    logs <- stats::rnorm(400 * 40, rep(seq(-4, 3, length.out = 40), each = 400), 1.5)
    reads <- matrix(stats::rpois(400 * 40, exp(logs) * c(1, 4)), 400)
    design <- read_design(encodings$per_length(reads))
    expect_identical(design$measurement$type, "counts")
    recovered <- as.matrix(as_reads(design$counts, design$measurement))
    expect_identical(unname(recovered > 0), reads > 0)
    mean((recovered > reads)[reads %in% 1:3])
  })
  expect_lt(mean(overcounted_fractions), 0.1)
})

test_that("rarefied counts are reads although their total is a power of ten", {
  rarefied <- withr::with_seed(1, t(apply(counts, 1, stats::rmultinom, n = 1, size = 1000)))
  expect_identical(measure(rarefied)$type, "counts")
  expect_identical(measure(rarefied / 1000)$type, "counts")
})

test_that("a pipeline's smallest reported count is found, even if a few values lie under it", {
  expect_identical(measure(counts)$min_count, 1)
  expect_identical(measure(counts * (counts >= 10))$min_count, 10)
  expect_identical(measure(counts * (counts > 1 | row(counts) < 3))$min_count, 2)
})

test_that("large values without zeros are not taken for singletons and doubletons", {
  withr::local_seed(1)
  means <- exp(matrix(stats::rnorm(1200 * 60), 1200) * rep(c(0.2, 0.4), each = 600))
  large <- matrix(stats::rpois(length(means), 1e5 * prop.table(means, 1)), 1200)
  expect_identical(measure(large)$type, "relative")
})

test_that("a supplied depth never lowers a detection limit", {
  x <- encodings$noisy(counts)
  ratio <- measure(x, depth = rev(rowSums(counts)) |> unname())$unit / measure(x)$unit
  expect_gte(min(ratio), 1)
  expect_gt(max(ratio), 1.5)
})

test_that("a pseudocount is refused, however it was applied", {
  proportions <- prop.table(counts, 1)
  half_minimum <- apply(proportions, 2, function(x) replace(x, x == 0, min(x[x > 0], 1) / 2))
  tables <- list(
    counts + 1, counts + 0.5, prop.table(counts + 1, 1), proportions + 1e-6, pmax(counts, 0.65),
    half_minimum
  )
  for (x in tables) {
    expect_refused(taxon_tests(x, gl(2, 30)), "pseudocount", "pseudocount")
  }
  rounded <- withr::with_seed(1, round(matrix(exp(stats::rnorm(3000, 3, 0.2)), 60)))
  expect_no_error(measure(rounded))
})
