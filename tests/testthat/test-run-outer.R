# Runs `check()` under each type of plan. With one worker, future runs its own code in this process.
with_each_plan <- function(check) {
  plans <- list(
    future::sequential, future::tweak(future::multicore, workers = 1),
    if (parallelly::supportsMulticore()) future::tweak(future::multicore, workers = 2)
  )
  previous <- future::plan()
  on.exit(future::plan(previous))
  for (plan in Filter(Negate(is.null), plans)) {
    future::plan(plan)
    check()
  }
}

test_that("every plan gives the same draws, in order, and leaves the same random state", {
  run <- function() {
    withr::local_seed(1, .rng_kind = "L'Ecuyer-CMRG")
    work <- function(k, times) list(times * k, stats::rnorm(1))
    list(map_outer(c(a = 1, b = 2, c = 3), work, "Drawing", times = 2), stats::runif(1))
  }
  expected <- run()
  expect_identical(vapply(expected[[1]], `[[`, 1, 1), c(a = 2, b = 4, c = 6))
  expect_length(unique(vapply(expected[[1]], `[[`, 1, 2)), 3)
  with_each_plan(function() expect_identical(run(), expected))
  with_each_plan(function() expect_length(map_outer(NULL, identity, "Idling"), 0))
})

test_that("an error retains its class, and warnings reach the user", {
  refuse <- function(k) if (k == 2) stop_zipgm("table", "Fold {k} is refused.")
  with_each_plan(function() {
    expect_no_warning(error <- tryCatch(map_outer(1:3, refuse, "Refusing"), error = identity))
    expect_s3_class(error, "zipgm_error_table")
    expect_identical(error$call[[1]], quote(map_outer))
    warn <- function(k) if (k == 3) warn_zipgm("convergence", "Fold {k} stopped short.")
    expect_warning(map_outer(1:3, warn, "Warning"), "Fold 3", class = "zipgm_warning_convergence")
  })
})

test_that("an interrupt stays one, whether it reaches the caller or a worker", {
  skip_on_cran()
  skip_on_os("windows")
  interrupt <- function(k, process) {
    if (k == 1) {
      Sys.sleep(0.2)
      tools::pskill(process %||% Sys.getpid(), tools::SIGINT)
      Sys.sleep(0.5)
    }
  }
  with_each_plan(function() {
    for (process in list(Sys.getpid(), NULL)) {
      expect_no_warning(ending <- tryCatch(
        try(map_outer(1:2, interrupt, "Waiting", process = process), silent = TRUE),
        interrupt = function(condition) "interrupted"
      ))
      expect_identical(ending, "interrupted")
    }
    expect_identical(map_outer(1:2, identity, "Going on"), list(1L, 2L))
  })
})

test_that("future's limit on the size of data does not apply to the table", {
  withr::local_options(future.globals.maxSize = 1e4)
  with_each_plan(function() {
    sums <- map_outer(1:2, function(k, table) sum(table), "Adding", table = rep(1, 1e5))
    expect_identical(sums, list(1e5, 1e5))
  })
  expect_identical(getOption("future.globals.maxSize"), 1e4)
})

test_that("workers on one machine share its memory", {
  skip_if_not(parallelly::supportsMulticore())
  withr::local_options(zipgm.max_memory = 1e9)
  work <- function(k) check_memory(6e8)
  expect_length(map_outer(1:2, work, "Asking"), 2)
  previous <- future::plan(future::multicore, workers = 2)
  withr::defer(future::plan(previous))
  expect_refused(map_outer(1:2, work, "Asking"), "memory", "0.5 GB is free.*workers")
})

test_that("socket workers name the user's call in an error, and all stop at the first", {
  skip_on_cran()
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  done <- withr::local_tempdir()
  work <- rlang::set_env(env = environment(map_outer), function(k, done) {
    if (k == 1) {
      # The other worker has begun once its first file appears.
      for (wait in seq_len(600)) if (length(dir(done)) == 0) Sys.sleep(0.05)
      stop_zipgm("table", "Refused.")
    }
    file.create(file.path(done, k))
    Sys.sleep(0.05)
  })
  error <- tryCatch(map_outer(1:400, work, "Refusing", done = done), zipgm_error = identity)
  expect_identical(error$call[[1]], quote(map_outer))
  expect_lt(length(dir(done)), 200)
})
