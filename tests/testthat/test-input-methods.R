study <- simulate_study()
data <- microbiome_data(study$counts, study$samples)

test_that("samples are selected by position, flag or name, with their sample data", {
  expected <- microbiome_data(study$counts[c(2, 5), ], study$samples[c(2, 5), ])
  for (i in list(c(2, 5), 1:24 %in% c(2, 5), c("2-gut", "5-gut"), factor(c("2-gut", "5-gut")))) {
    expect_identical(data[i, ], expected)
  }
  for (i in list(25, c(1, 1), "other", FALSE)) {
    expect_refused(data[i, ], pattern = "each once")
  }
  expect_identical(utils::head(data, 2), data[1:2, ])
  expect_refused(data[, 1:3], pattern = "totals")
})

test_that("a table is no result", {
  expect_refused(selected_taxa(data), pattern = "microbiome_data")
  expect_refused(edge_table(data), pattern = "microbiome_data")
})
