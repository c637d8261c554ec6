run_slow_fit <- function() {
  set.seed(1)
  x <- matrix(stats::rpois(400 * 500, 2), 400)
  zipgm(x, rep(0:1, 200), lambda_edges = c(0.02, 0.01), tolerance = 1e-10, threads = 2)
}

test_that("an interrupt stops threaded work as an interrupt, and the next call works", {
  skip_on_cran()
  skip_on_os("windows")
  system(sprintf("(sleep 1; kill -INT %d)", Sys.getpid()), wait = FALSE)
  expect_identical(
    tryCatch(run_slow_fit(), interrupt = function(condition) "interrupted"),
    "interrupted"
  )
  data <- small_counts()
  expect_true(zipgm(data$x, data$y, lambda_taxa = 0.1, lambda_edges = 0.3)$grid$converged)
})

test_that("a call finishes in a fork made after threaded work", {
  skip_on_os("windows")
  data <- small_counts()
  run <- function(k) tidy(zipgm(data$x, data$y, threads = 2))
  threaded <- run()
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), list(threaded, threaded))
})
