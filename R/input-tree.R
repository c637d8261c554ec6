# While a table is read, `tips` has each taxon's tip label in the unpruned `tree`, and follows the
# taxa as they are dropped, summed or joined. `finalise_tree()` then prunes the tree once.

#' Match taxa to tip labels, allowing for the quoting and substitutions of the Newick format
#'
#' @param taxa A character vector.
#' @param tree An object of class `phylo`.
#' @return A character vector: each taxon's tip label, or `NA` without exactly one match.
#' @noRd
match_tips <- function(taxa, tree) {
  build_key <- function(x) trimws(gsub("[-_ ,:;()'\"]+", " ", x))
  mask_duplicates <- function(x) replace(x, x %in% x[duplicated(x)], NA)
  labels <- mask_duplicates(tree$tip.label)
  keys <- lapply(list(taxa, tree$tip.label), function(x) mask_duplicates(build_key(x)))
  ifelse(taxa %in% labels, taxa, labels[match(keys[[1]], keys[[2]], incomparables = NA)])
}

#' Replace a table's `tree` with a rooted tree whose tip labels are exactly its taxa
#'
#' @param data A `microbiome_data` object, which is returned.
#' @param is_required A flag: signal an error for an unusable tree, instead of dropping it.
#' @noRd
finalise_tree <- function(data, is_required) {
  tree <- data$tree
  if (is.null(tree)) {
    return(data)
  }
  require_package("ape", "read a tree")
  # The tree may also be labelled at the aggregated rank.
  tips <- ifelse(is.na(data$tips), match_tips(colnames(data), tree), data$tips)
  unmatched <- colnames(data)[is.na(tips) | duplicated(tips)]
  data[c("tree", "tips")] <- NULL
  problem <- if (length(unmatched) > 0) {
    paste0(
      "has no unique tip for ", length(unmatched), " of ", ncol(data), " taxa: ",
      format_items(unmatched, 3), ". Its tips are ", format_items(tree$tip.label, 3), "."
    )
  } else if (is.null(tree$edge.length) || !all(is.finite(tree$edge.length))) {
    "has missing branch lengths. Set its `edge.length`, for example with `ape::compute.brlen()`."
  }
  if (!is.null(problem)) {
    if (is_required) {
      stop_zipgm("tree", "{.arg tree} {problem}", taxa = unmatched)
    }
    data$notes <- union(data$notes, paste("The table's tree is not used, because it", problem))
    return(data)
  }
  data$notes <- c(
    data$notes,
    if (any(tree$edge.length < 0)) "Negative branch lengths of the tree were set to 0.",
    if (!ape::is.rooted(tree)) "The tree was unrooted, and is now rooted at its midpoint."
  )
  tree$edge.length <- pmax(tree$edge.length, 0)
  tree <- ape::keep.tip(if (ape::is.rooted(tree)) tree else root_at_midpoint(tree), tips)
  tree$tip.label <- colnames(data)[match(tree$tip.label, tips)]
  # A root edge marks the tree as rooted even if pruning leaves a polytomy at the root.
  tree$root.edge <- 0
  data$tree <- tree
  data
}

#' Root a tree at the midpoint of its longest path between two tips
#'
#' @inheritParams match_tips
#' @noRd
root_at_midpoint <- function(tree) {
  # The tip that is farthest from any node is an endpoint of a longest path.
  find_deepest_tip <- function(tree) which.max(ape::node.depth.edgelength(tree))
  first_tip <- find_deepest_tip(tree)
  tree$root.edge <- NULL
  tree <- ape::root(tree, node = tree$edge[tree$edge[, 2] == first_tip, 1])
  depth <- ape::node.depth.edgelength(tree)
  last_tip <- which.max(replace(depth[seq_along(tree$tip.label)], first_tip, -1))
  path <- ape::nodepath(tree, first_tip, last_tip)
  distance <- c(0, depth[first_tip] + depth[path[-1]])
  step <- max(match(TRUE, distance >= max(distance) / 2), 2)
  # A temporary tip at the midpoint provides a node to root at.
  node <- if (step == 2) first_tip else path[step]
  offset <- abs(distance[if (step == 2) 1 else step] - max(distance) / 2)
  marker <- structure(class = "phylo", list(
    edge = cbind(2L, 1L), tip.label = "(midpoint)", edge.length = 0, Nnode = 1L
  ))
  tree <- ape::bind.tree(tree, marker, where = node, position = offset)
  tip <- match("(midpoint)", tree$tip.label)
  ape::drop.tip(ape::root(tree, node = tree$edge[tree$edge[, 2] == tip, 1]), tip)
}
