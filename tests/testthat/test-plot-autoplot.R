test_that("every result that has a plot has the same from autoplot()", {
  registered <- getNamespaceInfo("zipgm", "S3methods")
  classes <- function(generic) unlist(registered[unlist(registered[, 1]) == generic, 2])
  expect_setequal(classes("autoplot"), classes("plot"))
  tests <- taxon_tests(gut_example$counts, gut_example$samples$diagnosis)
  expect_identical(ggplot2::autoplot(tests, "volcano")$data, plot(tests, "volcano")$data)
})
