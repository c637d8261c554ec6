look_up_edges <- function(network, graph) {
  edges <- edge_table(network)
  graph[cbind(edges$from, edges$to)]
}

test_that("the default finds a grid and controls the false discovery rate under both rules", {
  withr::local_seed(1)
  graph <- taxon_graph(25, "grid")
  scores <- replicate(100, {
    x <- simulate_ordinal(200, graph, sweeps = 20, threads = 1)
    score_rule <- function(rule) {
      network <- knockoff_network(x, combine = rule, transform = "none", threads = 1)
      is_true_edge <- look_up_edges(network, graph)
      c(sum(is_true_edge == 0) / max(1, length(is_true_edge)), sum(is_true_edge) / 40)
    }
    c(score_rule("and"), score_rule("or"))
  })
  expect_level(scores[1, ])
  expect_level(scores[3, ])
  expect_gt(min(rowMeans(scores)[c(2, 4)]), 0.85)
})

test_that("independent sparse taxa have a controlled rate of false edges", {
  withr::local_seed(2)
  any_edge <- replicate(100, {
    x <- matrix(rbinom(2500, 1, 0.1) * rlnorm(2500), 100)
    nrow(edge_table(knockoff_network(x, transform = "none", threads = 1))) > 0
  })
  expect_level(any_edge)
})

test_that("both methods find a chain with its signs, at any thread count", {
  graph <- taxon_graph(20) * outer(1:20, 1:20, function(a, b) (-1)^pmin(a, b))
  x <- withr::with_seed(3, simulate_ordinal(500, graph, coupling = 0.8, threads = 1))
  for (method in c("group", "revisited")) {
    run_knockoffs <- function(threads) {
      withr::with_seed(4, knockoff_network(x, method, transform = "none", threads = threads))
    }
    network <- run_knockoffs(1)
    expect_identical(network, run_knockoffs(2))
    is_true_edge <- look_up_edges(network, graph)
    expect_gte(sum(is_true_edge != 0), 17)
    expect_lte(sum(is_true_edge == 0), 4)
    expect_equal(edge_table(network)$sign[is_true_edge != 0], is_true_edge[is_true_edge != 0])
  }
})

test_that("the slides' network joins neighbourhoods from adjacent-category regressions", {
  withr::local_seed(5)
  x <- simulate_ordinal(150, taxon_graph(12), threads = 1)
  run_knockoffs <- function(...) {
    withr::with_seed(6, knockoff_network(x, "revisited", transform = "none", threads = 1, ...))
  }
  network <- run_knockoffs(rule = "gaps")
  statistics <- tidy(network)
  # The first permutation goes to the first taxon in the canonical order.
  j <- which.min(crossprod(x, sin(1:150)))
  first <- withr::with_seed(6, {
    knockoff_select(x[, -j], x[, j], "adjacent", "revisited", rule = "gaps", transform = "none")
  })
  expect_equal(statistics$w[statistics$node == colnames(x)[j]], unname(first$w))
  expect_equal(network$threshold[j], first$threshold)
  is_selected <- 0 * taxon_graph(12)
  is_selected[cbind(statistics$node, statistics$taxon)] <- statistics$selected
  expect_equal(
    look_up_edges(network, is_selected * t(is_selected)),
    rep(1, sum(is_selected * t(is_selected)) / 2)
  )
  either <- pmax(is_selected, t(is_selected))
  expect_equal(
    look_up_edges(run_knockoffs(rule = "gaps", combine = "or"), either), rep(1, sum(either) / 2)
  )
  expect_gte(min(edge_table(run_knockoffs(rule = 0.1))$w), 0.1)
})

test_that("zero is a separate class, and equal values share one", {
  x <- cbind(c(0, 0, 1:6), c(0, 5, 5, 5, 5, 7, 8, 9), 1:8, c(0, 0, rep(2, 6)))
  classes <- discretise_abundances(as_sparse_matrix(x), 3)
  expect_equal(classes$y[, 1], rep(0:3, each = 2))
  expect_equal(classes$y[, 2], c(0, 1, 1, 1, 1, 2, 3, 3))
  expect_equal(classes$widths, c(4, 4, 3, 2))
})

test_that("a wide table is copied in blocks, and its strong pairs are found", {
  withr::local_seed(7)
  p <- max_block_taxa + 20
  x <- matrix(rnorm(60 * p), 60)
  x[, p + 1 - 1:10] <- x[, 1:10] + rnorm(600, sd = 0.3)
  edges <- knockoff_network(x, transform = "none", threads = 1)$edges
  expect_equal(sum(edges$from + edges$to == p + 1 & edges$from <= 10), 10)
  expect_lte(nrow(edges), 14)
})

test_that("a network needs two taxa", {
  expect_error(knockoff_network(cbind(a = 1:9), transform = "none"), class = "zipgm_error_no_taxa")
  two <- cbind(a = 1:9, b = c(2, 0, 1, 5, 0, 3, 8, 9, 7))
  expect_s3_class(knockoff_network(two, transform = "none", threads = 1), "knockoff_network")
})

test_that("the unit-sum constraint on few taxa induces no edges, and true edges remain", {
  set.seed(6)
  logs <- matrix(rnorm(600 * 15, sd = 1.2), 600)
  logs[, 3:6] <- 0.7 * logs[, 3:6] + 0.7 * logs[, 7:10]
  abundance <- exp(logs + rep(c(2, seq(0, -3, length.out = 14)), each = 600))
  counts <- array(rpois(9000, abundance / rowSums(abundance) * 1000), c(600, 15), list(NULL, 1:15))
  network <- knockoff_network(counts, threads = 1)
  selection <- with(edge_table(network), paste(from, to))
  expect_true(all(paste(3:6, 7:10) %in% selection))
  expect_lte(length(selection), 6)
  expect_output(print(network), "compositional")
})

test_that("the false discovery rate is controlled among the retained candidate edges", {
  taxa <- letters[1:21]
  tested <- data.frame(from = "a", to = taxa[-1], q_value = c(1e-6, 1e-3, 1:18 / 200))
  filter_candidates <-
    function(to) filter_candidate_edges(data.frame(from = 1, to = to), tested, taxa, 0.1)$to
  expect_equal(filter_candidates(2:21), 2:21)
  # Of the tests' twenty edges 1.8 may be false, which is too many for a list of three.
  expect_equal(filter_candidates(c(2, 3, 21)), c(2, 3))
  expect_length(filter_candidates(21), 0)
})

test_that("an edge has the kind and the partial correlation of its components", {
  set.seed(8)
  x <- matrix(rnorm(4000), 400, dimnames = list(NULL, letters[1:10]))
  for (j in 2:7) x[, j] <- x[, j] + 0.7 * x[, j - 1]
  x[, 9] <- (x[, 9] + 9) * rbinom(400, 1, 0.5)
  x[, 10] <- (x[, 10] + 9) * rbinom(400, 1, 0.8 - 0.6 * (x[, 9] > 0))
  edges <- edge_table(knockoff_network(x, fdr = 0.05, transform = "none", threads = 1))
  edges <- edges[match(c("b c", "i j"), edge_keys(edges)), ]
  expect_equal(edges$kind, c("co-abundance", "co-presence"))
  expected <- c(-cov2cor(solve(cov(x[, 1:4])))[2, 3], cor(x[, 9] > 0, x[, 10] > 0))
  expect_equal(edges$strength * edges$sign, expected, tolerance = 0.02)
})

test_that("with one seed, the order of the taxa changes no edge", {
  for (method in c("group", "revisited")) {
    run_knockoffs <- function(x) {
      edges <- edge_table(withr::with_seed(1, knockoff_network(x, method, threads = 1)))
      stats::setNames(edges$w, edge_keys(edges))
    }
    edges <- run_knockoffs(gut_example$counts[, 1:40])
    expect_gt(length(edges), 0)
    expect_equal(run_knockoffs(gut_example$counts[, 40:1]), edges, tolerance = 1e-6)
  }
})
