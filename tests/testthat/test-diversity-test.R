gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
first_visits <- !duplicated(gut_example$samples$subject)
counts <- as.matrix(gut_example$counts)[first_visits, ]
samples <- gut_example$samples[first_visits, ]

test_that("the measures of a table as it stands are vegan's and ecodive's", {
  skip_if_not_installed("vegan")
  diversity <- test_diversity(counts, samples$diagnosis,
    alpha = c("richness", "shannon", "simpson", "inverse_simpson", "pielou"), depth = "ignore"
  )
  values <- tidy(diversity, by = "sample")
  expect_equal(values$richness, unname(rowSums(counts > 0)))
  expect_equal(values$shannon, unname(vegan::diversity(counts)))
  expect_equal(values$simpson, unname(vegan::diversity(counts, "simpson")))
  expect_equal(values$inverse_simpson, 1 / (1 - values$simpson))
  expect_equal(values$pielou, values$shannon / log(values$richness))
  distances <- list(
    bray = vegan::vegdist(counts / rowSums(counts)), jaccard = ecodive::jaccard(counts, cpus = 1),
    aitchison = ecodive::aitchison(counts, pseudocount = 1, cpus = 1)
  )
  expected <- test_diversity(counts, samples$diagnosis, alpha = NULL, beta = distances)
  expect_equal(tidy(diversity[6:8, ]), tidy(expected), ignore_attr = TRUE)
  coordinates <- stats::cmdscale(distances$bray, 2)
  expect_equal(abs(values$bray_axis_2), abs(unname(coordinates[, 2])), tolerance = 1e-6)
})

test_that("R squared of a dist is that of adonis2(), whatever the order of its samples", {
  skip_if_not_installed("vegan")
  distance <- vegan::vegdist(counts)
  expected <- vegan::adonis2(distance ~ age + diet, samples, permutations = 0, by = "terms")
  diversity <- test_diversity(counts, "diet",
    covariates = ~age, samples = samples, alpha = NULL, beta = vegan::vegdist(counts[100:1, ])
  )
  expect_equal(diversity$r_squared, expected$R2[2])
})

test_that("p-values agree with Wilcoxon's test, and with permutation", {
  skip_if_not_installed("vegan")
  withr::local_seed(1)
  y <- samples$site
  diversity <- test_diversity(counts, y, alpha = "shannon", beta = "bray", depth = "ignore")
  shannon <- vegan::diversity(counts)
  expect_equal(diversity$p_value[1], stats::wilcox.test(shannon ~ y)$p.value, tolerance = 0.05)
  expect_equal(diversity$estimate[1], unname(diff(tapply(shannon, y, mean))), ignore_attr = TRUE)
  expected <- vegan::adonis2(counts / rowSums(counts) ~ y, permutations = 999)$`Pr(>F)`[1]
  expect_lt(abs(diversity$p_value[2] - expected), 0.04)
})

test_that("a result depends on neither the seed nor the order of samples, taxa and classes", {
  run <- function(rows, columns, baseline) {
    test_diversity(gut_example$counts[rows, columns], "diet",
      samples = gut_example$samples, groups = "subject", baseline = baseline
    )
  }
  withr::local_seed(1)
  first <- run(seq_len(nrow(gut)), seq_len(ncol(gut)), "omnivore")
  second <- run(sample(nrow(gut)), sample(ncol(gut)), "omnivore")
  expect_equal(tidy(first), tidy(second), tolerance = 1e-6)
  third <- run(seq_len(nrow(gut)), seq_len(ncol(gut)), "vegan")
  expect_equal(first$p_value, third$p_value, tolerance = 1e-6)
})

test_that("a class with fewer reads does not have less diversity", {
  withr::local_seed(1)
  y <- gl(2, 60)
  deep <- simulate_community(120, 150)
  thinned <- replace(deep, TRUE, stats::rbinom(length(deep), deep, c(1, 0.1)[y]))
  expect_lt(max(test_diversity(thinned, y, depth = "ignore")$p_value[c(1, 5)]), 1e-6)
  for (table in list(thinned, signif(thinned / rowSums(thinned), 3))) {
    diversity <- test_diversity(table, y)
    expect_gt(min(diversity$p_value, diversity$p_dispersion), 0.01)
  }
})

test_that("a small dispersed class is reported as dispersion, and not as location", {
  withr::local_seed(1)
  y <- seq_len(90) <= 15
  values <- matrix(stats::rnorm(90 * 40), 90, dimnames = list(NULL, paste0("taxon", 1:40))) *
    (1 + y)
  run <- function(x) test_diversity(x, y, transform = "none", alpha = NULL, beta = "euclidean")
  null <- run(values)
  expect_gt(null$p_value, 0.05)
  expect_lt(null$p_dispersion, 1e-6)
  shifted <- run(values + y)
  expect_lt(shifted$p_value, 0.001)
  expect_true(shifted$conf_low < sqrt(40) && sqrt(40) < shifted$conf_high)
})

test_that("copies of a sample add no evidence, and pairs are compared within subjects", {
  run <- function(rows, ...) {
    test_diversity(unname(counts[rows, ]), samples$site[rows], alpha = NULL, depth = "ignore", ...)
  }
  rows <- rep(1:40, 3)
  expect_equal(run(rows, groups = rows)$p_value, run(1:40)$p_value, tolerance = 1e-6)
  withr::local_seed(1)
  subject <- rep(1:12, each = 2)
  is_after <- rep(c(FALSE, TRUE), 12)
  values <- matrix(stats::rnorm(12 * 30, 0, 5), 12)[subject, ] + stats::rnorm(24 * 30) + 0.7 *
    is_after
  run <- function(...) {
    test_diversity(values, is_after, transform = "none", alpha = NULL, beta = "euclidean", ...)
  }
  expect_lt(run(groups = subject)$p_value, 0.001)
  expect_gt(run()$p_value, 0.5)
})

test_that("the test of dispersion agrees with betadisper(), and allows for a skewed index", {
  skip_if_not_installed("vegan")
  withr::local_seed(1)
  y <- gl(2, 100)
  distance <- stats::dist(matrix(stats::rnorm(200 * 10), 200) * c(1, 1.07)[y])
  run <- function(x) test_diversity(unname(gut_example$counts), y, alpha = NULL, beta = x)
  expected <- stats::anova(vegan::betadisper(distance, y, type = "centroid"))$`Pr(>F)`[1]
  expect_equal(stats::qnorm(run(distance)$p_dispersion), stats::qnorm(expected), tolerance = 0.05)
  # For skewed values, the variance is that of the test about medians (Brown and Forsythe 1974).
  index <- stats::rexp(200) * c(1, 1.5)[y]
  deviations <- abs(index - stats::ave(index, y, FUN = stats::median))
  expected <- stats::t.test(deviations ~ y)$p.value
  actual <- run(stats::dist(index))$p_dispersion
  expect_equal(stats::qnorm(actual / 2), stats::qnorm(expected / 2), tolerance = 0.15)
})

test_that("the diagonal is removed by an orthogonal projection", {
  withr::local_seed(1)
  kernel <- tcrossprod(matrix(stats::rnorm(60), 12))
  basis <- qr.Q(qr(cbind(1, stats::rexp(12))))
  projection <- diag(12) - tcrossprod(basis)
  diagonal <- solve(projection^2, diag(projection %*% kernel %*% projection))
  factor <- compute_centring_factor(diag(kernel), kernel %*% basis, basis)
  expect_equal(
    `diag<-`(kernel - tcrossprod(factor, basis) - tcrossprod(basis, factor), 0),
    projection %*% (kernel - diag(diagonal)) %*% projection
  )
})

test_that("a tree adds its measures, also at a rank", {
  skip_if_not_installed("ape")
  withr::local_seed(1)
  tree <- ape::rtree(ncol(counts), tip.label = colnames(counts))
  diversity <- test_diversity(counts, samples$diagnosis, tree = tree, depth = "ignore")
  expect_equal(diversity$measure[c(4, 8, 9)], c("faith", "unifrac", "weighted_unifrac"))
  # Faith's index adds the edges that have a descendant in the sample.
  edges <-
    unique(unlist(lapply(match(colnames(counts)[counts[1, ] > 0], tree$tip.label), function(tip) {
    match(ape::nodepath(tree, ncol(counts) + 1, tip)[-1], tree$edge[, 2])
  })))
  expect_equal(tidy(diversity, by = "sample")$faith[1], sum(tree$edge.length[edges]))
  by_family <- test_diversity(gut, "diagnosis", tree = tree, rank = "Family", alpha = NULL)
  expect_false(anyNA(by_family$p_value))
  expect_error(test_diversity(gut, "diagnosis", beta = "unifrac"), class = "zipgm_error_tree")
})

test_that("every design is tested, printed and plotted", {
  withr::local_seed(1)
  run <- function(...) test_diversity(..., alpha = "shannon", beta = "bray")
  time <- survival::Surv(stats::rexp(nrow(gut)), stats::rbinom(nrow(gut), 1, 0.7))
  results <- list(
    run(gut, "diet", groups = "subject", contrasts = "pairwise"),
    run(gut, ~ diagnosis * splines::ns(age, 2), groups = "subject"),
    run(gut, time, cohort = "site"),
    run(zipgm(counts, samples$diagnosis, lambda_taxa = 10, lambda_edges = 10))
  )
  expect_equal(vapply(results, nrow, 1), c(6, 6, 2, 2))
  for (result in results) {
    expect_false(anyNA(result[c("p_value", "p_dispersion", "r_squared")]))
    expect_output(print(result), "Diversity by")
    expect_draws(plot(result[nrow(result) - 1:0, ]))
  }
  expect_output(print(results[[1]]), "vegetarian against vegan")
  expect_draws(plot(results[[1]], "ordination", axes = c(2, 3)))
  bars <- plot(results[[1]], "composition", rank = "Phylum", n = 3, by = "class")
  expect_equal(c(rowsum(bars$data$proportion, bars$data$class)), c(1, 1, 1))
  expect_draws(bars)
})

test_that("bad arguments and too little memory are refused", {
  run <- function(...) test_diversity(counts, samples$diagnosis, ...)
  expect_error(run(alpha = "entropy"), class = "zipgm_error_argument")
  expect_error(run(alpha = NULL, beta = NULL), "no measure")
  expect_error(run(beta = as.matrix(stats::dist(counts))), "as.dist")
  expect_error(run(beta = stats::dist(counts[-1, ])), class = "zipgm_error_samples")
  expect_error(run(beta = stats::dist(counts) * NA), "finite")
  expect_error(test_diversity(scale(counts), samples$diagnosis, transform = "none"), "negative")
  withr::local_options(zipgm.max_memory = 5e5)
  expect_error(run(), "distance matrix", class = "zipgm_error_memory")
})

test_that("the blocked products and traces are those of the whole matrix, on any threads", {
  set.seed(1)
  for (n in c(3, 128, 300)) {
    matrix <- `diag<-`(crossprod(matrix(stats::rnorm(5 * n), 5)), 0)
    x <- matrix(stats::rnorm(2 * n), n)
    expect_equal(multiply_symmetric(matrix, x), matrix %*% x)
    expect_equal(multiply_symmetric(matrix, x[, 1]), matrix %*% x[, 1])
    traces <- compute_power_traces(matrix, 2)
    expect_equal(traces, c(sum(matrix^2), sum(crossprod(matrix) * matrix)))
    expect_identical(traces, compute_power_traces(matrix, 1))
  }
})
