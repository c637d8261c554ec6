count_discoveries <- function(x, y, ...) {
  c(
    selection = nrow(selected_taxa(knockoff_select(x, y, ..., threads = 1))),
    comparison = nrow(edge_table(compare_networks(x, y, ..., threads = 1)))
  )
}

test_that("classes of unequal depth give no discoveries, however the table is encoded", {
  set.seed(1)
  y <- gl(2, 60)
  counts <- vapply(rep(encodings, 3), function(encode) {
    x <- simulate_community(120, 25)
    x[] <- rbinom(length(x), x, ifelse(y == 2, 0.25, 1))
    count_discoveries(encode(x), y)
  }, c(1, 1))
  expect_level(counts[1, ] > 0)
  expect_level(counts[2, ] > 0)
})

test_that("a class of blanks is excluded with a warning, and a merely shallower one is not", {
  set.seed(2)
  x <- gut_example$counts
  y <- as.character(gut_example$samples$diagnosis)
  blanks <- t(rmultinom(3, 10, colSums(x)))
  with_blanks <- list(`rownames<-`(rbind(x, blanks), NULL), c(y, rep("blank", 3)), threads = 1)
  for (method in list(knockoff_select, compare_networks)) {
    expected <- withr::with_seed(3, tidy(method(x, y, threads = 1)))
    expect_warning(
      result <- withr::with_seed(3, do.call(method, with_blanks)), "blank",
      class = "zipgm_warning_shallow_class"
    )
    expect_equal(tidy(result), expected)
    expect_match(printed(result), "Excluded the samples of blank")
  }
  classes <- gl(3, 1, 200)
  x[] <- rbinom(length(x), x, ifelse(classes == 3, 0.1, 1))
  expect_length(exclude_shallow_classes(read_design(x, classes))$y, 200)
})

test_that("a joined table's cohorts are adjusted for", {
  set.seed(4)
  tables <- lapply(c(first = 0, second = 1), function(shift) {
    x <- simulate_community(100, 12, depth = 1e5)
    x[, 8:10] <- x[, 8:10] * (1 + 30 * shift)
    rownames(x) <- paste0(rownames(x), "_", shift)
    microbiome_data(x, data.frame(y = runif(100) < 0.2 + 0.6 * shift, row.names = rownames(x)))
  })
  joined <- microbiome_data(tables)
  stacked <- list(as.matrix(joined), joined$samples$y)
  cohort <- gl(2, 100, labels = names(tables))
  for (name in c("zipgm_network", "compare_networks", "knockoff_select", "knockoff_network")) {
    run <- function(...) withr::with_seed(5, data_entries[[name]](...))
    result <- run(joined, "y")
    expect_match(printed(result), "Adjusted for cohort")
    expect_equal(tidy(result), tidy(run(stacked[[1]], stacked[[2]], cohort = cohort)))
  }
  expect_gt(nrow(edge_table(zipgm_network(stacked[[1]], threads = 1))), 1)
})
