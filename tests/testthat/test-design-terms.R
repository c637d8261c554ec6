study <- simulate_study()
counts <- study$counts
samples <- study$samples
read_with <- function(covariates, data = samples) {
  read_design(counts, study$y, covariates, samples = data)
}

test_that("a formula gives model.matrix()'s columns, for new samples too", {
  formulas <- list(
    ~ age + site, ~ log(age) * site, ~ site + site:age, ~ factor(site), ~ I(age^2), ~ scale(age),
    ~ splines::ns(age, 3) * site, ~ poly(age, 2), ~ I(age - mean(age)), ~ I(age > 45),
    ~ cut(age, c(0, 40, 100))
  )
  for (formula in formulas) {
    expected <- stats::model.matrix(formula, samples)[, -1, drop = FALSE]
    rownames(expected) <- NULL
    trained <- read_with(formula)
    expect_equal(trained$covariates, expected)
    new <- read_new_design(trained$template, counts[c(5, 2), ], samples = samples)
    expect_equal(new$covariates, expected[c(5, 2), , drop = FALSE])
  }
})

test_that("names, frames, lists, matrices and vectors agree", {
  expected <- read_with(~ age + site)$covariates
  expect_identical(read_with(c("age", "site"))$covariates, expected)
  expect_identical(read_with(samples[24:1, 2:3])$covariates, expected)
  expect_identical(read_with(as.list(samples[2:3]))$covariates, expected)
  expect_identical(read_with(expected)$covariates, expected)
  expect_equal(read_with(samples$site)$covariates, expected[, 2:3], ignore_attr = TRUE)
  expect_identical(dim(read_with(~1)$covariates), c(24L, 0L))
})

test_that("names and labels stay text, and a result has nothing of the formula's environment", {
  expect_refused(read_with("stop('run')"), "column")
  expect_refused(read_with(status ~ age), "argument", "one-sided")
  expect_refused(read_with(~ age + (1 | site)), "argument", "groups")
  odd <- stats::setNames(samples, c("status", "stop('run')", "a`b {c}"))
  odd[[3]] <- paste0("stop(", odd[[3]], ")")
  expect_identical(colnames(read_with(names(odd)[2:3], odd)$covariates)[2], "a`b {c}stop(b)")

  limit <- 45
  square <- function(x) x^2
  weight <- samples$age
  trained <- read_with(~ I(age > limit) + splines::bs(age, 3))
  expect_plain_data(c(trained, format_version = 1))
  limit <- 0
  new <- read_new_design(trained$template, counts, samples = samples)
  expect_equal(new$covariates, trained$covariates)
  expect_refused(read_with(~ square(age)), "argument", "as a column")
  expect_refused(read_with(~ log(weight)), "column", "weight")
})

test_that("a term that depends on the other samples can be tested, but not predicted from", {
  for (formula in list(~ rank(age), ~ cut(age, 3))) {
    expect_gt(ncol(read_with(formula)$covariates), 0)
    expect_refused(zipgm(counts, "status", covariates = formula, samples = samples), "covariates")
  }
})

test_that("a fold's knots come from its training samples alone", {
  held <- samples$age > 55
  split <- split_design(read_with(~ splines::ns(age, 2)), held)
  curve <- splines::ns(samples$age[!held], 2)
  expect_equal(split$training$covariates, curve[, ], ignore_attr = TRUE)
  expect_equal(split$held_out$covariates, predict(curve, samples$age[held])[, ], ignore_attr = TRUE)
})

test_that("the outcome is refused inside an interaction or a function too", {
  samples$arm <- toupper(samples$status)
  for (formula in list(~ age + age:status, ~ age:arm, ~ I(age * (status == "case")))) {
    expect_refused(read_with(formula, samples), "covariates", '"(status|arm)" determines')
  }
  expect_refused(read_design(counts, "age", ~ log(age), samples = samples), "covariates", "age")
})

test_that("constant and repeated covariates are dropped by name, and not needed again", {
  extra <- cbind(samples, kit = "one", months = 12 * samples$age + 1)
  expect_warning(
    trained <- read_with(~ kit + age + months + site, extra), '"kit", "months"',
    class = "zipgm_warning_covariates"
  )
  expect_identical(trained$covariates, read_with(~ age + site)$covariates)
  new <- read_new_design(trained$template, counts, samples = samples)
  expect_identical(new$covariates, trained$covariates)
})

test_that("missing values, the outcome itself and identifiers are refused by name", {
  expect_refused(read_with(~ age + status), "covariates", "status")
  expect_refused(read_with(data.frame(code = 3 * (study$y == "case"))), "covariates", "code")
  expect_refused(read_with(data.frame(id = rownames(counts))), "covariates", "groups")
  samples$age[7] <- NA
  expect_refused(read_with(~age, samples), "missing", '"age".*"7-gut"')
})

test_that("new samples need the covariates, with known levels", {
  template <- read_with(~ age + site)$template
  expect_refused(read_new_design(template, counts), "covariates", '"age", "site"')
  expect_refused(read_new_design(template, counts, samples["age"]), "column", "site")
  read_site <- function(site) {
    read_new_design(template, counts[1, ], data.frame(site = site, age = 30))
  }
  expect_equal(c(read_site("c")$covariates), c(30, 0, 1))
  expect_refused(read_site("d"), "labels", '"d"')
})
