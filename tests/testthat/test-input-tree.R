skip_if_not_installed("ape")
counts <- simulate_study()$counts
taxa <- colnames(counts)
tree <- withr::with_seed(1, ape::rtree(9, tip.label = c(taxa, paste0("extra", 1:3))))
distances <- stats::cophenetic(tree)

expect_tree_distances <- function(data, tips = colnames(data)) {
  expect_true(ape::is.rooted(data$tree))
  expect_setequal(data$tree$tip.label, colnames(data))
  actual <- stats::cophenetic(data$tree)[colnames(data), colnames(data)]
  expect_equal(actual, distances[tips, tips], ignore_attr = TRUE)
}

test_that("a tree is pruned to the taxa, and survives subsetting, rereading and joining", {
  data <- microbiome_data(cbind(counts, unmapped = 5), tree = tree)
  expect_tree_distances(data)
  expect_identical(data[1:3, ]$tree, data$tree)
  expect_identical(microbiome_data(data), data)
  tables <- list(east = counts[1:10, 1:4], west = counts[11:24, 6:2])
  expect_tree_distances(microbiome_data(tables, tree = tree))
  expect_tree_distances(microbiome_data(list(east = tables$east, west = data[11:24, ])))
  pruned <- microbiome_data(lapply(tables, microbiome_data, tree = tree))
  expect_null(pruned$tree)
  expect_match(printed(pruned), "tree is not used")
})

test_that("tip labels may be quoted, or have the substitutions of a Newick writer", {
  for (labels in list(sub(" ", "_", tree$tip.label), sprintf("'%s'", tree$tip.label))) {
    expect_tree_distances(microbiome_data(counts, tree = replace(tree, "tip.label", list(labels))))
  }
  colnames(counts)[1] <- tree$tip.label[tree$tip.label == "bug 1"] <- "k__A; g__B (1)"
  reread <- ape::read.tree(text = ape::write.tree(tree, digits = 15))
  expect_tree_distances(microbiome_data(counts, tree = reread), taxa)
})

test_that("under `rank`, each sum takes the tip of its most abundant member", {
  taxonomy <- data.frame(Genus = rep(c("A", "B", "C"), each = 2))
  expected <- tapply(colSums(counts), taxonomy$Genus, function(totals) names(which.max(totals)))
  data <- microbiome_data(counts, taxonomy = taxonomy, rank = "Genus", tree = tree)
  expect_tree_distances(data, expected)
  tree$tip.label[match(expected, tree$tip.label)] <- names(expected)
  genus_tree <- ape::keep.tip(tree, names(expected))
  data <- microbiome_data(counts, taxonomy = taxonomy, rank = "Genus", tree = genus_tree)
  expect_tree_distances(data, expected)
  taxonomy$Genus <- "A"
  data <- microbiome_data(counts, taxonomy = taxonomy, rank = "Genus", tree = tree)
  expect_identical(data$tree$tip.label, "A")
})

test_that("an unrooted tree is rooted at its midpoint", {
  withr::local_seed(1)
  for (replicate in 1:20) {
    unrooted <- ape::rtree(6, FALSE, taxa, br = function(n) stats::rpois(n, 1)^3 + replicate %% 2)
    rooted <- microbiome_data(counts, tree = unrooted)$tree
    expected <- stats::cophenetic(unrooted)[taxa, taxa]
    expect_equal(stats::cophenetic(rooted)[taxa, taxa], expected)
    expect_equal(max(ape::node.depth.edgelength(rooted)), max(expected) / 2)
  }
})

test_that("a tree that does not fit is refused with the cause", {
  read_with_tree <- function(tree) microbiome_data(counts, tree = tree)
  expect_refused(read_with_tree(ape::drop.tip(tree, "bug 2")), "tree", '1 of 6 taxa: "bug 2"')
  duplicated_tips <- replace(tree, "tip.label", list(sub("extra1", "bug 3", tree$tip.label)))
  expect_refused(read_with_tree(duplicated_tips), "tree", 'unique tip.*"bug 3"')
  expect_refused(read_with_tree(replace(tree, "edge.length", NULL)), "tree", "branch lengths")
  expect_refused(read_with_tree("tree.nwk"), "argument", "phylo")
  tree$edge.length[1] <- -0.01
  expect_gte(min(read_with_tree(tree)$tree$edge.length), 0)
})

test_that("a phyloseq object's tree is used, and never stops an analysis", {
  skip_if_not_installed("phyloseq")
  physeq <- phyloseq::phyloseq(phyloseq::otu_table(counts, FALSE), tree)
  expect_tree_distances(microbiome_data(physeq))
  physeq@phy_tree$edge.length <- NULL
  expect_null(microbiome_data(physeq)$tree)
  expect_match(printed(microbiome_data(physeq)), "missing branch lengths")
  expect_false(any(grepl("tree", read_design(physeq)$notes)))
})

test_that("a TreeSummarizedExperiment's rows are matched through their links", {
  skip_if_not_installed("SummarizedExperiment")
  loadNamespace("SummarizedExperiment")
  new_experiment <- methods::setClass(
    "MockTreeExperiment", slots = c(rowTree = "list", rowLinks = "list"),
    contains = "SummarizedExperiment", where = globalenv()
  )
  withr::defer(methods::removeClass("MockTreeExperiment", globalenv()))
  links <- list(nodeNum = match(taxa, tree$tip.label), whichTree = rep("phylo", 6))
  experiment <- new_experiment(
    SummarizedExperiment::SummarizedExperiment(t(set_taxon_names(counts, LETTERS[1:6]))),
    rowTree = list(phylo = tree), rowLinks = links
  )
  expect_tree_distances(microbiome_data(experiment), taxa)
  experiment@rowLinks$nodeNum[1] <- 11L
  expect_null(microbiome_data(experiment)$tree)
})
