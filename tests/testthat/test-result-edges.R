gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
fit <- example_fit()
network <- zipgm_network(gut, threads = 1)

# Two triangles, joined by a negative edge from c to d, and a pair with a negative edge.
triangles <- data.frame(
  from = c("a", "a", "b", "d", "d", "e", "c", "g"), to = c("b", "c", "c", "e", "f", "f", "d", "h"),
  sign = c(1, 1, 1, 1, 1, 1, -1, -1), strength = c(5, 5, 5, 3, 3, 3, 9, 1) / 10
)

test_that("every result with edges gives one table, a graph, a table of taxa and a plot", {
  set.seed(1)
  results <- list(
    fit, network, knockoff_network(gut, threads = 1), edge_table(network)[1:5, ],
    zipgm_model(eta0 = c(a = 0, b = 0), xi0 = c(0, 0), Theta = matrix(c(-1, 0.3, 0.3, -1), 2)),
    selection_stability(fit, subsamples = 10, threads = 1)
  )
  for (result in results) {
    edges <- edge_table(result)
    expect_gt(nrow(edges), 0)
    expect_identical(names(edges)[1:5], c("from", "to", "kind", "sign", "strength"))
    graph <- as_igraph(result)
    expect_identical(igraph::E(graph)$sign, edges$sign)
    expect_equal(sum(node_table(result)$degree), 2 * nrow(edges))
    expect_draws(plot(result))
    expect_draws(plot(edges))
  }
  expect_refused(as_igraph(gut), pattern = "has edges")
})

test_that("a table of edges stays one while it has its core columns", {
  edges <- edge_table(network)
  expect_identical(igraph::V(as_igraph(subset(edges, sign > 0)))$Genus, network$taxa)
  expect_identical(class(edges[c("from", "to")]), "data.frame")
  expect_identical(edges[, "from"], edges$from)
  expect_setequal(names(attributes(as.data.frame(edges))), c("names", "row.names", "class"))
  expect_output(print(edge_table(fit)), "no error guarantee")
  expect_refused(edge_table(data.frame(from = "a")), pattern = "from")
  expect_refused(edge_table(transform(triangles, strength = -1)), pattern = "never negative")
  expect_refused(edge_table(data.frame(from = "a", to = NA)), pattern = "no taxon")
})

test_that("a fit's graph has every taxon, its taxonomy, and the table's edges", {
  graph <- as_igraph(fit)
  vertices <- igraph::as_data_frame(graph, "vertices")
  edges <- edge_table(fit)
  expect_identical(vertices$name, fit$features$taxa)
  expect_setequal(vertices$name[vertices$selected], selected_taxa(fit)$taxon)
  expect_identical(vertices$Family, gut_example$taxonomy[vertices$name, "Family"])
  adjacency <- igraph::as_adjacency_matrix(graph, attr = "weight", sparse = FALSE)
  expect_identical(adjacency[cbind(edges$from, edges$to)], edges$strength)
  expect_equal(igraph::ecount(as_igraph(empty_model(gut, "diagnosis"))), 0)
})

test_that("GraphML reads back unchanged, with unusual names, missing ranks and tests", {
  taxa <- c("k__B;g__<a & \"b\">", "caf\u00e9", "NA", "alone")
  edges <- new_edge_table(
    data.frame(from = taxa[1:2], to = taxa[2:3], sign = c(1, -1), strength = 1:2 / 3), taxa,
    data.frame(Family = c("x", NA, "y", NA), row.names = taxa), taxa[1]
  )
  tests <- data.frame(
    taxon = taxa[c(2, 1, 1)], term = c("age", "age", "diet"), q_value = 1:3 / 10,
    log2_fold_change = c(NA, 1, 2)
  )
  graph <- as_igraph(edges, tests = tests)
  expect_equal(igraph::V(graph)$q_value_age, c(0.2, 0.1, NA, NA))
  file <- withr::local_tempfile()
  igraph::write_graph(graph, file, "graphml")
  back <- igraph::as_data_frame(igraph::read_graph(file, "graphml"), "both")
  back$vertices$id <- NULL
  expect_equal(back, igraph::as_data_frame(graph, "both"))
  expect_refused(as_igraph(triangles, tests = tests), "unmatched", "none of the network's taxa")
  expect_refused(as_igraph(triangles, tests = 1), pattern = "taxon_tests")
})

test_that("the table of taxa agrees with a manual calculation", {
  nodes <- node_table(triangles)
  expect_identical(nodes$taxon, c("c", "d", "a", "b", "e", "f", "g", "h"))
  expect_equal(nodes$degree, c(3, 3, 2, 2, 2, 2, 1, 1))
  expect_equal(nodes$strength, c(1.9, 1.5, 1, 1, 0.6, 0.6, 0.1, 0.1))
  expect_equal(nodes$centrality[c(1, 3, 7)], c(3 + 2 / 2, 2 + 1 / 2 + 2 / 3, 1) / 7)
  expect_equal(nodes$betweenness, c(6, 6, 0, 0, 0, 0, 0, 0) / 21)
  expect_equal(nodes$module, c(1, 2, 1, 1, 2, 2, NA, NA))
  expect_equal(nrow(node_table(triangles[0, ])), 0)
})
