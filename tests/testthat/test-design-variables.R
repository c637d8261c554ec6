study <- simulate_study()
counts <- study$counts
read_outcome_values <- function(y) read_design(counts, rep_len(y, 24))$y

test_that("text, flags and two numbers are classes; unused levels are dropped", {
  expect_identical(levels(read_outcome_values(c("b", "a"))), c("a", "b"))
  expect_identical(levels(read_outcome_values(c(TRUE, FALSE))), c("FALSE", "TRUE"))
  expect_identical(levels(read_outcome_values(c(1, 0))), c("0", "1"))
  graded <- read_outcome_values(ordered(c("high", "low"), c("low", "mid", "high")))
  expect_identical(graded[1:2], ordered(c("high", "low"), c("low", "high")))
})

test_that("measurements are numbers, even when read as text", {
  expect_identical(read_outcome_values(1:3), rep(c(1, 2, 3), 8))
  expect_identical(read_outcome_values(as.character(study$samples$age)), study$samples$age)
  expect_refused(read_outcome_values(c(1:23, "not given")), "text", "not given")
  expect_refused(read_outcome_values(paste0(1:24, ",5")), "text", "decimal commas")
})

test_that("an outcome that is missing, constant, misspelt or an identifier is refused", {
  for (missing in list(NA, "", "N/A")) {
    expect_refused(read_outcome_values(replace(study$y, 4, missing)), "missing", '"4-gut"')
  }
  expect_refused(read_outcome_values(c(1:23, Inf)), "missing", '"24-gut"')
  expect_refused(read_outcome_values(addNA(factor(c("a", "b", NA)))), "missing", '"3-gut"')
  expect_refused(read_outcome_values("case"), "outcome", "must vary")
  expect_refused(read_outcome_values(c("case", "Case", "control")), "labels", '"Case"')
  expect_refused(read_outcome_values(c("case", "case ", "control")), "labels", '"case "')
  expect_refused(read_outcome_values(c("case", "case.", "control")), "labels", '"case[.]"')
  expect_warning(
    read_outcome_values(replace(study$y, 1, "csae")), "csae", class = "zipgm_warning_lone_class"
  )
  expect_refused(read_outcome_values(rownames(counts)), "outcome", "identifiers")
})

test_that("groups become ids, and are refused when missing or misspelt", {
  expect_identical(read_design(counts, groups = rep(c("z", "y"), 12))$groups, rep(1:2, 12))
  expect_refused(read_design(counts, groups = c(NA, 1:23)), "missing", "1-gut")
  expect_refused(read_design(counts, groups = rep(c("p1", "p1 ", "p2"), 8)), "labels")
  expect_refused(read_design(counts, study$y, groups = study$y == "case"), "groups", "repeated")
})

test_that("depth is the log total, where that is known and varies", {
  expect_equal(read_design(counts)$log_depth, unname(log(rowSums(counts))))
  shares <- prop.table(counts, 1)
  rarefied <- cbind(counts, rest = 2000 - rowSums(counts))
  for (x in list(shares, 100 * shares[, -3], 1e6 * shares, rarefied, counts > 0)) {
    expect_null(read_design(x)$log_depth)
    expect_identical(read_design(x)$adjust_depth, !is.logical(x))
  }
  expect_null(read_design(counts, depth = "ignore")$log_depth)
  expect_null(read_design(counts, scale = "values")$log_depth)
  expect_equal(read_design(shares, depth = 101:124)$log_depth, log(101:124))
  expect_refused(read_design(counts, depth = 0:23), "depth", "1-gut")
})

test_that("new samples get their depth as in training", {
  template <- read_design(counts)$template
  wider <- cbind(counts, other = 1000)
  expect_equal(read_new_design(template, wider)$log_depth, unname(log(rowSums(counts))))
  expect_refused(read_new_design(template, prop.table(counts, 1)), "depth")
  samples <- cbind(study$samples, reads = 101:124)
  template <- read_design(counts, depth = "reads", samples = samples)$template
  expect_equal(read_new_design(template, counts[2:3, ], samples = samples)$log_depth, log(102:103))
  template <- read_design(counts, depth = 101:124)$template
  expect_refused(read_new_design(template, counts), "depth")
  expect_equal(read_new_design(template, counts[1, ], depth = 50)$log_depth, log(50))
})

read_covariate <- function(values) read_design(counts, study$y, list(v = rep_len(values, 24)))

test_that("the INSDC's terms for a missing value are missing, in text and in factors", {
  for (word in c("not provided", "Not collected", "not_applicable", "missing: control sample")) {
    expect_refused(
      read_outcome_values(replace(study$y, 1:4, word)), "missing", '4 samples: "1-gut"'
    )
    expect_refused(read_outcome_values(factor(replace(study$y, 1:4, word))), "missing", "4 samples")
    expect_refused(read_covariate(c(word, "2", "4")), "missing", "8 samples")
  }
})

test_that("a few integers in text are classes as a covariate, and refused as an outcome", {
  for (codes in list(c("1", "2", "3"), c("101", "205", "307"))) {
    expect_identical(colnames(read_covariate(codes)$covariates), paste0("v", codes[-1]))
    expect_refused(read_outcome_values(codes), "outcome", "as.numeric.*factor")
    expect_identical(levels(read_outcome_values(factor(codes))), codes)
  }
  expect_identical(c(read_covariate(c("1.5", "2", "7"))$covariates), rep(c(1.5, 2, 7), 8))
})

test_that("a factor's levels are used unchanged", {
  genotypes <- c("AA", "Aa", "aa")
  expect_identical(levels(read_outcome_values(factor(genotypes, genotypes))), genotypes)
  expect_refused(read_outcome_values(genotypes), "labels", "factor")
})

test_that("dates left as text are refused with the fix", {
  days <- as.Date("2021-03-01") + 0:4 * 9
  for (layout in c("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%Y-%m-%d 10:30")) {
    expect_refused(read_covariate(format(days, layout)), "text", "as.Date")
  }
  expect_identical(ncol(read_covariate(factor(format(days)))$covariates), 4L)
})

test_that("dates and durations keep their meaning, whichever class or unit new samples have", {
  withr::local_timezone("Pacific/Auckland")
  days <- as.Date("2021-03-01") + (1:24)^2
  dates <- list(days, as.POSIXct(format(days)), as.POSIXct(format(days), "UTC"), as.POSIXlt(days))
  spans <- list(as.difftime(1:24, units = "weeks"), as.difftime(7 * 24 * 1:24, units = "hours"))
  for (forms in list(dates, spans)) {
    for (first in forms) {
      for (formula in list(~v, ~ I(as.numeric(v)^2))) {
        trained <- read_design(counts, study$y, formula, samples = list2DF(list(v = first)))
        read_new <- function(v) read_new_design(trained$template, counts, list(v = v))$covariates
        for (later in forms) expect_equal(read_new(later), trained$covariates)
        expect_refused(read_new(1:24), "labels", "in training")
      }
    }
  }
})

test_that("labelled columns are classes, and their missing codes are missing", {
  skip_if_not_installed("haven")
  codes <- rep(c(1, 5, 9), 8)
  labels <- c(low = 1, mid = 5, high = 9)
  samples <- data.frame(v = haven::labelled(codes, labels), row.names = rownames(counts))
  trained <- read_design(counts, study$y, ~v, samples = samples[24:1, , drop = FALSE])
  expect_identical(colnames(trained$covariates), c("vmid", "vhigh"))
  for (v in list(samples$v, codes, haven::as_factor(samples$v))) {
    expect_identical(read_new_design(trained$template, counts, v)$covariates, trained$covariates)
  }
  expect_identical(levels(read_outcome_values(samples$v)), names(labels))
  expect_refused(read_covariate(haven::labelled_spss(codes, labels, na_values = 9)), "missing")
  expect_refused(read_covariate(haven::labelled(codes, c(refused = 9))), "labels", "refused")
})

test_that("run-length columns are decoded", {
  skip_if_not_installed("S4Vectors")
  expect_identical(read_design(counts, S4Vectors::Rle(study$y))$y, factor(study$y))
})

test_that("a class of one sample or one subject cannot be compared", {
  expect_refused(
    read_outcome_values(c("sore", rep("calm", 23))), "outcome", '"sore" has one sample'
  )
  labels <- rep(c("sore", "calm"), c(4, 20))
  expect_refused(read_design(counts, labels, groups = rep(1:6, each = 4)), "outcome", "one group")
})

test_that("column matching ignores case, spaces and a reader's renaming, but not symbols", {
  columns <- c("Body Site", "CD4-", "dose 1.5", "X16S.run", "bmi")
  asked <- c("body_site", "Body.Site", "CD4-", "16S run", " BMI")
  expect_identical(unname(vapply(asked, find_column, 1L, columns, "y")), c(1L, 1L, 2L, 4L, 5L))
  expect_refused(find_column("CD4+", columns, "y"), "column", 'Did you mean "CD4-"')
  expect_refused(find_column("CD4", columns, "y"), "column", 'Did you mean "CD4-"')
  expect_refused(find_column("dose 15", columns, "y"), "column", 'Did you mean "dose 1.5"')
  expect_refused(find_column("CD4+", make.names(c("CD4-", "CD4+"), TRUE), "y"), "column")
})

test_that("baselines and contrasts match classes in any Unicode form", {
  set.seed(1)
  counts <- community_counts(60, 8)
  samples <- data.frame(diet = rep(c("avena", "caf\u00e9", "t\u00e9"), 20))
  decomposed <- "cafe\u0301"
  run_tests <- function(y, ...) taxon_tests(counts, y, samples = samples, threads = 1, ...)
  for (y in list("diet", ~diet)) {
    expect_equal(run_tests(y, baseline = decomposed)$baseline[1], "caf\u00e9")
  }
  contrasts <- rbind(coffee = stats::setNames(c(-1, 1), c("avena", decomposed)))
  expect_equal(run_tests("diet", contrasts = contrasts)$level[1], "caf\u00e9")
})
