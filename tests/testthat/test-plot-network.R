build_cycle_edges <- function(n, ...) {
  edges <- data.frame(from = paste0("t", 1:n), to = paste0("t", c(2:n, 1)), strength = n:1)
  new_edge_table(edges, ...)
}

test_that("edges with no kind or sign are drawn, the strongest first", {
  expect_draws(plot(build_cycle_edges(5)))
  expect_draws(plot(edge_table(build_cycle_edges(5)[c("from", "to")]), selected = "t1"))
  expect_setequal(plot(build_cycle_edges(9)[9:1, ], max_edges = 3)$data$taxon, paste0("t", 1:4))
  expect_equal(nrow(plot(build_cycle_edges(3000), layout = "circle")$data), max_drawn_taxa)
})

test_that("the commonest groups of the first rank that splits the taxa get colours", {
  phyla <- c(rep("z", 10), letters[1:9], NA)
  taxonomy <- data.frame(Kingdom = "Bacteria", Phylum = phyla, row.names = paste0("t", 1:20))
  edges <- build_cycle_edges(20, taxonomy = taxonomy)
  expect_equal(c(table(plot(edges)$data$fill))[c(1, 8)], c(z = 10, other = 4))
  expect_draws(plot(edges))
  expect_identical(plot(edges, rank = "Kingdom")$data, plot(edges, colour = "Kingdom")$data)
  expect_refused(plot(edges, rank = "Genus"), pattern = "Phylum")
  expect_refused(plot(edges, rank = "Phylum", colour = "module"), pattern = "no effect")
  expect_refused(plot(build_cycle_edges(20), rank = "Genus"), pattern = "taxonomy")
})

test_that("tests colour and ring the taxa, and a fit's dense selection rings none", {
  tests <- data.frame(taxon = c("t2", "t1"), q_value = c(0.01, 0.5), log2_fold_change = c(1, -1))
  drawn <- plot(build_cycle_edges(4), tests = tests)
  expect_equal(drawn$data$fill, c(-1, 1, NA, NA))
  expect_equal(drawn$data$ringed, c(FALSE, TRUE, FALSE, FALSE))
  expect_draws(drawn)
  expect_refused(
    plot(build_cycle_edges(4), tests = cbind(tests, term = c("a", "b"))), pattern = "several terms"
  )
  expect_refused(plot(build_cycle_edges(4), colour = "fold_change"), pattern = "tests")
  count_ringed <- function(selected, ...) {
    sum(plot(build_cycle_edges(4, selected = selected), ...)$data$ringed)
  }
  expect_equal(count_ringed("t1"), 1)
  expect_equal(count_ringed(paste0("t", 1:4)), 0)
  expect_equal(sum(plot(build_cycle_edges(4, selected = "t1"), selected = NULL)$data$ringed), 0)
})

test_that("a small significant effect per unit is coloured", {
  tests <- data.frame(
    taxon = paste0("t", 1:4), term = "age", q_value = c(0.01, 0.01, 0.9, 0.9),
    log2_fold_change = c(0.02, -0.02, 3, 0.001)
  )
  drawn <- plot(build_cycle_edges(4), tests = tests)
  expect_equal(ggplot2::layer_data(drawn, 2)$fill[1:2], get_colours("red", "blue"))
})

test_that("a taxon's colour has the direction of its test, which the legend names", {
  edges <- data.frame(from = colnames(gut_example$counts)[1:30])
  edges$to <- colnames(gut_example$counts)[31:60]
  run_tests <- function(y) taxon_tests(gut_example$counts, y, samples = gut_example$samples)
  tests <- run_tests("diagnosis")
  drawn <- plot(edge_table(edges), tests = tests)
  rows <- tests[match(drawn$data$taxon, tests$taxon), ]
  expect_true(any(rows$statistic * rows$log2_fold_change < 0))
  expect_equal(sign(drawn$data$fill), sign(rows$statistic))
  expect_match(drawn$scales$get_scales("fill")$name, "ibd against healthy")
  drawn <- plot(edge_table(edges), tests = tests, colour = "fold_change")
  expect_equal(sign(drawn$data$fill), sign(rows$log2_fold_change))
  drawn <- plot(edge_table(edges), tests = run_tests("age"))
  expect_match(drawn$scales$get_scales("fill")$name, "per unit of age")
})

test_that("layouts can be named, given or reused, and do not change the random state", {
  set.seed(1)
  state <- .Random.seed
  for (layout in list("stress", "force", "circle", igraph::layout_on_grid)) {
    drawn <- plot(build_cycle_edges(12), layout = layout)
    expect_draws(drawn)
    expect_identical(plot(build_cycle_edges(12), layout = layout)$data, drawn$data)
  }
  expect_identical(.Random.seed, state)
  subset <- plot(build_cycle_edges(12)[5:6, ], layout = drawn$data)$data
  expect_equal(subset[c("x", "y")], drawn$data[subset$taxon, c("x", "y")])
  expect_refused(plot(build_cycle_edges(12), layout = subset), "unmatched", "no row")
  expect_refused(plot(build_cycle_edges(12), layout = 3), pattern = "coordinates")
  expect_refused(plot(build_cycle_edges(12), layout = "tree"), pattern = "circle")
})

test_that("labels are a number or names", {
  get_labels <- function(labels) {
    setdiff(plot(build_cycle_edges(40), labels = labels)$data$label, "")
  }
  expect_length(get_labels(NULL), 12)
  expect_length(get_labels(0), 0)
  expect_equal(get_labels(c("t3", "t7")), c("t3", "t7"))
  lineages <- data.frame(from = "k__Bacteria;g__Blautia", to = "k__Bacteria;g__Dorea")
  expect_equal(plot(edge_table(lineages), labels = "Dorea")$data$label, c("", "Dorea"))
  expect_refused(get_labels("t99"), "unmatched", "t99")
})

test_that("small components of a large network are drawn apart from the largest and each other", {
  pairs <- data.frame(from = paste0("a", 1:9), to = paste0("b", 1:9), strength = 50)
  nodes <- plot(edge_table(rbind(pairs, as.data.frame(build_cycle_edges(40))[names(pairs)])))$data
  small <- !startsWith(nodes$taxon, "t")
  expect_lt(max(nodes$y[small]), min(nodes$y[!small]))
  expect_gte(min(dist(nodes[small, c("x", "y")])), 0.99)
})
