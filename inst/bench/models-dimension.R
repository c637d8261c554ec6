# How often dimension_test() rejects the true dimension at level 0.05, and how often it rejects one
# less. There are four classes. The test reads only a fit's lambda_edges, which is the one that
# cv_zipgm() chooses on a first table. Arguments: replicates, then cases.
source("inst/bench/models-common.R")

make_rank_case <- function(family, rank, n = 400, p = 10) {
  parameters <- coef(build_chain_model(list(family = family, zero_inflated = TRUE), p))
  loadings <- cbind(parameters$Gamma, rev(parameters$Gamma))[, seq_len(rank), drop = FALSE]
  parameters$Gamma <- loadings %*% rbind(c(1, 0.5, -1), c(0, 1.5, 1))[seq_len(rank), , drop = FALSE]
  parameters$Psi <- -parameters$Gamma[p:1, ]
  dimnames(parameters$Psi) <- NULL
  model <- do.call(zipgm_model, c(family, parameters))
  y <- factor(rep(1:4, n / 4))
  list(rank = rank, draw = function() {
    list(simulate(model, y = y), y, family = family, transform = "none", threads = 1)
  })
}

# A real table whose two classes are each split at random, which makes four classes of rank 1.
make_split_case <- function(name) {
  table <- read_table(name)
  list(rank = 1, draw = function() {
    list(table$counts, interaction(table$y, sample(rep_len(1:2, length(table$y)))), threads = 1)
  })
}

make_shuffled_case <- function(name) {
  counts <- read_table(name)$counts
  list(rank = 0, draw = function() {
    list(counts, factor(sample(rep_len(1:4, nrow(counts)))), threads = 1)
  })
}

cases <- list(
  `normal, rank 0` = make_rank_case("normal", 0), `normal, rank 1` = make_rank_case("normal", 1),
  `normal, rank 2` = make_rank_case("normal", 2), `poisson, rank 1` = make_rank_case("poisson", 1),
  `normal, rank 1, 40 taxa, n = 200` = make_rank_case("normal", 1, n = 200, p = 40),
  `crohn, random classes` = make_shuffled_case("crohn"),
  `hiv, random classes` = make_shuffled_case("hiv"),
  `crohn, split classes` = make_split_case("crohn")
)
case_indices <- as.integer(commandArgs(trailingOnly = TRUE)[-1])
replicates <- get_replicate_count(100)
for (name in choose_size(names(cases)[if (length(case_indices) > 0) case_indices else TRUE])) {
  set.seed(replicates)
  case <- cases[[name]]
  tuned <- do.call(cv_zipgm, case$draw())
  lambda <- list(lambda_taxa = Inf, lambda_edges = tuned$grid$lambda_edges[tuned$chosen])
  rejected <- replicate(replicates, {
    c(NA, tidy(dimension_test(do.call(zipgm, c(case$draw(), lambda))))$p_value <= 0.05)
  })
  wrongly <- rejected[case$rank + 2, ]
  cat(sprintf(
    "| %s | %.3f | %s | %.2f |\n", name, mean(wrongly),
    if (is_controlled(wrongly, 0.05)) "controlled" else "inflated", mean(rejected[case$rank + 1, ])
  ))
}
