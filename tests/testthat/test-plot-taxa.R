study <- simulate_effect_study()
run_tests <- function(y, ...) taxon_tests(study$counts, y, samples = study$samples, ...)
tests <- taxon_tests(example_fit(covariates = ~ age + site, groups = "subject"))
get_measure <- function(plot, pattern) plot$data[grepl(pattern, plot$data$measure), ]

test_that("both effect sizes are drawn, with an interval only for discoveries", {
  drawn <- plot(tests, taxa = tests$taxon[c(1, 30)])
  expect_identical(get_measure(drawn, "Effect size")$estimate, tests$effect_size[c(1, 30)])
  expect_identical(get_measure(drawn, "fold")$conf_low, c(tests$conf_low[1], NA))
  expect_identical(drawn$labels$title, "ibd against healthy")
  expect_match(drawn$labels$subtitle, "^1 of [0-9]+ discoveries .*; 1 not significant")
})

test_that("a taxon has the colour of its effect_size in every panel", {
  tests$estimate <- -abs(tests$estimate)
  for (type in c("effects", "parts", "volcano")) {
    points <- subset(plot(tests, type)$data, is_significant)
    expect_identical(points$side == "positive", points$effect_size > 0)
  }
})

test_that("both directions are drawn, however many more discoveries one of them has", {
  tests$q_value <- seq_len(60) / 1000
  tests$statistic <- tests$effect_size <- rep(c(0.5, -0.5), c(54, 6))
  drawn <- plot(tests, n = 10)
  expect_identical(
    c(table(get_measure(drawn, "Effect size")$side))[1:2], c(positive = 5L, negative = 5L)
  )
  expect_identical(
    drawn$scales$get_scales("colour")$labels,
    c("higher in ibd than in healthy (5 of 54)", "higher in healthy than in ibd (5 of 6)")
  )
})

test_that("a bound is an arrow from its finite endpoint", {
  tests <- run_tests("status")
  drawn <- plot(tests, taxa = "Casimonas")
  is_arrow <- vapply(drawn$layers, function(layer) inherits(layer$geom, "GeomSegment"), TRUE)
  arrow <- ggplot2::layer_data(drawn, which(is_arrow))
  expect_identical(c(arrow$x, arrow$xend), c(tests$conf_high[tests$taxon == "Casimonas"], -Inf))
  expect_draws(drawn)
})

test_that("each comparison has a panel, which states the unit of a number", {
  expect_identical(
    levels(plot(run_tests("arm"), taxa = colnames(study$counts))$data$panel),
    c("b against a", "c against a")
  )
  terms <- run_tests(~ status + date)
  points <- get_measure(plot(terms, fdr = 1e-4), "fold")
  expect_identical(levels(points$panel), c("control against case", "per 100 days of date"))
  expect_equal(
    points$estimate[points$term == "date"], 100 * terms$estimate[terms$term == "date"][1]
  )
})

test_that("a significant effect per day is as coloured in a heatmap as one between classes", {
  drawn <- plot(run_tests(~ status + date), "heatmap", fdr = 1e-4)
  fill <- ggplot2::layer_data(drawn)$fill[drawn$data$is_marked]
  expect_gte(length(fill), 3)
  expect_true(all(apply(grDevices::col2rgb(fill), 2, min) < 128))
})

test_that("a forest plot shows the heterogeneity of the estimates that it draws", {
  drawn <- plot(run_tests("status", cohort = "site"), "cohorts", taxa = "Augmentia")
  cohorts <- drawn$data[!drawn$data$is_pooled, ]
  pooled <- stats::weighted.mean(cohorts$estimate, cohorts$std_error^-2)
  cochran_q <- sum(((cohorts$estimate - pooled) / cohorts$std_error)^2)
  expect_equal(drawn$data$estimate[drawn$data$is_pooled], pooled)
  expect_equal(sum(cohorts$weight), 1)
  expect_identical(levels(cohorts$title), sprintf(
    "Augmentia\nQ test p = %s\nI-squared = %.0f%%",
    signif(stats::pchisq(cochran_q, 1, lower.tail = FALSE), 2), 100 * max(1 - 1 / cochran_q, 0)
  ))
  expect_identical(drawn$labels$x, "log2 fold change, control against case")
  expect_draws(drawn)
})

test_that("a printed label selects its taxon", {
  colnames(study$counts)[1] <- "k__Bacteria;p__Firmicutes;g__Blautia;s__obeum"
  tests <- taxon_tests(study$counts, study$samples$status)
  expect_match(printed(tests), " Blautia obeum ")
  expect_identical(
    unique(plot(tests, taxa = "Blautia obeum")$data$taxon), colnames(study$counts)[1]
  )
  expect_refused(plot(tests, "data", taxa = "Yeti"), pattern = "Yeti")
})

test_that("a taxon's samples are drawn with their zeros apart", {
  points <- plot(tests, "data", taxa = "Fusobacterium")$data
  percentages <- 100 * prop.table(gut_example$counts, 1)[, "Fusobacterium"]
  expect_equal(points$value, unname(percentages))
  expect_length(unique(points$height[percentages == 0]), 1)
  expect_lt(max(points$height[percentages == 0]), min(points$height[percentages > 0]))
  outcomes <- list(
    "site", ~ status * time, ~ status + arm, survival::Surv(study$samples$time, rep(1, 120))
  )
  for (y in outcomes) expect_draws(plot(run_tests(y, groups = "mouse"), "data", n = 2))
})

test_that("the samples of a curve are drawn along its variable", {
  tests <- taxon_tests(gut_example$counts, ~ splines::ns(age, 2), samples = gut_example$samples)
  drawn <- plot(tests, "data", taxa = "Blautia")
  expect_identical(drawn$labels$x, "age")
  expect_equal(drawn$data$x, gut_example$samples$age)
})
