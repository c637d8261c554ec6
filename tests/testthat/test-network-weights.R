test_that("connected pairs are those with a short path other than an edge between them", {
  # A square 1-2-3-4 with a tail 4-5-6-7-8.
  graph <- build_neighbour_graph(rbind(c(2, 3, 4, 1, 4, 5, 6, 7)))
  paths <- find_connected_pairs(
    graph, c(1, 4, 1, 5, 4), c(2, 5, 3, 8, 8), function(from, to) length(from)
  )
  expect_equal(paths$connected, c(TRUE, FALSE, TRUE, TRUE, FALSE))
  expect_equal(paths$counts, 2 * 16)
})

test_that("the strata's sizes are those of a count over all pairs", {
  design <- read_design(gut_example$counts, taxonomy = gut_example$taxonomy)
  design$taxonomy$Family[1:9] <- NA
  features <- estimate_taxon_features(design, read_feature_settings())
  p <- length(features$taxa)
  set.seed(1)
  pairs <- t(combn(p, 2))
  graph <- build_neighbour_graph(rbind(c(p, seq_len(p - 1)) * rbinom(p, 1, 0.7)))
  strata <- stratify_pairs(features, design$taxonomy, graph, pairs[, 1], pairs[, 2])
  traits <- apply(strata$traits, 1, toString)
  expect_equal(c(tapply(strata$size, traits, sum)), c(table(traits[strata$stratum])))
  phylum <- design$taxonomy[features$taxa, "Phylum"]
  related <- phylum[pairs[, 1]] == phylum[pairs[, 2]]
  expect_equal(strata$traits[strata$stratum, "relatedness"] > 0, related)
})

test_that("species' names give their genus, and other names give nothing", {
  taxa <- c("s__Bacteroides_ovatus", "Bacteroides dorei", "Blautia_obeum", "OTU_1", "OTU_2")
  expect_equal(number_nested_clades(taxa, NULL), list(rep(1, 5), c(1, 1, 3, 4, 5)))
  expect_length(number_nested_clades(taxa[4:5], NULL), 1)
})

test_that("the coefficients are those of a Poisson regression if the prior is negligible", {
  set.seed(2)
  strata <- list(traits = matrix(rnorm(200), 50), size = rpois(50, 1e4))
  discoveries <- rpois(50, strata$size * exp(strata$traits %*% c(0.3, -0.2, 0, 0.5)))
  fit <- glm(discoveries ~ strata$traits, poisson, offset = log(strata$size))
  expect_equal(
    fit_trait_coefficients(discoveries, strata), coef(fit)[-1], tolerance = 1e-3, ignore_attr = TRUE
  )
})

test_that("a true taxonomy raises the power at a controlled rate, and a false one costs little", {
  set.seed(3)
  build_taxonomy <- function(labels) {
    data.frame(Genus = paste0("g", labels), row.names = paste0("V", 1:60))
  }
  runs <- replicate(30, {
    x <- matrix(rnorm(80 * 60), 80, dimnames = list(NULL, paste0("V", 1:60)))
    x[, 31:60] <- x[, 31:60] + 0.4 * x[, 1:30]
    taxonomies <- list(
      none = NULL, true = build_taxonomy(rep(1:30, 2)), false = build_taxonomy(rep(1:30, each = 2))
    )
    vapply(taxonomies, function(taxonomy) {
      edges <- edge_table(zipgm_network(x, taxonomy = taxonomy, transform = "none", threads = 1))
      true <- match(edges$to, colnames(x)) - match(edges$from, colnames(x)) == 30
      c(sum(true), sum(!true) / max(length(true), 1))
    }, c(1, 1))
  })
  discoveries <- rowMeans(runs[1, , ])
  expect_gt(discoveries[["true"]], 1.5 * discoveries[["none"]])
  expect_gt(discoveries[["false"]], 0.85 * discoveries[["none"]])
  expect_level(runs[2, "true", ])
})
