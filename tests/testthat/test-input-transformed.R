counts <- gut_example$counts[1:30, ] + 0
proportions <- prop.table(counts, 1)
is_common <- colMeans(counts > 0) > 0.3

test_that("transformed values are refused by name, and analysed under `transform = \"none\"`", {
  rank_nonzero <- function(x) replace(x, x > 0, rank(x[x > 0]))
  tables <- list(
    Hellinger = sqrt(proportions), Hellinger = round(sqrt(proportions), 3)[, is_common],
    Hellinger = sqrt(counts), Hellinger = counts / sqrt(rowSums(counts^2)),
    arcsine = asin(sqrt(proportions)), roots = proportions^0.25, roots = counts^(1 / 3),
    arcsine = 2 * asin(sqrt(proportions)), logarithms = asinh(counts),
    logarithms = round(log10(counts + 1), 2), logarithms = log1p(100 * proportions),
    logarithms = log2(1e6 * proportions + 1)[, is_common],
    logarithms = log2(counts / stats::qunif(ppoints(30), 0.5, 2) + 1),
    ranks = t(apply(counts, 1, rank)), ranks = apply(counts, 2, rank_nonzero),
    ranks = t(apply(counts, 1, function(x) rank_nonzero(x) / sum(x > 0))),
    maximum = counts / apply(counts, 1, max),
    mean = t(t(counts) * colSums(counts > 0) / colSums(counts))
  )
  for (index in seq_along(tables)) {
    expect_refused(read_design(tables[[index]]), "values", names(tables)[index])
    expect_read_as(read_design(tables[[index]], scale = "values")$counts, tables[[index]])
  }
  expect_match(printed(microbiome_data(tables[[1]])), "contains roots")
  one_sample <- sqrt(proportions)[1, ]
  expect_refused(read_new_design(read_design(counts)$template, one_sample), "values", "Hellinger")
  expect_refused(read_design(scale(counts)), "values", "negative")
})

test_that("abundances in any unit are not taken for transformed values", {
  withr::local_seed(1)
  tables <- list(
    counts, counts > 0, counts / 2, counts + 0.5, proportions, proportions[1:3, is_common],
    round(100 * proportions, 1), 1e6 * proportions[, is_common], counts * stats::runif(30, 0.5, 2),
    t(t(counts) / stats::runif(60, 1, 5)), cbind(proportions / 2, spike = 20)
  )
  for (table in tables) expect_null(microbiome_data(table)$transformation)
})

test_that("an assay is chosen by `assay`, and its name may reveal a transformation", {
  skip_if_not_installed("SummarizedExperiment")
  new_experiment <- function(...) SummarizedExperiment::SummarizedExperiment(lapply(list(...), t))
  experiment <- new_experiment(hellinger = sqrt(proportions), relabundance = proportions)
  expect_read_as(microbiome_data(experiment), proportions)
  expect_read_as(microbiome_data(experiment, assay = "hellinger"), sqrt(proportions))
  expect_read_as(microbiome_data(new_experiment(total = proportions, Counts = counts)), counts)
  expect_refused(microbiome_data(experiment, assay = "counts"), "argument", "relabundance")
  expect_refused(microbiome_data(counts, assay = "counts"), "argument", "SummarizedExperiment")
  expect_refused(read_design(new_experiment(PA = counts > 0)), "values", 'assay "PA"')
  transformed <- c(
    "alr", "chi.square", "clr", "css", "frequency", "Hellinger", "log", "Log10", "log2", "max",
    "normalize", "pa", "philr", "pseudocount", "range", "rank", "rclr", "rrank", "standardize", "z",
    "logCPM", "counts_clr", "clrCounts", "VST", "presence_absence", "ranked", "asinh"
  )
  expect_false(anyNA(infer_assay_transformations(transformed)))
  abundances <- c(
    "counts", "relabundance", "total", "relative_abundance", "metaphlan", "catalog", ""
  )
  expect_true(all(is.na(infer_assay_transformations(abundances))))
})
