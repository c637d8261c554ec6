# The total variation between 100,000 Gibbs draws and enumeration, for three taxa with strong
# edges, beside that of as many exact draws.
source("inst/bench/common.R")
source("tests/testthat/helper-models.R")

set.seed(1)
print(t(vapply(choose_size(build_strong_models()), function(model) {
  exact <- enumerate_states(model, 0.5, get_depth(model))
  independent <- stats::rmultinom(20, 1e5, exact$probability) / 1e5
  c(
    gibbs = compute_total_variation(simulate(model, 1e5, y = 0.5, depth = get_depth(model)), exact),
    exact = mean(colSums(abs(independent - exact$probability))) / 2
  )
}, numeric(2))), digits = 2)
