test_that("folds are stratified and of equal size", {
  set.seed(1)
  y <- factor(rep(c("a", "b", "c"), c(50, 31, 3)))
  counts <- table(make_folds(list(y = y), 5), y)
  expect_true(all(apply(counts, 2, function(x) diff(range(x))) <= 1))
  expect_lte(diff(range(rowSums(counts))), 1)
  numbers <- stats::rnorm(100)
  expect_true(all(table(make_folds(list(y = numbers), 5), rank(numbers) > 50) == 10))
})

test_that("a subject's samples share a fold, and every fold is used", {
  for (seed in 1:20) {
    set.seed(seed)
    groups <- sample(12, 60, replace = TRUE)
    y <- if (seed %% 2 == 0) factor(groups %% 2) else stats::rnorm(60)
    fold <- make_folds(list(y = y, groups = groups), 4)
    expect_true(all(rowSums(table(groups, fold) > 0) == 1))
    expect_setequal(fold, 1:4)
    expect_true(!is.factor(y) || all(table(fold, y) > 0))
  }
})

test_that("folds adapt to few units, and the user's are checked", {
  y <- factor(c(1, 2, 1, 2))
  expect_setequal(make_folds(list(y = y), 10), 1:4)
  expect_equal(make_folds(list(y = y, folds = c("z", "z", "a", "a"))), c(2, 2, 1, 1))
  expect_error(make_folds(list(y = y, folds = rep(1, 4))), class = "zipgm_error_folds")
  expect_error(make_folds(list(y = y, groups = rep(1, 4)), 5), class = "zipgm_error_folds")
  expect_error(
    make_folds(list(y = y, groups = c(1, 2, 2, 3), folds = c(1, 1, 2, 2))),
    class = "zipgm_error_folds"
  )
})

test_that("nested units are split by the outermost, and are named by their columns", {
  set.seed(1)
  samples <- data.frame(cage = rep(1:12, each = 6), mouse = rep(1:36, each = 2))
  samples$diet <- factor(samples$cage %% 2)
  study <- microbiome_data(community_counts(72, 8), samples, taxa_are_rows = FALSE)
  groups <- c("cage", "mouse")
  fold <- make_folds(read_design(study, "diet", groups = groups), 3)
  expect_false(varies_within(fold, samples$cage))
  results <- list(
    zipgm_network(study, fdr = 1e-20, groups = groups, threads = 1),
    compare_networks(study, "diet", groups = groups, threads = 1),
    knockoff_select(study, "diet", groups = groups, threads = 1)
  )
  for (result in results) {
    expect_match(printed(result), "36 units of mouse, nested in 12 units of cage")
    expect_no_match(printed(result), "subjects")
  }
  expect_refused(read_design(study, samples$cage > 1, groups = groups), "outcome", "unit of cage")
})

test_that("the rounds of a numeric outcome's folds are the draws of sample()", {
  set.seed(1)
  expected <- c(replicate(5, sample.int(4)))[1:18]
  set.seed(1)
  expect_identical(assign_sorted_folds(18, 4, reshuffle = TRUE), expected)
})
