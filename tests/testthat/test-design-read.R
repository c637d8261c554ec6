study <- simulate_study()
counts <- study$counts

test_that("a sample with no reads is excluded by name, with its sample data", {
  counts[3, ] <- 0
  expect_warning(
    read <- read_design(counts, replace(study$y, 3, NA), study$samples$age, 1:24, folds = 24:1),
    "3-gut",
    class = "zipgm_warning_empty_samples"
  )
  expect_identical(read$rows, c(1:2, 4:24))
  expect_identical(read$y, factor(study$y[-3]))
  expect_identical(c(read$covariates), study$samples$age[-3])
  expect_identical(read$folds, factor((24:1)[-3]))
  expect_identical(read_new_design(read$template, counts, 1:24)$empty, 1:24 == 3)
  expect_identical(read_design(counts, scale = "values")$rows, 1:24)
  expect_refused(read_design(counts[1:3, ]), "table", "At least 3")
})

test_that("negative values need no transform, and count families need integer counts", {
  expect_refused(read_design(-counts), "values", "negative")
  expect_read_as(read_design(-counts, scale = "values")$counts, -counts)
  expect_refused(read_design(-counts, scale = "counts"), "values", "negative")
  expect_refused(read_design(counts / 7, scale = "counts"), "values", "proportions")
})

test_that("a table without zeros is noted", {
  expect_match(read_design(counts + stats::runif(length(counts)), study$y)$notes, "no zeros")
})

test_that("subsetting rows keeps everything aligned", {
  read <- read_design(counts, "status", ~age, "site", samples = study$samples)
  part <- subset_design(read, c(9, 2, 9))
  expect_read_as(part$counts, counts[c(9, 2, 9), ])
  expect_identical(part$y, read$y[c(9, 2, 9)])
  expect_identical(c(part$covariates), study$samples$age[c(9, 2, 9)])
  expect_identical(part$log_depth, read$log_depth[c(9, 2, 9)])
  expect_true(all(names(Filter(length, read)) %in% names(part)))
})

test_that("new taxa are matched by name: reordered, extra, transposed or one sample", {
  template <- read_design(counts, study$y)$template
  read_new <- function(x, ...) read_new_design(template, x, ...)
  expect_read_as(read_new(cbind(extra = 5, counts[, 6:1]))$counts, counts)
  expect_read_as(read_new(t(counts))$counts, counts)
  expect_read_as(read_new(as_id_frame(counts)[2, ])$counts, counts[2, , drop = FALSE])
  expect_identical(c(as.matrix(read_new(rev(counts[2, ]))$counts)), unname(counts[2, ]))
  expect_identical(read_new(counts[2, ], y = "control")$y, factor("control", c("case", "control")))
  expect_refused(read_new(counts[1:2, ], y = c("case", "other")), "labels", "other")
})

test_that("missing taxa are refused unless zeros are asked for; renamed ones always", {
  template <- read_design(counts)$template
  read_zero_filled <- function(x) read_new_design(template, x, missing_taxa = "zero")$counts
  expect_refused(read_new_design(template, counts[, -2]), "missing_taxa", '"bug 2"')
  expect_read_as(read_zero_filled(counts[, -2]), replace(counts, col(counts) == 2, 0))
  expect_refused(read_zero_filled(data.frame(counts)), "missing_taxa", "check.names")
  expect_refused(read_zero_filled(unname(counts)), "missing_taxa", "no taxon names")
})

test_that("without training names, new taxa are matched by position", {
  template <- read_design(unname(counts))$template
  expect_equal(as.matrix(read_new_design(template, counts)$counts), counts, ignore_attr = TRUE)
  expect_refused(read_new_design(template, unname(counts)[, -1]), "missing_taxa", "5 taxa")
})
