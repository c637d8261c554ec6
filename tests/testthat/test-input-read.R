study <- simulate_study()
counts <- study$counts

test_that("dense, sparse and integer matrices give one sparse table", {
  sparse <- Matrix::Matrix(counts, sparse = TRUE)
  integers <- counts
  storage.mode(integers) <- "integer"
  for (x in list(counts, integers, sparse, as(sparse, "TsparseMatrix"), as.table(counts))) {
    data <- microbiome_data(x)
    expect_s4_class(data$counts, "dgCMatrix")
    expect_read_as(data, counts)
  }
  expect_read_as(microbiome_data(counts > 0), (counts > 0) + 0)
})

test_that("stored zeros go, and symmetric or diagonal storage is spelled out", {
  sparse <- Matrix::sparseMatrix(1:3, c(1, 2, 2), x = c(4, 0, 5))
  expect_identical(microbiome_data(sparse)$counts@x, c(4, 5))
  expect_equal(unname(as.matrix(microbiome_data(Matrix::Diagonal(3)))), diag(3))
  expect_length(microbiome_data(Matrix::Matrix(1 - diag(3), sparse = TRUE))$counts@x, 6)
})

test_that("reading a table is idempotent", {
  data <- with(gut_example, microbiome_data(counts, samples, taxonomy, rank = "Family"))
  expect_identical(microbiome_data(data), data)
  expect_identical(microbiome_data(data, rank = "Family"), data)
})

test_that("missing, infinite and negative values are refused by entry", {
  for (bad in c(NA, NaN, Inf, -1, 1e200)) {
    counts[5, 3] <- bad
    expect_refused(microbiome_data(counts), "values", '"bug 3" in "5-gut"')
  }
  counts[5, 3] <- -1
  expect_read_as(microbiome_data(counts, allow_negative = TRUE), counts)
})

test_that("unusual names are kept, and never evaluated", {
  colnames(counts) <- c(
    "[Ruminococcus] gnavus", "a;b", "\u00e9t\u00e9", strrep("ACGT", 70), "{stop('run')}", " x "
  )
  expect_read_as(microbiome_data(counts), counts)
  expect_read_as(microbiome_data(as_id_frame(counts)), counts)
  counts[1, 5] <- NA
  expect_refused(microbiome_data(counts), "values", "stop\\('run'\\)")
})

test_that("blank, repeated and wrongly encoded names are refused", {
  rename <- function(name) `colnames<-`(counts, c(name, colnames(counts)[-1]))
  expect_refused(microbiome_data(rename("")), "names", "position 1")
  expect_refused(microbiome_data(rename("bug 2")), "names", "bug 2")
  expect_refused(microbiome_data(counts[c(1, 1:5), ]), "names", "1-gut")
  expect_refused(microbiome_data(rename(`Encoding<-`("caf\xe9", "UTF-8"))), "encoding")
})

test_that("what is no table is refused", {
  for (x in list(NULL, 1:5, list(1), "counts.tsv", array(1, c(2, 2, 2)), sum, counts * 1i)) {
    expect_refused(microbiome_data(x), "table")
  }
  expect_refused(microbiome_data(counts[0, ]), "table", "0 samples")
  expect_refused(microbiome_data(data.frame()), "table", "empty")
})

test_that("the table prints, summarises, tidies and plots", {
  data <- microbiome_data(counts, study$samples)
  expect_output(print(data), "24 samples by 6 taxa")
  expect_equal(summary(data)$prevalence, unname(colMeans(counts > 0)))
  entries <- tidy(data)
  expect_identical(entries$value, counts[cbind(entries$sample, entries$taxon)])
  expect_identical(nrow(ggplot2::layer_data(plot(data))), 6L)
})
