# Feature k rises with taxon k + 1, for k up to `effect_count`.
simulate_metabolome <- function(n = 100, effect_count = 2, feature_count = 6, ...) {
  features <- matrix(stats::rlnorm(n * feature_count), n)
  dimnames(features) <- list(paste0("s", seq_len(n)), paste0("m", seq_len(feature_count)))
  fold <- matrix(1, n, 20)
  fold[, 1 + seq_len(effect_count)] <- features[, seq_len(effect_count)]^1.5
  counts <- `rownames<-`(community_counts(n, 20, fold, ...), rownames(features))
  list(counts = counts, features = features)
}

run_associations <- function(counts, features, ...) {
  test_associations(counts, features, ..., threads = 1)
}

get_pair_matrix <- function(pairs, column = "statistic") {
  tapply(pairs[[column]], tidy(pairs)[c("taxon", "feature")], sum)
}

test_that("simulated associations are discovered first, as plain data", {
  set.seed(1)
  study <- simulate_metabolome()
  pairs <- run_associations(study$counts, study$features)
  expect_setequal(paste(pairs$taxon, pairs$feature)[1:2], c("t2 m1", "t3 m2"))
  expect_true(all(pairs$effect_size[1:2] > 0.5, pairs$q_value[1:2] < 1e-6))
  expect_equal(nrow(pairs), 6 * sum(colSums(study$counts > 0) >= 5))
  expect_false(is.unsorted(pairs$q_value))
  expect_plain_data(pairs)
})

test_that("the effect size is Spearman's correlation, and the p-value that of permutation", {
  set.seed(2)
  values <- matrix(stats::rnorm(60 * 12), 60, dimnames = list(NULL, letters[1:12]))
  features <- cbind(u = values[, 1] + stats::rnorm(60, sd = 3), v = stats::rpois(60, 0.5))
  pairs <- run_associations(values, features, transform = "none")
  expected <- stats::cor(values, features, method = "spearman")
  expect_equal(get_pair_matrix(pairs, "effect_size"), expected, ignore_attr = TRUE)
  ranks <- apply(features, 2, rank)
  null <- stats::cor(replicate(5000, sample.int(60)), ranks)
  permuted <- sapply(1:2, function(k) colMeans(outer(abs(null[, k]), abs(expected[, k]), `>=`)))
  expect_lt(max(abs(get_pair_matrix(pairs, "p_value") - permuted)), 0.04)
})

test_that("a sample's score is its mean difference from the others at the lower depth", {
  set.seed(3)
  design <- read_design(thinned(community_counts(40, 8), rep(c(1, 0.1), 20)))
  source <- build_table_source(design, 1:8)
  level <- assign_depth_levels(log1p(as.vector(design$counts %*% source$eligible)))
  expect_gt(max(level), 2)
  ranks <- lapply(seq_len(max(level)), function(k) {
    unname(as.matrix(compute_common_depth_scores(design, source, which(level >= k), 1)))
  })
  expected <- t(sapply(1:40, function(i) {
    rowMeans(sapply(1:40, function(j) {
      k <- min(level[c(i, j)])
      rows <- cumsum(level >= k)[c(i, j)]
      ranks[[k]][rows[1], ] - ranks[[k]][rows[2], ]
    }))
  }))
  expect_equal(compute_pairwise_scores(design, 1:8, 1), expected)
})

test_that("features that determine depth are not associated with rare taxa", {
  set.seed(4)
  counts <- simulate_community(200, 80)
  features <- cbind(driver = stats::runif(200))
  shallow <- thinned(counts, 20^-features[, 1])
  for (encode in encodings[c("counts", "no_singletons", "noisy")]) {
    z <- run_associations(encode(shallow), features)$statistic
    expect_lt(abs(mean(z)), 0.4)
    expect_lt(stats::sd(z), 1.25)
  }
  expect_lt(mean(run_associations(shallow, features, depth = "ignore")$statistic), -1)
})

test_that("covariates, subjects and cohorts remove the associations that they cause", {
  set.seed(5)
  subject <- rep(1:30, each = 6)
  counts <- community_counts(180, 20, subject = subject)
  by_subject <- matrix(stats::rnorm(30 * 40), 30)[subject, ] + stats::rnorm(180 * 40, sd = 0.3)
  expect_lt(mean(run_associations(counts, by_subject, groups = subject)$p_value < 0.05), 0.075)
  expect_gt(mean(run_associations(counts, by_subject)$p_value < 0.05), 0.12)
  class <- gl(2, 90)
  counts <- community_counts(180, 20, 8^outer(class == 1, 1:20 %in% 2:6))
  by_class <- matrix(stats::rnorm(180 * 40), 180) + 2 * (class == 1)
  expect_gt(mean(run_associations(counts, by_class)$p_value < 0.05), 0.2)
  expect_lt(mean(run_associations(counts, by_class, covariates = class)$p_value < 0.05), 0.075)
  expect_lt(mean(run_associations(counts, by_class, cohort = class)$p_value < 0.05), 0.075)
})

test_that("a load makes the associations absolute", {
  set.seed(6)
  study <- simulate_metabolome(effect_count = 0)
  pairs <- run_associations(study$counts, study$features, load = study$features[, "m1"]^3)
  expect_true(all(get_pair_matrix(pairs)[paste0("t", 1:6), "m1"] > 3))
})

test_that("a feature with missing values is tested on its complete cases", {
  set.seed(7)
  values <- matrix(stats::rnorm(200 * 10), 200)
  age <- stats::rnorm(200)
  feature <- replace(values[, 1] + age + stats::rnorm(200), 1:80, NA)
  run_values <- function(rows) {
    run_associations(values[rows, ], feature[rows], covariates = age[rows], transform = "none")
  }
  pairs <- run_values(1:200)
  expect_lt(max(abs(get_pair_matrix(pairs) - get_pair_matrix(run_values(81:200)))), 0.6)
  expect_equal(pairs$effect_size[1], run_values(81:200)$effect_size[1], tolerance = 0.1)
  expect_match(printed(pairs), "1 feature with missing values")
})

test_that("only the order of a feature's values matters, and not that of samples or chunks", {
  set.seed(8)
  study <- simulate_metabolome()
  features <- study$features * (study$features > 0.7)
  expected <- get_pair_matrix(run_associations(study$counts, features))
  rows <- sample.int(100)
  frame <- data.frame(id = rownames(features), features, row.names = NULL)
  layouts <- list(
    log(features), features[rows, ], t(features), frame[rows, ], Matrix::Matrix(features),
    data.frame(name = colnames(features), t(features), row.names = NULL),
    `rownames<-`(features, NULL)
  )
  for (layout in layouts) {
    expect_equal(get_pair_matrix(run_associations(study$counts, layout)), expected)
  }
  expect_equal(get_pair_matrix(run_associations(study$counts[rows, 20:1], features)), expected)
  wide <- features[, rep(1:6, 1200)]
  colnames(wide) <- make.unique(colnames(wide))
  statistics <- get_pair_matrix(test_associations(study$counts, wide, threads = 2))
  expect_equal(statistics[, c("m1", "m6.1199")], expected[, c(1, 6)], ignore_attr = TRUE)
})

test_that("features may be an alternative experiment", {
  skip_if_not_installed("SingleCellExperiment")
  set.seed(9)
  study <- simulate_metabolome()
  experiment <- SingleCellExperiment::SingleCellExperiment(
    list(counts = t(study$counts)),
    altExps = list(lipids = SummarizedExperiment::SummarizedExperiment(t(study$features)))
  )
  expect_equal(
    tidy(run_associations(experiment, "lipids")),
    tidy(run_associations(study$counts, study$features))
  )
  expect_refused(run_associations(experiment, "lipid"), pattern = "It has \"lipids\"")
})

test_that("samples without features are excluded, and bad features are refused or reported", {
  set.seed(10)
  study <- simulate_metabolome()
  counts <- study$counts
  features <- study$features
  expect_warning(pairs <- run_associations(counts, features[-(1:9), ]), class = "zipgm_warning")
  expect_equal(tidy(pairs), tidy(run_associations(counts[-(1:9), ], features)))
  expect_match(printed(pairs), "not in `features`: \"s1\"")
  expect_refused(run_associations(counts, `rownames<-`(features, paste0("S", 1:100))), "unmatched")
  expect_refused(run_associations(counts, unname(features)[-1, ]), "length")
  expect_refused(run_associations(counts, features[c(1:100, 1), ]), "names")
  expect_refused(run_associations(counts, features[, c(1, 1)]), "names")
  expect_refused(run_associations(counts, data.frame(features, sex = "f")), "text", "sex")
  expect_refused(run_associations(counts, list(1)))
  expect_refused(test_associations(counts))
  expect_refused(run_associations(counts, 0 * features), "no_features")
  features[, 3] <- NA
  features[-(1:2), 4] <- 0
  pairs <- run_associations(counts, features, covariates = features[, 5] > 1)
  expect_setequal(pairs$feature, c("m1", "m2", "m5", "m6"))
  expect_match(printed(pairs), "1 constant or missing and 1 varying in under 5 samples")
  withr::local_options(zipgm.max_memory = 1e5)
  expect_refused(run_associations(counts, features), "memory", "pairs")
})

test_that("the printout, the plots and the network show the significant pairs", {
  set.seed(11)
  study <- simulate_metabolome()
  colnames(study$features)[2] <- "t3"
  pairs <- run_associations(study$counts, study$features)
  count <- sum(pairs$q_value <= 0.01)
  expect_output(print(pairs, fdr = 0.01), paste(count, "of", nrow(pairs), "pairs"))
  expect_output(print(pairs, fdr = 0), "smallest q-values")
  expect_no_match(printed(pairs[1:2, ]), "false discovery")
  heatmap <- plot(pairs, fdr = 0.01)
  expect_equal(nrow(heatmap$layers[[2]]$data), count)
  expect_draws(heatmap)
  expect_draws(plot(pairs[1:3, ], "pair", n = 2))
  single <- plot(pairs, taxa = "t2", features = "m1")
  expect_equal(rank(single$data$x), unname(rank(study$features[, "m1"])))
  expect_refused(plot(pairs, features = "m9"), "column")
  graph <- as_igraph(pairs, fdr = 0.01)
  expect_equal(igraph::E(graph)$q_value, pairs$q_value[seq_len(count)])
  is_feature <- igraph::V(graph)$type[igraph::as_edgelist(graph, names = FALSE)]
  expect_equal(is_feature, rep(c(FALSE, TRUE), each = count))
  expect_false(anyDuplicated(igraph::V(graph)$name) > 0)
  expect_equal(igraph::vcount(as_igraph(pairs, fdr = 0)), 0)
})

test_that("a taxon that one joined table does not list is tested in the other", {
  set.seed(12)
  study <- simulate_metabolome()
  joined <- microbiome_data(list(a = study$counts[1:60, ], b = study$counts[61:100, -2]))
  features <- `rownames<-`(study$features, rownames(joined))
  statistic <- get_pair_matrix(run_associations(joined, features))["t2", ]
  expected <- get_pair_matrix(run_associations(study$counts[1:60, ], features[1:60, ]))["t2", ]
  expect_lt(max(abs(statistic - expected)), 0.7)
  expect_gt(statistic[["m1"]], 4)
})

test_that("q-values that are adjusted in blocks are those of p.adjust()", {
  set.seed(13)
  p_values <- c(NA, stats::runif(50)^3, 0.2, 0.2)
  expect_equal(
    compute_weighted_q_values(p_values, 1, 60, block_size = 7), stats::p.adjust(p_values, "BH", 60)
  )
  expect_length(compute_weighted_q_values(numeric(), 1), 0)
})
