test_that("random tables end in a finite result or a classed error, at every entry point", {
  seeds <- seq_len(12 * length(random_entries))
  outcomes <- vapply(seeds, function(seed) c(run_random_case(seed)), character(1))
  is_failure <- !outcomes %in% accepted_outcomes
  expect_identical(paste("seed", seeds, outcomes)[is_failure], character())
  expect_gt(mean(outcomes == "ok"), 0.4)
})
