gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
tests <- taxon_tests(gut, "diagnosis", groups = "subject", rank = "all")

test_that("each set of taxa is one node, under its most specific name", {
  taxonomy <- data.frame(
    Kingdom = "Bacteria", Phylum = c("A", "A", "A", "A", "A", "B", "B", "C"),
    Family = c("A", "A", "A", NA, NA, "Bf", "Bf", "Cf"),
    Genus = c("g", "g", "h", NA, NA, NA, NA, "k"), row.names = paste0("otu", 1:8)
  )
  tree <- build_clade_tree(rownames(taxonomy), taxonomy, names(taxonomy), rep(TRUE, 8))
  clades <- tree$nodes[-(1:8), ]
  expect_equal(clades$taxon, c("A (phylum)", "A (family)", "Unclassified A", "Bf", "g"))
  expect_equal(clades$rank, c("Phylum", "Family", "Family", "Family", "Genus"))
  expect_equal(tree$nodes$top_rank[c(1, 3, 8, 12)], c("Taxon", "Genus", "Phylum", "Phylum"))
  expect_equal(unname(Matrix::colSums(tree$membership)), c(5, 3, 2, 2, 2))
  expect_equal(tree$nodes$parent, c(13, 13, 10, 11, 11, 12, 12, NA, NA, 9, 9, NA, 10))
  expect_equal(tree$taxonomy["A (family)", "Genus"], NA_character_)
})

test_that("a clade is tested as the sum of its members", {
  load <- Matrix::rowSums(gut$counts)
  run <- function(rank) taxon_tests(gut, "diagnosis", rank = rank, load = load, depth = "ignore")
  together <- run(c("Genus", "Family"))
  expect_setequal(together$rank, c("Family", "Genus"))
  families <- together[together$rank == "Family", ]
  alone <- run("Family")
  alone <- alone[match(families$taxon, alone$taxon), ]
  columns <- c("statistic", "estimate", "prevalence", "n_present", "Phylum")
  expect_equal(tidy(families)[columns], tidy(alone)[columns], ignore_attr = TRUE, tolerance = 1e-3)
  expect_true(all(is.na(families$p_conditional)))
})

test_that("the table's own taxa have the effects and conditional tests of a call without clades", {
  alone <- taxon_tests(gut, "diagnosis", groups = "subject")
  columns <- c("estimate", "p_conditional", "q_conditional", "reference")
  own <- tidy(tests)[match(alone$taxon, tests$taxon), columns]
  expect_equal(own, tidy(alone)[columns], ignore_attr = TRUE)
})

test_that("q-values give the largest set that meets the condition of every layer", {
  withr::local_seed(1)
  rank <- rep(c("a", "b", "c"), c(5, 30, 100))
  p <- stats::runif(135)^ifelse(stats::runif(135) < c(a = 0.9, b = 0.1, c = 0.3)[rank], 12, 1)
  q <- compute_multirank_q_values(c(p, NA), rep(1, 136), c(rank, "a"))
  count_nulls <- function(p) min(2 * (1 + sum(p > 0.5)), length(p))
  for (rate in c(0.05, 0.1, 0.2)) {
    is_rejected <- p <= rate
    for (iteration in 1:135) {
      rank_count <- stats::ave(as.double(is_rejected), rank, FUN = sum)
      is_rejected <- is_rejected & p * count_nulls(p) <= rate * sum(is_rejected) &
        p * stats::ave(p, rank, FUN = count_nulls) <= rate * rank_count
    }
    expect_equal(which(q <= rate), which(is_rejected))
  }
  weights <- stats::runif(135, 0.5, 1)
  expect_equal(
    pmin(compute_multirank_q_values(p, weights, rep("a", 135)), 0.3),
    pmin(compute_adaptive_q_values(p, weights), 0.3)
  )
})

test_that("a clade whose members each change too little is reported", {
  withr::local_seed(1)
  y <- gl(2, 40)
  means <- exp(matrix(stats::rnorm(80 * 100, 4, 0.8), 80) + 0.25 * outer(y == 2, 1:100 <= 25))
  counts <- matrix(stats::rpois(8000, means), 80, dimnames = list(NULL, paste0("otu", 1:100)))
  taxonomy <- data.frame(Family = rep(paste0("F", 1:4), each = 25), row.names = colnames(counts))
  result <- taxon_tests(counts, y, taxonomy = taxonomy, rank = "all", load = rowSums(counts))
  expect_output(print(result, fdr = 0.01), "none of their members is:.*F1 +Family")
  expect_output(print(tests), "within each rank.*most specific.*Fusobacterium")
})

test_that("every design takes clades", {
  withr::local_seed(1)
  time <- survival::Surv(stats::rexp(nrow(gut)), stats::rbinom(nrow(gut), 1, 0.7))
  run <- function(...) taxon_tests(gut, ..., rank = c("Phylum", "Order"))
  results <- list(
    run("diet", cohort = "site"), run("diet", contrasts = "baseline"), run(time),
    run(~ diagnosis * site, groups = "subject")
  )
  for (result in results) {
    expect_false(anyNA(result$estimate[result$rank == "Phylum"]))
    expect_output(print(result), "false discovery")
  }
  expect_true("Firmicutes" %in% tidy(results[[1]], by = "cohort")$taxon)
})

test_that("the tree is drawn with and without clades, discoveries and labels", {
  expect_draws(plot(tests, "tree"))
  expect_draws(plot(tests, "tree", fdr = 0))
  expect_draws(plot(tests[tests$rank == "Family", ], "tree", taxa = "Lachnospiraceae"))
  expect_draws(plot(taxon_tests(gut, "diagnosis", rank = "Family"), "tree"))
  points <- stack_taxon_values(attr(tests, "design"), "Firmicutes")
  is_member <- gut_example$taxonomy$Phylum == "Firmicutes"
  expect_equal(points$value, unname(100 * rowSums(prop.table(as.matrix(gut), 1)[, is_member])))
})

test_that("ranks that cannot be tested together are refused", {
  run <- function(...) taxon_tests(gut, "diagnosis", ...)
  expect_error(run(rank = c("all", "Genus")), class = "zipgm_error_argument")
  expect_error(run(rank = c("Tribe", "Genus")), class = "zipgm_error_column")
  expect_error(run(rank = "all", hypothesis = "both"), "one `rank`")
  expect_error(run(rank = "all", transform = "none"), "sums of abundances")
  expect_error(taxon_tests(as.matrix(gut), gut$samples$diagnosis, rank = "all"), "needs a taxonomy")
})
