# 120 samples of 30 taxa. Augmentia is 16 times as abundant in cases, and only cases have Casimonas.
# Datella increases with the date and the hazard, and Armella is high in one arm.
simulate_effect_study <- function() {
  withr::local_seed(3)
  samples <- data.frame(
    status = rep(c("case", "control"), each = 60), site = rep(c("north", "south"), 60),
    cage = gl(20, 6), mouse = gl(60, 2), arm = rep(c("a", "b", "c"), 40),
    date = as.Date("2020-01-01") + sample(1000, 120)
  )
  progress <- rank(samples$date) / 120
  samples$time <- stats::rexp(120, exp(6 * progress))
  means <- matrix(200 * exp(stats::rnorm(3600, sd = 0.5)), 120)
  is_case <- samples$status == "case"
  means[, 1:4] <- means[, 1:4] * cbind(
    ifelse(is_case, 2, 1 / 8), is_case * stats::rbinom(120, 1, 0.7), exp(4 * progress - 3),
    ifelse(samples$arm == "b", 2, 1 / 8)
  )
  taxa <- c("Augmentia", "Casimonas", "Datella", "Armella", paste0("Nulla_", letters))
  counts <- matrix(stats::rpois(3600, means), 120, dimnames = list(NULL, taxa))
  list(counts = counts, samples = samples)
}
