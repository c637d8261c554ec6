# The lines that `code` prints in a new R process, which sees eight cores and has not loaded zipgm.
run_in_new_process <- function(code) {
  script <- withr::local_tempfile()
  writeLines(deparse(substitute(code)), script)
  withr::local_envvar(c(
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "",
    R_PARALLELLY_AVAILABLECORES_METHODS = "EIGHT", EIGHT = 8
  ))
  system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE)
}

test_that("the default number of threads follows every option of parallelly", {
  rlang::local_options(parallelly.availableCores.methods = "test.cores", test.cores = 6)
  expect_identical(get_thread_count(NULL), 6L)
  rlang::local_options(test.cores = 5)
  expect_identical(get_thread_count(NULL), 5L)
  rlang::local_options(parallelly.availableCores.omit = 2)
  expect_identical(get_thread_count(NULL), 3L)
  rlang::local_options(parallelly.availableCores.methods = "mc.cores", mc.cores = 4)
  expect_identical(get_thread_count(NULL), 2L)
})

test_that("a fork or a worker of a future plan gets its part of the cores by default", {
  skip_on_cran()
  skip_on_os("windows")
  counts <- run_in_new_process({
    query <- function(k) toString(c(zipgm:::get_thread_count(NULL), zipgm:::get_thread_count(2)))
    loaded_in_fork <- parallel::mclapply(1:2, query, mc.cores = 2)[[1]]
    in_parent <- query()
    forked_later <- parallel::mclapply(1:2, query, mc.cores = 2)[[1]]
    future::plan(future::multicore, workers = 2)
    in_outer_loop <- zipgm:::map_outer(1:2, query, "Querying")[[1]]
    writeLines(c(loaded_in_fork, in_parent, forked_later, in_outer_loop))
  })
  expect_identical(counts, c("1, 2", "8, 2", "1, 2", "4, 2"))
})

test_that("BLAS and OpenMP get their threads back", {
  counts <- function() c(RhpcBLASctl::blas_get_num_procs(), RhpcBLASctl::omp_get_max_threads())
  before <- counts()
  withr::defer(set_blas_threads(before[1], before[2]))
  set_blas_threads(2, 2)
  outside <- counts()
  get_counts_inside <- function() {
    local_one_blas_thread()
    counts()
  }
  expect_true(all(get_counts_inside() == 1, na.rm = TRUE))
  expect_identical(counts(), outside)
})

# `tools/check-builds openmp` runs this on a BLAS that would start threads of its own in ours.
test_that("a fit that uses BLAS heavily is the same on one thread and on two", {
  withr::local_seed(1)
  x <- matrix(stats::rpois(600 * 40, exp(stats::rnorm(600 * 40, 1) + stats::rnorm(600))), 600)
  y <- factor(sample(10, 600, replace = TRUE))
  tune <- function(threads) {
    withr::local_seed(1)
    cv_zipgm(x, y, method = "graphical", lambda_edges = 1, threads = threads)$grid
  }
  expect_identical(tune(2), tune(1))
})

test_that("every pass over a large table is the same on one thread and on three", {
  withr::local_seed(1)
  dense <- matrix(stats::rpois(1201 * 400, 2) * sample(c(1, 1.5), 1201, TRUE), 1201)
  reducer <- list(n_taxa = 400L, taxa = 1:400, effects = sin(1:800), n_basis = 1, n_components = 1)
  features <- list(centre = numeric(800), scale = rep(1, 800))
  run_passes <- function(threads) {
    local_threads(threads)
    x <- as_sparse_matrix(dense)
    logs <- new_entry_transform(x, 400:3, log(sum_rows(x)), takes_log = TRUE)
    rate <- rbind(1:1201 / 1201, 0.1)
    entries <- new_expected_entries(list(reads = x), 1:400, rate, list(transform = "log"))
    list(
      x, summarise_rows(x), summarise_margin(x, 1), summarise_margin(x, 2),
      subset_sparse(x, 1:1201 %% 3 > 0), transform_entries(logs), compute_entry_moments(logs),
      divide_entries(x, 1:1201), estimate_min_count(ceiling(x@x), 1),
      new_depth_model(x, list(type = "counts")),
      compute_raw_scores(reducer, features, entries, NULL, threads),
      refine_offsets(x, rep(1:0 + 0, 200), numeric(1201), gl(3, 1, 1201)),
      standardise_sparse_columns(x, rep(1:400, each = 2), rep(c(1, 0, 0, 1), 400), rep(1, 1201))
    )
  }
  expect_identical(run_passes(3), run_passes(1))
  expect_null(process$threads)
})
