skip_if_not_installed("future.apply")

cases <- data.frame(label = c("a b", "c/d"), size = c(1, 2))
draw <- function(case, replicate) data.frame(value = stats::runif(case$size))

test_that("replicates come back beside their cases, each with its own draws", {
  results <- local_thesis_scripts()$run_replicates("draws", cases, 2, draw) |> suppressMessages()
  expect_named(results, c("label", "size", "replicate", "value"))
  expect_equal(results$label, rep(c("a b", "c/d", "c/d"), 2))
  expect_equal(results$replicate, rep(1:2, each = 3))
  expect_equal(anyDuplicated(results$value), 0)
})

test_that("an interrupted run resumes where it stopped, with the same results", {
  complete <- local_thesis_scripts()$run_replicates("draws", cases, 3, draw) |> suppressMessages()
  scripts <- local_thesis_scripts()
  run <- function(work) suppressMessages(scripts$run_replicates("draws", cases, 3, work))
  expect_error(run(function(case, replicate) {
    if (replicate == 3) stop("interrupted") else draw(case)
  }), "interrupted")
  resumed <- run(function(case, replicate) {
    if (replicate < 3) stop("run twice") else draw(case)
  })
  expect_identical(resumed, complete)
})

test_that("workers give the results of one process", {
  skip_on_cran()
  alone <- local_thesis_scripts()$run_replicates("draws", cases, 2, draw) |> suppressMessages()
  scripts <- local_thesis_scripts()
  before <- future::plan(future::cluster, workers = 1)
  withr::defer(future::plan(before))
  expect_identical(suppressMessages(scripts$run_replicates("draws", cases, 2, draw)), alone)
})

test_that("cases that would share a file are refused", {
  scripts <- local_thesis_scripts()
  expect_error(scripts$run_replicates("draws", cases[c(1, 1), ], 1, draw), "must differ")
})

test_that("a table of results is read as it was written, to four digits", {
  scripts <- local_thesis_scripts()
  directory <- withr::local_tempdir()
  scripts$write_results(data.frame(model = "a, b", n = 12345L, auc = 2 / 3), "table", directory)
  expect_equal(
    scripts$read_results("table", directory),
    data.frame(model = "a, b", n = 12345L, auc = 0.6667)
  )
})

test_that("the scripts call only internal functions that exist", {
  files <- list.files(system.file("thesis", package = "zipgm"), "[.]R$", full.names = TRUE)
  lines <- unlist(lapply(files, readLines))
  called <- unlist(regmatches(lines, gregexpr("(?<=zipgm:::)\\w+", lines, perl = TRUE)))
  expect_gt(length(called), 0)
  expect_identical(setdiff(called, ls(asNamespace("zipgm"))), character())
})
