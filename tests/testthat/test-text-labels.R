test_that("shortened names retain the parts in which they differ", {
  terms <- c("dietKeto:facilityNorth", "dietKeto:facilitySouth", "dietChow:facilityNorth", "age")
  expect_identical(
    truncate_names(terms, 14), c("dietKe...North", "dietKe...South", "dietCh...North", "age")
  )
  for (names in list(
    paste0("treatment arm ", 1:3, " at the first visit"), paste0("long common prefix ", 1:12),
    paste0(c("a", "b"), " and a long common suffix")
  )) {
    labels <- truncate_names(names, 14)
    expect_identical(anyDuplicated(labels), 0L)
    expect_lte(max(nchar(labels)), 14)
  }
})
