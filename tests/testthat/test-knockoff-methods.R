select_example_taxa <- function(...) {
  withr::with_seed(1, knockoff_select(gut_example$counts, "diagnosis",
    samples = gut_example$samples, taxonomy = gut_example$taxonomy, ...
  ))
}

test_that("a selection states its error guarantee", {
  expect_match(printed(select_example_taxa()), "false discovery rate is at most 0.1")
  for (rule in list("stats", "gaps", "knockoff+", 0.05)) {
    expect_match(
      printed(select_example_taxa(method = "revisited", rule = rule)), "No error guarantee"
    )
  }
  expect_match(printed(select_example_taxa(method = "fixed")), "need a Gaussian outcome")
  expect_match(printed(select_example_taxa(rule = "knockoff")), "No error guarantee")
})

test_that("tables, summary and plot of a selection agree", {
  selection <- select_example_taxa(covariates = ~age, groups = "subject", fdr = 0.2)
  selected <- selected_taxa(selection)
  expect_gt(nrow(selected), 0)
  expect_equal(selected$taxon, names(sort(-selection$w[selection$w >= selection$threshold])))
  expect_true(all(c("w", "direction", "abundance", "presence", "Genus") %in% names(selected)))
  expect_equal(tidy(selection)$taxon, names(selection$w))
  expect_equal(summary(selection)$selected, nrow(selected))
  layer_data <- ggplot2::ggplot_build(plot(selection))$data
  expect_equal(layer_data[[2]]$xintercept, c(-1, 1) * selection$threshold)
  expect_equal(sum(layer_data[[3]]$colour == get_colours("blue")), nrow(selected))
  expect_equal(sum(layer_data[[3]]$shape == 25), with(tidy(selection), sum(w > 0 & direction < 0)))
  expect_match(levels(plot(selection)$data$direction), "in ibd than in healthy")
  expect_draws(plot(selection))
  expect_error(edge_table(selection), "edges", class = "zipgm_error_argument")
})

test_that("tables, summary and plot of a network agree", {
  network <- withr::with_seed(2, knockoff_network(gut_example$counts, threads = 1))
  edges <- edge_table(network)
  expect_gt(nrow(edges), 0)
  expect_false(is.unsorted(-edges$w))
  expect_equal(edges$w, pmin(edges$w_from, edges$w_to))
  expect_setequal(selected_taxa(network)$taxon, c(edges$from, edges$to))
  expect_equal(summary(network)$edges, nrow(edges))
  expect_match(printed(network), paste("Selected", nrow(edges), "edges"))
  count_layer_rows <- function(...) vapply(ggplot2::ggplot_build(plot(network, ...))$data, nrow, 1)
  expect_equal(count_layer_rows()[1], nrow(edges))
  expect_equal(count_layer_rows(what = "statistics")[3], nrow(tidy(network)))
})

test_that("empty results print, plot and export, and results are plain data", {
  x <- withr::with_seed(3, matrix(rnorm(200), 40))
  results <- list(
    select_example_taxa(rule = 1e6), select_example_taxa(method = "revisited", rule = 1e6),
    select_example_taxa(fdr = 0.001),
    knockoff_network(x, fdr = 0.001, transform = "none", threads = 1),
    knockoff_network(x, "revisited", rule = 1e6, transform = "none", threads = 1)
  )
  for (result in results) {
    expect_match(printed(result), "No (taxon|edge) was selected")
    expect_equal(nrow(selected_taxa(result)), 0)
    expect_equal(nrow(summary(result)), 1)
    expect_s3_class(ggplot2::ggplot_build(plot(result)), "ggplot_built")
    expect_true(all(rapply(unclass(result), is.atomic)))
    expect_equal(result$format_version, format_version)
  }
  expect_named(edge_table(results[[4]]), c(edge_columns, "w", "w_from", "w_to"))
})
