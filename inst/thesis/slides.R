# The simulations of Karmann et al. (2019), whose tables vignette("slides") draws.
#   Rscript inst/thesis/slides.R [replicates = 100] [pattern of "detection" or "networks"]
source("inst/thesis/common.R")
source("inst/bench/simulated-effects.R")
use_all_cores()

# Whether each variable is selected, in a column for each of the slides' rules and the default.
run_knockoff_selections <- function(x, y, family) {
  w <- knockoff_select(x, y, family, "revisited", transform = "none")$w
  cbind(
    "revisited (stats)" = w >= knockoff_threshold(w, "stats"),
    "revisited (gaps)" = w >= knockoff_threshold(w, "gaps"),
    default = tidy(knockoff_select(x, y, family, transform = "none"))$selected
  )
}

# Three ordered classes, from 50 independent Gaussian variables of which five matter.
make_adjacent_simulation <- function(coefficients) {
  function() {
    x <- matrix(stats::rnorm(100 * 50), 100)
    y <- vapply(drop(x[, 1:5] %*% coefficients), function(z) sample(3, 1, prob = exp(-z * 1:3)), 1)
    run_knockoff_selections(x, y, "adjacent")
  }
}

run_linear_simulation <- function() {
  x <- simulate_thinned(200, taxon_graph(50, "random", degree = 3), 0.3, mean = 0, midpoint = -100)
  y <- rowSums(x[, 1:5]) + stats::rnorm(200)
  fixed <- function(rule) {
    tidy(knockoff_select(x, y, method = "fixed", rule = rule, transform = "none"))$selected
  }
  lasso <- glmnet::cv.glmnet(x, y)
  cbind(
    run_knockoff_selections(x, y, "gaussian"),
    "lasso (least error)" = stats::coef(lasso, s = "lambda.min")[-1] != 0,
    "lasso (one standard error)" = stats::coef(lasso, s = "lambda.1se")[-1] != 0,
    "fixed (knockoff)" = fixed("knockoff"), "fixed (knockoff+)" = fixed("knockoff+")
  )
}

regressions <- list(
  "adjacent-equal" = make_adjacent_simulation(rep(1, 5)),
  "adjacent-falling" = make_adjacent_simulation(5:1),
  linear = run_linear_simulation
)

estimate_detection_rates <- function(replicates) {
  cases <- list(setting = names(regressions))
  runs <- run_replicates("slides-detection", cases, replicates, function(case, replicate) {
    selection <- regressions[[case$setting]]()
    data.frame(
      method = colnames(selection)[col(selection)], variable = c(row(selection)),
      rate = c(selection)
    )
  })
  stats::aggregate(rate ~ variable + method + setting, runs, mean)
}

# Each of these peers gives a symmetric logical matrix.
select_lasso_neighbourhoods <- function(x) {
  chosen <- vapply(seq_len(ncol(x)), function(j) {
    fit <- glmnet::cv.glmnet(x, x[, j],
      exclude = j, nfolds = 5, nlambda = 25, lambda.min.ratio = 0.1
    )
    stats::coef(fit, s = "lambda.1se")[-1] != 0
  }, logical(ncol(x)))
  chosen & t(chosen)
}

# The penalty is the correlation that a taxon's p independent partners reach once in ten tables.
fit_graphical_lasso <- function(x) {
  penalty <- stats::qnorm(0.05 / ncol(x), lower.tail = FALSE) / sqrt(nrow(x))
  chosen <- glasso::glasso(stats::cor(x), penalty)$wi != 0
  chosen | t(chosen)
}

select_correlated_pairs <- function(x, method) {
  r <- stats::cor(x, method = method)
  upper <- upper.tri(r)
  p_values <- 2 * stats::pt(-abs(r[upper]) * sqrt((nrow(x) - 2) / (1 - r[upper]^2)), nrow(x) - 2)
  chosen <- replace(upper, upper, stats::p.adjust(p_values, "BH") <= 0.1)
  chosen | t(chosen)
}

score_networks <- function(table) {
  x <- table$x
  as_edges <- function(chosen) {
    pairs <- which(chosen & upper.tri(chosen), arr.ind = TRUE)
    list(from = colnames(x)[pairs[, 1]], to = colnames(x)[pairs[, 2]])
  }
  revisited <- knockoff_network(x, "revisited", transform = "none")
  # The other rule reads the same statistics.
  w <- replace(0 * table$graph, as.matrix(tidy(revisited)[c("node", "taxon")]), tidy(revisited)$w)
  by_stats <- w >= apply(w, 1, knockoff_threshold, "stats")
  edges <- list(
    "revisited (stats)" = as_edges(by_stats & t(by_stats)),
    "revisited (gaps)" = edge_table(revisited),
    default = edge_table(knockoff_network(x, transform = "none")),
    glmnet = as_edges(select_lasso_neighbourhoods(x)),
    "graphical lasso" = as_edges(fit_graphical_lasso(x)),
    Pearson = as_edges(select_correlated_pairs(x, "pearson")),
    Spearman = as_edges(select_correlated_pairs(x, "spearman"))
  )
  scores <- vapply(edges, edge_scores, numeric(4), table$graph)
  data.frame(method = names(edges), t(scores))
}

graphs <- list(chain = chain_table, grid = grid_table)

estimate_network_rates <- function(replicates) {
  cases <- list(graph = names(graphs))
  runs <- run_replicates("slides-networks", cases, replicates, function(case, replicate) {
    score_networks(graphs[[case$graph]]())
  })
  stats::aggregate(cbind(selected, fdp, power, f1) ~ method + graph, runs, mean)
}

tables <- list(detection = estimate_detection_rates, networks = estimate_network_rates)
replicates <- get_replicate_count()
for (name in grep(c(commandArgs(trailingOnly = TRUE)[-1], "")[1], names(tables), value = TRUE)) {
  write_results(cbind(tables[[name]](replicates), replicates), paste0("slides-", name))
}
