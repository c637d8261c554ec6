study <- simulate_study()
counts <- study$counts

test_that("each type of evidence transposes a table with taxa in rows", {
  taxonomy <- data.frame(Genus = letters[1:6], row.names = colnames(counts))
  expect_read_as(microbiome_data(t(counts), taxa_are_rows = TRUE), counts)
  expect_read_as(microbiome_data(t(counts), study$samples), counts)
  expect_read_as(microbiome_data(t(counts), taxonomy = taxonomy), counts)
  expect_read_as(microbiome_data(as_id_frame(t(counts), "#OTU ID")), counts)
  expect_read_as(read_design(t(counts), study$y)$counts, counts)
  colnames(counts) <- paste0("ASV", 1:6)
  expect_read_as(microbiome_data(t(counts)), counts)
})

test_that("a square table is oriented by names", {
  square <- counts[1:6, ]
  expect_read_as(microbiome_data(t(square), study$samples[1:6, ]), square)
  expect_read_as(read_design(t(square), setNames(study$y, rownames(counts)))$counts, square)
})

test_that("with no evidence samples are rows, and the printout states it", {
  expect_output(print(microbiome_data(counts)), "Rows were taken as samples")
  expect_length(microbiome_data(counts, study$samples)$notes, 0)
})

test_that("conflicting evidence is refused with both dimensions", {
  expect_refused(
    microbiome_data(counts, study$samples, taxa_are_rows = TRUE), "orientation",
    "24 rows and 6 columns"
  )
  expect_refused(read_design(counts, 1:6, samples = study$samples), "orientation", "length of `y`")
  expect_refused(read_design(as_id_frame(counts), 1:6), "orientation", "labels")
  expect_refused(read_design(counts, 1:7), "length", "24 samples by 6 taxa")
})

test_that("a number of covariate names is not a number of samples", {
  read <- read_design(counts[, 1:2], "status", c("age", "site"), samples = study$samples)
  expect_identical(dim(read$counts), c(24L, 2L))
})
