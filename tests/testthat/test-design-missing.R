simulate_cohorts <- function(seed = 1) {
  set.seed(seed)
  samples <- data.frame(
    y = gl(2, 1, 120, c("control", "case")), study = rep(c("A", "B", "C"), each = 40),
    age = round(stats::runif(120, 20, 80)), sex = sample(c("f", "m"), 120, TRUE),
    row.names = paste0("s", 1:120)
  )
  counts <- `rownames<-`(community_counts(120, 12), rownames(samples))
  samples[samples$study == "C", c("age", "sex")] <- NA
  list(counts = counts, samples = samples)
}

read_cohort_design <- function(study, covariates = ~ age + sex, ...) {
  read_design(study$counts, "y", covariates, samples = study$samples, cohort = "study", ...)
}

test_that("a covariate that a cohort lacks is adjusted for in the other cohorts", {
  study <- simulate_cohorts()
  design <- read_cohort_design(study, ~ splines::ns(age, 2) + sex)
  recorded <- study$samples[1:80, ]
  terms <- stats::model.matrix(~ splines::ns(age, 2) + sex, recorded)[, -1]
  expected <- cbind(stats::model.matrix(~study, study$samples), rbind(terms, matrix(0, 40, 3)))
  response <- stats::rnorm(120)
  expect_equal(
    qr.resid(qr(cbind(1, get_design_covariates(design))), response),
    unname(qr.resid(qr(expected), response))
  )
  expect_match(design$notes, "age.* in 2 of 3 cohorts; not recorded in \"C\"", all = FALSE)
})

test_that("other missing covariates are refused by default", {
  study <- simulate_cohorts()
  expect_refused(read_design(study$counts, "y", ~age, samples = study$samples), "missing")
  study$samples$age[3] <- NA
  expect_refused(read_cohort_design(study), "missing", "1 sample: \"s3\"")
  study$samples$age <- NA_real_
  expect_refused(read_cohort_design(study), "missing", "120 samples")
  expect_refused(read_cohort_design(study, na.action = stats::na.omit), "missing", "complete")
  expect_refused(read_cohort_design(study, na.action = stats::na.pass), "argument", "na.omit")
})

test_that("the tables of a joined table are its cohorts", {
  study <- simulate_cohorts()
  tables <- lapply(split(1:120, study$samples$study), function(rows) {
    is_recorded <- !is.na(study$samples[rows[1], ])
    microbiome_data(study$counts[rows, ], study$samples[rows, is_recorded])
  })
  expect_equal(
    read_design(microbiome_data(tables), "y", ~ age + sex)$covariates,
    read_cohort_design(study)$covariates
  )
})

test_that("a fold estimates its knots and imputed means from its training samples", {
  study <- simulate_cohorts()
  design <- read_cohort_design(study, ~ age + splines::ns(log(age), 2))
  split <- split_design(design, design$cohort == "A")
  expect_equal(split$training$covariates[41:80, "age"], rep(mean(study$samples$age[41:80]), 40))
  study$samples$age[1:40] <- study$samples$age[1:40] + 7
  changed <- read_cohort_design(study, ~ age + splines::ns(log(age), 2))
  expect_equal(
    split_design(changed, design$cohort == "A")$training$covariates, split$training$covariates
  )
  expect_true(all(split_design(design, design$cohort != "C")$training$covariates == 0))
})

test_that("new samples may lack a covariate only if a training cohort did", {
  study <- simulate_cohorts()
  fit_model <- function(rows) {
    zipgm(
      study$counts[rows, ], "y", samples = study$samples[rows, ], cohort = "study",
      covariates = ~ log(age) + sex, lambda_taxa = 0.2, lambda_edges = 1, threads = 1
    )
  }
  fit <- fit_model(1:120)
  for (rows in list(c(1, 100), 101:120, 100)) {
    expect_equal(
      predict(fit, study$counts[rows, , drop = FALSE], samples = study$samples[rows, ]),
      predict(fit)[rows]
    )
  }
  expect_refused(
    predict(fit_model(1:80), study$counts[81:120, ], samples = study$samples[81:120, ]), "missing"
  )
})

test_that("leave-one-cohort-out uses a covariate where it was recorded", {
  study <- simulate_cohorts()
  study$samples$age <- study$samples$age + 60 * (study$samples$y == "case")
  assessment <- assess_zipgm(
    study$counts, "y", samples = study$samples, cohort = "study", covariates = ~age,
    inner_folds = 2, threads = 1
  )
  expect_true(all(assessment$folds$auc[1:2] > 0.9))
  expect_lt(assessment$folds$auc[3], 0.8)
  expect_false(anyNA(assessment$transfer$score))
})

test_that("na.omit equals subsetting, for every design variable", {
  study <- simulate_cohorts()
  study$samples$subject <- as.character(rep(1:60, each = 2))
  study$samples$load <- stats::rlnorm(120)
  study$samples$y[1] <- NA
  study$samples$age[2] <- NA
  study$samples$sex[3] <- "not collected"
  study$samples$subject[4] <- ""
  study$samples$study[5] <- NA
  study$samples$load[6] <- NaN
  run_tests <- function(rows, y, ...) {
    taxon_tests(
      study$counts[rows, ], y, samples = study$samples[rows, ], covariates = ~ age + sex,
      groups = "subject", cohort = "study", load = "load", threads = 1, ...
    )
  }
  for (y in list("y", ~y)) {
    warning <- expect_warning(
      tests <- run_tests(1:120, y, na.action = stats::na.omit),
      class = "zipgm_warning_incomplete_samples"
    )
    expect_equal(warning$samples, paste0("s", 1:6))
    expect_equal(tests$p_value, run_tests(7:120, y)$p_value)
  }
  expect_match(printed(tests), "Excluded 6 samples with a missing value")
})

test_that("every function that reads a design takes na.action and incomplete covariates", {
  study <- simulate_cohorts()
  study$samples$age[2] <- NA
  calls <- list(
    list(zipgm, "y", lambda_taxa = 0.3, lambda_edges = 1), list(cv_zipgm, "y", folds = 2),
    list(global_test, "y", permutations = 9), list(zipgm_network), list(compare_networks, "y"),
    list(knockoff_select, "y"), list(knockoff_network)
  )
  for (call in calls) {
    arguments <- c(
      list(study$counts), call[-1],
      list(samples = study$samples, covariates = ~age, cohort = "study", threads = 1)
    )
    expect_refused(do.call(call[[1]], arguments), "missing", "1 sample")
    expect_warning(
      result <- do.call(call[[1]], c(arguments, na.action = "na.omit")),
      class = "zipgm_warning_incomplete_samples"
    )
    expect_match(printed(result), "Excluded 1 sample with a missing value")
    expect_match(printed(result), "in 2 of 3 cohorts; not recorded in")
  }
})

test_that("fitted values skip the omitted samples and keep the empty ones", {
  study <- simulate_cohorts()
  study$samples$y[2] <- NA
  study$counts[4, ] <- 0
  fit <- suppressWarnings(classes = "zipgm_warning", zipgm(
    study$counts, "y", samples = study$samples, lambda_taxa = 0.3, lambda_edges = 1, threads = 1,
    na.action = stats::na.omit
  ))
  expect_equal(names(predict(fit)), rownames(study$counts)[-2])
  expect_refused(taxon_tests(fit, na.action = stats::na.omit), "argument", "na.action")
})

test_that("a network loses the edge that an incomplete covariate causes", {
  study <- simulate_cohorts()
  age <- replace(study$samples$age, 81:120, 50)
  counts <- community_counts(
    120, 12, exp(outer((age - 50) / 8, 1:12 %in% c(3, 6))), correlation = 0
  )
  has_edge <- function(covariates) {
    network <- zipgm_network(
      counts, samples = `rownames<-`(study$samples, NULL), cohort = "study",
      covariates = covariates, threads = 1
    )
    edges <- edge_table(network)
    any(edges$from %in% c("t3", "t6") & edges$to %in% c("t3", "t6"))
  }
  expect_true(has_edge(NULL))
  expect_false(has_edge(~age))
})
