# Entry penalties against glmnet and ordinalNet, and the change-point rules against kosel.
# Usage: Rscript inst/bench/knockoff-agreement.R
source("inst/bench/common.R")
helpers <- new.env(parent = asNamespace("zipgm"))
sys.source("tests/testthat/helper-knockoff.R", helpers)
set.seed(1)

# The proportion of the largest |W| that are within 0.3% of the entry penalty in the peer's path.
measure_agreement <- function(family, n, p) {
  peer <- if (family %in% c("adjacent", "cumulative")) "ordinalNet" else "glmnet"
  if (!requireNamespace(peer, quietly = TRUE)) {
    return(NA)
  }
  mean(helpers$compare_entry_penalties(family, n, p, count = choose_size(12, 2)))
}

families <- c("gaussian", "binomial", "poisson", "multinomial", "adjacent", "cumulative")
print(rbind(
  "n 100, p 15" = vapply(choose_size(families), measure_agreement, 1, n = 100, p = 15),
  "n 40, p 30" = vapply(choose_size(families), measure_agreement, 1, n = 40, p = 30)
))

# kosel's statistics lie on a grid and have many ties.
compare_selections <- function() {
  x <- helpers$simulate_knockoff_features(100, sample(c(8, 30, 60), 1))$x
  w <- drop(kosel::ko.glm(x, helpers$simulate_knockoff_outcome(x, "gaussian"), random = TRUE))
  vapply(c(stats = "stats", gaps = "gaps"), function(rule) {
    expected <- tryCatch(kosel::ko.sel(w, method = rule)$estimation == 1, error = function(e) NA)
    all(expected == (w >= knockoff_threshold(w, rule)))
  }, logical(1))
}
if (requireNamespace("kosel", quietly = TRUE)) {
  is_equal <- replicate(choose_size(300, 2), compare_selections())
  print(cbind(compared = rowSums(!is.na(is_equal)), equal = rowSums(is_equal, na.rm = TRUE)))
}
