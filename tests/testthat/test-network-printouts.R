# Two strong edges among six variables, of which one is absent from the second group. The outcome
# depends on the first four.
withr::with_seed(1, {
  group <- gl(2, 150, labels = c("control", "case"))
  values <- matrix(rnorm(1800), 300, dimnames = list(NULL, paste0("taxon_", letters[1:6])))
  values[, 2] <- values[, 2] + 2 * values[, 1] * (group == "control")
  values[, 4] <- values[, 4] - values[, 3]
  outcome <- drop(scale(values[, 1:4]) %*% c(2, 2, 2, 2)) + rnorm(300)
})

# The last digits of a q-value depend on the BLAS, and its format on the version of R. The notes
# on the design have their own tests.
expect_printout <- function(result) {
  result$notes <- NULL
  lines <- utils::capture.output(print(result))
  lines <- gsub(" +", " ", gsub("<? ?[0-9.]+e-[0-9]+| [01]([.][0-9]+)?$", " <q>", lines))
  expect_snapshot(writeLines(lines))
}

test_that("a network prints its edges, or what it could have detected", {
  fit <- function(x) zipgm_network(x, 0.001, transform = "none", threads = 1)
  expect_printout(fit(values))
  expect_printout(fit(values[1:30, c(1, 5, 6)]))
})

test_that("a comparison prints its global test, and names both groups", {
  fit <- function(x) compare_networks(x, group, 0.001, transform = "none", threads = 1)
  expect_printout(fit(values))
  expect_printout(fit(values[, 3:5]))
})

test_that("knockoffs print their selection and its guarantee", {
  withr::local_seed(2)
  select <- function(...) knockoff_select(values[, 1:4], outcome, transform = "none", ...)
  expect_printout(select())
  expect_printout(select(fdr = 0.01))
  expect_printout(select(method = "revisited", rule = 1))
  expect_printout(knockoff_network(values, rule = 4, transform = "none", threads = 1))
})

test_that("errors name the argument and its cause", {
  show_message <- function(call) {
    message <- conditionMessage(expect_error(call, class = "zipgm_error"))
    writeLines(strwrap(gsub("[^ -~]|\ni ", " ", cli::ansi_strip(message)), 80))
  }
  compare <- function(...) compare_networks(values, ..., transform = "none")
  expect_snapshot({
    show_message(compare())
    show_message(compare(outcome))
    show_message(compare(rep(1:2, c(297, 3))))
    show_message(compare(group, cohort = group))
    show_message(knockoff_select(values))
    show_message(knockoff_select(values, outcome, method = "fixed", copies = 2))
    show_message(knockoff_select(values[1:9, ], outcome[1:9], method = "fixed", transform = "none"))
    show_message(edge_table(data.frame(from = "a")))
  })
})
