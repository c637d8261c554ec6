select_rows <- function(tests, taxon) tidy(tests)[match(taxon, tests$taxon), ]

test_that("the example's taxa are significant from a table or a fit, under each hypothesis", {
  fit <- example_fit(groups = "subject")
  tests <- taxon_tests(fit)
  expect_true(all(gut_example$truth$taxa %in% selected_taxa(tests)$taxon))
  expect_identical(tests$q_value, tests$q_marginal)
  expect_false(is.unsorted(tests$q_value))
  expect_equal(tests$Phylum, gut_example$taxonomy[tests$taxon, "Phylum"])
  direct <- with(gut_example, taxon_tests(
    counts, "diagnosis", samples = samples, taxonomy = taxonomy, groups = "subject"
  ))
  expect_equal(tidy(direct), tidy(tests))
  both <- taxon_tests(fit, hypothesis = "both")
  expect_setequal(selected_taxa(both)$taxon, gut_example$truth$taxa)
  expect_equal(both$q_value, p.adjust(pmax(both$p_conditional, both$p_marginal), "BH"))
  conditional <- taxon_tests(fit, hypothesis = "conditional")
  expect_identical(conditional$q_value, conditional$q_conditional)
})

test_that("the seed, the threads and the order of samples and taxa do not matter", {
  set.seed(1)
  x <- community_counts(80, 150)
  y <- log1p(x[, 4]) + rnorm(80)
  state <- .Random.seed
  tests <- taxon_tests(x, y, threads = 1)
  expect_identical(.Random.seed, state)
  expect_identical(taxon_tests(x, y, threads = 2), tests)
  expect_equal(tidy(taxon_tests(x[80:1, 150:1], rev(y))), tidy(tests), tolerance = 1e-6)
})

test_that("every type of outcome, table and fit finds a changed taxon, with its signs", {
  set.seed(2)
  level <- rep(1:3, 70)
  x <- community_counts(210, 15, 8^outer(level == 3, 1:15 == 12))
  results <- list(
    taxon_tests(x, level == 3), taxon_tests(x, letters[level]), taxon_tests(x, ordered(level)),
    taxon_tests(x, exp(level + rnorm(210, sd = 0.2))), taxon_tests(x / rowSums(x), level == 3),
    taxon_tests(log1p(x), level == 3, transform = "none"),
    taxon_tests(empty_model(x, level == 3, family = "poisson")),
    taxon_tests(empty_model(x, level == 3, transform = "alr"))
  )
  for (tests in results) {
    first <- tests[1, ]
    expect_equal(first$taxon, "t12")
    expect_lt(first$q_value, 0.01)
    effects <- c(
      "statistic", "estimate", "conf_low", "presence", "abundance", "z_abundance_conditional"
    )
    expect_true(all(first[effects] > 0))
  }
  expect_equal(results[[2]]$level[1], "c")
  expect_equal(tidy(results[[3]]), tidy(taxon_tests(x, level)))
  presences <- select_rows(taxon_tests(x > 0, level == 3), "t12")
  expect_equal(presences$estimate, presences$prevalence - presences$prevalence_baseline)
  expect_true(is.na(presences$log2_fold_change))
})

test_that("`baseline` reverses the effects, and the printout names the direction", {
  set.seed(3)
  y <- rep(c("control", "case"), each = 30)
  x <- community_counts(60, 10, 4^outer(y == "case", 1:10 == 4))
  default <- taxon_tests(x, y)
  reversed <- taxon_tests(x, y, baseline = "control")
  expect_match(printed(default), "control against case")
  expect_match(printed(reversed), "case against control")
  expect_equal(reversed$log2_fold_change, -default$log2_fold_change)
  expect_equal(reversed$q_value, default$q_value)
  expect_refused(taxon_tests(x, y, baseline = "healthy"), pattern = '"case", "control"')
})

test_that("rare markers are significant, and their fold change is a lower bound", {
  set.seed(4)
  x <- cbind(community_counts(400, 40), marker = ifelse(1:400 <= 12, 300, 0))
  marker <- select_rows(taxon_tests(x, 1:400 <= 40), "marker")
  expect_lt(marker$q_value, 1e-4)
  expect_true(marker$absent_in_class && marker$conf_high == Inf && marker$conf_low > 0)
  expect_equal(c(marker$prevalence, marker$prevalence_baseline), c(0.3, 0))
  expect_true(is.na(marker$abundance) && is.na(marker$p_conditional))
  y <- rep(0:1, 8)
  x <- cbind(community_counts(16, 99), marker = y * rpois(16, 40))
  expect_lte(select_rows(taxon_tests(x, y), "marker")$q_value, 0.1)
})

test_that("taxa that are not tested keep their rows and say why", {
  set.seed(3)
  x <- cbind(
    community_counts(100, 6), five = rep(c(2, 0), c(5, 95)), four = rep(1:0, c(4, 96)), none = 0
  )
  tests <- taxon_tests(x, rep(0:1, 50))
  rows <- select_rows(tests, c("five", "four", "none"))
  expect_equal(rows$reason, c(NA, "in under 5 samples", "absent"))
  expect_equal(is.na(tests$p_value), !is.na(tests$reason))
  expect_identical(
    select_rows(taxon_tests(x, rep(0:1, 50), min_prevalence = 0.1), "five")$reason, "rare"
  )
})

test_that("a load or a spike-in gives absolute effects when most taxa fall", {
  set.seed(5)
  y <- rep(0:1, each = 40)
  cells <- matrix(exp(rnorm(80 * 24, 0, 0.7)), 80) / 8^outer(y, 1:24 <= 16)
  cells <- cbind(cells, 1, deparse.level = 0)
  x <- matrix(
    rpois(length(cells), 3e4 * cells / rowSums(cells)), 80, dimnames = list(NULL, paste0("t", 1:25))
  )
  for (tests in list(
    taxon_tests(x, y, reference = "t25"), taxon_tests(x, y, load = rowSums(cells))
  )) {
    rows <- select_rows(tests, paste0("t", 1:24))
    expect_lt(max(abs(rows$log2_fold_change - rep(c(-3, 0), c(16, 8)))), 0.75)
    expect_equal(median(rows$abundance[1:16]), -log(8), tolerance = 0.05)
    expect_match(printed(tests), "Effects are absolute")
  }
  fit <- empty_model(x, y, transform = "alr", reference = "t25")
  expect_equal(tidy(taxon_tests(fit)), tidy(taxon_tests(x, y)))
  expect_match(printed(taxon_tests(x, y)), "relative to the reference taxa.* Many taxa change")
  x[3, 25] <- 0
  expect_refused(taxon_tests(x, y, reference = "t25"), "reference", "sample_3")
  expect_refused(taxon_tests(x, y, load = log(rowSums(cells)) - 3), "load", "logarithm")
})

test_that("what cannot be tested is refused", {
  set.seed(7)
  x <- community_counts(24, 4)
  y <- rep(0:1, 12)
  expect_refused(taxon_tests(x), "outcome", "needs an outcome")
  expect_refused(taxon_tests(empty_model(x, NULL)), "outcome")
  expect_refused(taxon_tests(empty_model(x, y), covariates = 1:24), pattern = "read its data")
  expect_refused(taxon_tests(x, y, groups = rep(1:2, each = 12)), "groups", "two values.*arms")
  expect_refused(taxon_tests(diag(24), y), "no_taxa", "under 5 samples")
  expect_refused(taxon_tests(x, y, load = 1:24, transform = "none"), pattern = "no effect")
})

test_that("a class of blanks does not thin the classes that are compared", {
  set.seed(8)
  y <- rep(c("a", "b"), 30)
  x <- community_counts(60, 40, 3^outer(y == "b", 1:40 %in% 21:28))
  blanks <- thinned(x[1:3, ], 30 / rowSums(x[1:3, ]))
  with_blanks <- taxon_tests(unname(rbind(x, blanks)), c(y, rep("blank", 3)))
  expect_gte(nrow(selected_taxa(with_blanks)), 0.7 * nrow(selected_taxa(taxon_tests(x, y))))
})

test_that("`effect_size` agrees with the test in every design", {
  set.seed(9)
  samples <- expand.grid(week = 0:3, mouse = 1:24)
  samples <- transform(samples, cage = (mouse + 2) %/% 3, arm = mouse > 12, site = mouse %% 3)
  fold <- exp(outer(samples$arm + samples$week / 3, rnorm(30, 0, 0.5)))
  x <- community_counts(96, 30, fold, subject = samples$mouse)
  for (tests in list(
    taxon_tests(x, ~ arm * week, samples = samples, groups = c("cage", "mouse")),
    taxon_tests(x, factor(samples$week), cohort = samples$site),
    taxon_tests(x, survival::Surv(rexp(96, exp(samples$arm)), rep(1, 96)))
  )) {
    expect_identical(sign(tests$effect_size), sign(tests$statistic))
    expect_identical(tests$effect_size_low * tests$effect_size_high > 0, tests$p_marginal < 0.05)
  }
})
