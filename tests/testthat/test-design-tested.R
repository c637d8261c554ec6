set.seed(1)
samples <- expand.grid(week = c(0, 2, 4, 8), subject = 1:30)
samples$arm <- c("low", "high", "placebo")[samples$subject %% 3 + 1]
samples$site <- ifelse(samples$subject > 15, "north", "south")
fold <- exp(
  outer(samples$arm == "high", 2 * (1:12 == 3)) + outer(samples$week, 0.2 * (1:12 == 5)) +
    outer(samples$week %in% c(2, 4), 1.5 * (1:12 == 7))
)
x <- community_counts(120, 12, fold, correlation = 0, subject = samples$subject)
run <- function(y, ...) taxon_tests(x, y, ..., samples = samples, groups = "subject")
effect <- function(tests, taxon, term, column = "log2_fold_change") {
  tests[[column]][tests$taxon == taxon & tests$term == term]
}

test_that("a term is tested given the others, but not given its own interactions", {
  crossed <- run(~ arm * week, baseline = "placebo")
  expect_identical(unique(crossed$term), c("arm", "week", "arm:week"))
  expect_equal(tidy(crossed)[1:24, ], tidy(run(~ arm + week, baseline = c(arm = "placebo"))))
  expect_equal(effect(crossed, "t5", "week"), 0.2 / log(2), tolerance = 0.3)
  expect_identical(effect(crossed, "t3", "arm", "level"), "high")
  expect_true(all(is.na(crossed$p_conditional[crossed$term == "arm:week"])))
  expect_equal(tidy(run(~arm)), tidy(run("arm")))
})

test_that("an effect is per unit of its variable", {
  weeks <- run(~week)
  days <- run(~ I(7 * week))
  expect_equal(7 * days$log2_fold_change, weeks$log2_fold_change)
  expect_equal(days$p_value, weeks$p_value)
})

test_that("a spline is one term, and finds a change that comes and goes", {
  tests <- run(~ splines::ns(week, 3))
  expect_true(all(c("t5", "t7") %in% selected_taxa(tests, fdr = 0.001)$taxon))
  expect_identical(nrow(tests), 12L)
  expect_true(all(is.na(tests$estimate)))
  expect_draws(plot(tests))
})

test_that("contrasts compare the classes that they name, and share their q-values", {
  pairs <- run("arm", contrasts = "pairwise", baseline = "placebo")
  terms <- c("high against placebo", "low against placebo", "low against high")
  expect_identical(unique(pairs$term), terms)
  expect_identical(
    unique(run("arm", contrasts = "baseline", baseline = "placebo")$term), terms[1:2]
  )
  two <- samples$arm != "low"
  alone <- taxon_tests(
    x[two, ], samples$arm[two], groups = samples$subject[two], baseline = "placebo"
  )
  columns <- c("p_value", "log2_fold_change", "prevalence", "prevalence_baseline")
  first <- pairs[pairs$term == terms[1], ]
  expect_equal(
    first[order(first$taxon), columns], alone[order(alone$taxon), columns], ignore_attr = TRUE
  )
  expect_equal(pairs$q_conditional, p.adjust(pairs$p_conditional, "BH"))

  weights <- rbind(drug = c(low = 0.5, high = 0.5, placebo = -1), twice = c(0, 2, -2))
  own <- run("arm", contrasts = weights)
  expect_equal(effect(own, "t3", "twice"), 2 * effect(pairs, "t3", terms[1]))
  halves <- (effect(pairs, "t3", terms[1]) + effect(pairs, "t3", terms[2])) / 2
  expect_equal(effect(own, "t3", "drug"), halves, tolerance = 0.15)
  expect_refused(run("arm", contrasts = weights + 1), pattern = "sum to 0")
  expect_refused(run("arm", contrasts = unname(weights)), pattern = "a name for each row")
  expect_refused(run("arm", contrasts = weights[1, ]), pattern = "must be a numeric matrix")
  expect_refused(run("week", contrasts = "pairwise"), pattern = "variable of classes")
})

test_that("a design that cannot answer the question is refused with the reason", {
  expect_refused(run("site", cohort = "site"), "confounded", "cohorts")
  expect_refused(run(~ arm + factor(subject)), "outcome", "one subject")
  expect_refused(run("arm", covariates = ~ factor(subject)), "covariates", "determines")
  expect_refused(run(~ week + I(2 * week)), "confounded", "other terms")
  expect_refused(run(~ I(subject == 1)), "outcome", "one subject")
  expect_refused(run(~week, covariates = ~ site:week), "covariates", "week")
  expect_refused(run(~1), pattern = "no term")
})
