test_that("a table past the limits is refused with what to do", {
  tall <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e6 + 1, 2))
  expect_refused(microbiome_data(tall), "size", "1,000,001 samples.*Aggregate")
  expect_refused(read_design(diag(303) + 1, rep(paste0("class", 1:101), 3)), "size", "classes")
})

test_that("a sparse table of over 2^31 cells stays sparse, with large counts intact", {
  size <- 50000
  huge <- Matrix::sparseMatrix(1:size, 1:size, x = 2^40 + 1:size)
  data <- microbiome_data(huge)
  expect_identical(data$counts[size, size], 2^40 + size)
  expect_output(print(data), "100.0% zeros")
  expect_equal(read_design(huge, depth = "ignore", scale = "counts")$counts, data$counts)
  previous <- options(zipgm.max_memory = 1e9)
  on.exit(options(previous))
  expect_refused(as.matrix(data), "memory", "20 GB")
})
