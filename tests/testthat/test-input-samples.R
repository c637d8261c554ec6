study <- simulate_study()
counts <- study$counts
samples <- study$samples

test_that("sample data is matched by row names or by a column, in any order", {
  expect_identical(microbiome_data(counts, samples[24:1, ])$samples, samples)
  for (column_name in c("sample-id", "barcode")) {
    id_frame <- as_id_frame(samples, column_name)[24:1, c(2, 3, 1, 4)]
    expect_identical(microbiome_data(counts, id_frame)$samples$age, samples$age)
  }
})

test_that("numeric identifiers match by name, not by position", {
  rownames(counts) <- c(1:23, "100000")
  id_frame <- data.frame(id = c(1e5, 23:1), age = rev(samples$age))
  expect_identical(microbiome_data(counts, id_frame)$samples$age, samples$age)
})

test_that("without identifiers the order is used, and that is noted", {
  data <- microbiome_data(counts, data.frame(age = samples$age))
  expect_identical(data$samples$age, samples$age)
  expect_match(data$notes, "by position")
  expect_refused(microbiome_data(counts, data.frame(age = 1:5)), "length", "5 entries")
})

test_that("unmatched names are listed", {
  expect_refused(microbiome_data(counts, samples[-3, ]), "unmatched", '"3-gut"')
  expect_warning(microbiome_data(counts[-3, ], samples), "3-gut", class = "zipgm_warning_unmatched")
  expect_refused(microbiome_data(counts, as_id_frame(samples)[c(1:24, 2), ]), "names", "2-gut")
  rownames(samples) <- paste0("other", 1:24)
  expect_refused(microbiome_data(counts, samples), "unmatched", "other1")
})

test_that("rewritten names are refused with their likely cause", {
  rename_samples <- function(rewrite) `rownames<-`(counts, rewrite(rownames(counts)))
  expect_refused(microbiome_data(rename_samples(make.names), samples), "unmatched", "check.names")
  expect_refused(
    microbiome_data(t(rename_samples(make.names)), samples), "unmatched", "check.names"
  )
  expect_refused(microbiome_data(rename_samples(toupper), samples), "unmatched", "letter case")
  spaced <- rename_samples(function(x) paste0(x, " "))
  expect_refused(microbiome_data(spaced, samples), "unmatched", "trailing spaces")
  y <- setNames(study$y, rownames(counts))
  expect_refused(read_design(rename_samples(make.names), y), "unmatched", "check.names")
})

test_that("values are matched by name only when their names are the samples'", {
  data <- microbiome_data(counts, samples)
  expect_identical(resolve_sample_values(data, rev(setNames(1:24, rownames(counts))), "y"), 1:24)
  expect_identical(resolve_sample_values(data, setNames(1:24, samples$site), "y"), 1:24)
  expect_identical(resolve_sample_values(data, setNames(1:24, 1:24), "y"), 1:24)
  expect_identical(
    resolve_sample_values(data, samples[24:1, "age", drop = FALSE], "y"), samples$age
  )
  expect_refused(resolve_sample_values(data, as.list(1:24), "y"), "argument", "`y`")
  expect_refused(resolve_sample_values(data, cbind(1:24, 1:24), "y"), "argument", "`y`")
})

test_that("a column is found despite case and spaces, unless two fit", {
  names(samples) <- c("Status ", "AGE", "Age")
  data <- microbiome_data(counts, samples)
  expect_identical(resolve_sample_values(data, "status", "y"), study$y)
  expect_identical(resolve_sample_values(data, "AGE", "y"), study$samples$age)
  expect_refused(resolve_sample_values(data, "age", "y"), "column", "more than one")
  expect_refused(resolve_sample_values(data, "bmi", "y"), "column", '"bmi".*"AGE"')
})

test_that("a column that openxlsx renamed is found, and pandas's missing value is missing", {
  names(samples)[2] <- "age.(y)"
  data <- microbiome_data(counts, samples)
  expect_identical(resolve_sample_values(data, "age (y)", "y"), study$samples$age)
  expect_refused(read_design(counts, replace(study$y, 1:3, "nan")), "missing", "1-gut")
})

test_that("QIIME 2's types row is dropped and applied", {
  samples$batch <- rep(c(3, 10, 25), 8)
  id_frame <- rbind(
    c("#q2:types", "categorical", "numeric", "", "categorical"), as_id_frame(samples)
  )
  with_row_names <- data.frame(id_frame[-1], row.names = id_frame[[1]])
  for (frame in list(id_frame, id_frame[5:1], with_row_names)) {
    read <- microbiome_data(counts, frame)$samples
    expect_identical(read$age, samples$age)
    expect_identical(nlevels(read$batch), 3L)
  }
})
