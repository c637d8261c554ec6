# The latent covariance and the graph are dense, so their size is limited.
max_graph_nodes <- 5000

#' Tables with a known network
#'
#' The two generators of Karmann et al. (2019), and graphs for them.
#'
#' `simulate_thinned()` draws latent Gaussian values and retains each with a probability that
#' increases with the value; the others become zero. The latent distribution has the given
#' `correlation` across every edge, and no conditional dependence where there is no edge. On a chain
#' that is an AR(1) series.
#'
#' `simulate_ordinal()` draws values in \eqn{0, \dots, K} from the joint distribution whose
#' conditionals are adjacent-category regressions: \deqn{P(x) \propto \exp\left(\sum_s \sum_{j =
#' x_s}^{K - 1} a_{sj} + \sum_{s < t} \theta_{st} (K - x_s) (K - x_t)\right).} Each row is the last
#' state of a separate Gibbs chain.
#'
#' @param p The number of taxa, at most 5,000. A grid needs a square number.
#' @param shape `"chain"`, `"grid"` or `"random"`.
#' @param degree The mean number of neighbours in a random graph.
#' @param n The number of samples.
#' @param graph A symmetric matrix whose non-zero entries off the diagonal are the edges, from
#'   `taxon_graph()` or your own. For `simulate_ordinal()` the entries multiply `coupling`.
#' @param correlation The latent correlation across an edge, from 0 to 0.95.
#' @param mean,sd The mean and standard deviation of each latent value.
#' @param midpoint,steepness A value `x` is retained with probability
#'   `plogis(steepness * (x - midpoint))`.
#' @param levels The number of values, \eqn{K + 1}.
#' @param coupling \eqn{\theta_{st}} for an edge whose entry in `graph` is 1.
#' @param intercepts A `p` by \eqn{K} matrix of \eqn{a_{sj}}. The default makes the distribution
#'   symmetric about \eqn{K / 2}, and uniform for a taxon with no edges.
#' @param sweeps The length of each Gibbs chain. Strong couplings need more.
#' @param threads The number of threads; by default, all available. Results do not depend on it.
#' @return `taxon_graph()` gives a `p` by `p` matrix of zeros and ones. The generators give an `n`
#'   by `p` matrix, to analyse with `transform = "none"`.
#' @references Karmann, C., Gégout-Petit, A. and Muller-Gueudin, A. (2019). Méthode des knockoffs
#'   revisités pour la sélection de variables. Journées NETBIO, Saclay. hal-02354748.
#' @examples
#' round(simulate_thinned(4, taxon_graph(6, "chain")), 1)
#' simulate_ordinal(4, taxon_graph(9, "grid"), threads = 1)
#' @export
taxon_graph <- function(p, shape = c("chain", "grid", "random"), degree = 2) {
  check_number(p, min = 1, max = max_graph_nodes, integer = TRUE)
  shape <- check_choice(shape, c("chain", "grid", "random"))
  check_number(degree, min = 0)
  check_used(degree = !missing(degree) && shape != "random", .because = "The graph is not random")
  side_length <- if (shape == "grid") sqrt(p) else p
  if (side_length != round(side_length)) {
    stop_zipgm("argument", "A grid needs a square number of taxa, and {.arg p} is {p}.")
  }
  taxa <- paste0("taxon", seq_len(p))
  graph <- matrix(0, p, p, dimnames = list(taxa, taxa))
  if (shape == "random") {
    pairs <- which(upper.tri(graph))
    graph[pairs[sample.int(length(pairs), min(round(degree * p / 2), length(pairs)))]] <- 1
  } else {
    horizontal <- which(seq_len(p) %% side_length != 0)
    vertical <- seq_len(p - side_length)
    graph[cbind(c(horizontal, vertical), c(horizontal + 1, vertical + side_length))] <- 1
  }
  graph + t(graph)
}

#' @rdname taxon_graph
#' @export
simulate_thinned <- function(n, graph, correlation = 0.5, mean = 3, sd = 1, midpoint = 2.5,
                             steepness = 2) {
  graph <- read_graph(graph)
  p <- ncol(graph)
  check_number(n, min = 1, max = .Machine$integer.max %/% p, integer = TRUE)
  check_number(correlation, min = 0, max = 0.95)
  check_number(mean)
  check_number(sd, min = 0)
  check_number(midpoint)
  check_number(steepness, min = 0)
  target <- diag(1 - correlation, p) + correlation
  # The maximum-determinant completion of the edges' correlations has the graph's zeros in its
  # inverse.
  params <- c(pack_graph(graph), list(size = p, target = target, tolerance = 1e-9))
  covariance <- run_batch(C_maximise_determinant, params)
  latent <- mean + sd * matrix(stats::rnorm(n * p), n) %*% chol(covariance)
  is_retained <- stats::runif(n * p) < stats::plogis(steepness * (latent - midpoint))
  matrix(latent * is_retained, n, dimnames = list(NULL, colnames(graph)))
}

#' @rdname taxon_graph
#' @export
simulate_ordinal <- function(n, graph, levels = 3, coupling = 0.5, intercepts = NULL, sweeps = 200,
                             threads = NULL) {
  graph <- read_graph(graph)
  p <- ncol(graph)
  check_number(n, min = 1, max = .Machine$integer.max %/% p, integer = TRUE)
  check_number(levels, min = 2, max = 1000, integer = TRUE)
  check_number(coupling)
  check_number(sweeps, min = 1, max = .Machine$integer.max, integer = TRUE)
  check_threads(threads)
  max_level <- levels - 1
  graph <- coupling * graph
  intercepts <- intercepts %||% matrix(-max_level / 2 * colSums(graph), p, max_level)
  if (!is.numeric(intercepts) || !identical(dim(intercepts), as.integer(c(p, max_level))) ||
    !all(is.finite(intercepts))) {
    stop_zipgm(
      "argument", "{.arg intercepts} must be a {p} by {max_level} matrix of finite numbers."
    )
  }
  params <- c(pack_graph(graph), list(
    n_nodes = p, n_levels = levels, sweeps = sweeps, intercepts = as.double(t(intercepts)),
    seeds = draw_seeds(n)
  ))
  draws <- run_batch(C_draw_ordinal_samples, params, threads, "Drawing samples", n)
  matrix(draws, n, byrow = TRUE, dimnames = list(NULL, colnames(graph)))
}

#' Validate a user's graph and convert it to a named double matrix with a zero diagonal
#'
#' @param graph A symmetric matrix, dense or sparse.
#' @noRd
read_graph <- function(graph) {
  if (length(dim(graph)) != 2 || !ncol(graph) %in% seq_len(max_graph_nodes)) {
    stop_zipgm("argument", c(
      "{.arg graph} must be a matrix with 1 to {max_graph_nodes} columns.",
      i = "{.fn taxon_graph} makes one."
    ))
  }
  graph <- as.matrix(graph)
  if (is.character(graph) || !all(is.finite(graph)) || !isSymmetric(unname(graph + 0))) {
    stop_zipgm("argument", "{.arg graph} must be symmetric, with finite entries.")
  }
  diag(graph) <- 0
  colnames(graph) <- colnames(graph) %||% paste0("taxon", seq_len(ncol(graph)))
  graph
}

#' Each node's neighbours and their couplings, as C reads them
#'
#' @param graph A numeric matrix from `read_graph()`.
#' @noRd
pack_graph <- function(graph) {
  edges <- which(graph != 0, arr.ind = TRUE)
  list(
    start = c(0L, cumsum(tabulate(edges[, 2], ncol(graph)))), neighbour = edges[, 1] - 1L,
    coupling = graph[edges]
  )
}
