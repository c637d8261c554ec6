# False discovery rate and power of knockoff_select() at level 0.1.
# Usage: Rscript inst/bench/knockoff-errors.R [replicates] [pattern of case names]
source("inst/bench/network-common.R")

score_selection <- function(x, outcome, ...) {
  score_discoveries(
    selected_taxa(knockoff_select(x, outcome$y, ..., threads = 1))$taxon, outcome$taxa
  )
}

# A case that draws an outcome for a fixed table.
build_table_case <- function(x, draw, ...) {
  force(x)
  force(draw)
  function() score_selection(x, draw(x), ...)
}

build_logistic_sampler <- function(...) {
  settings <- list(...)
  function(x) do.call(simulate_outcome, c(list(x), settings))
}

# Eight columns act linearly, and `draw_response` turns their sum into an outcome.
build_linear_sampler <- function(draw_response, features = function(x) log(x + 0.5)) {
  function(x) {
    taxa <- sample(colnames(x), 8)
    signal <- scale(features(x[, taxa])) %*% sample(c(-0.4, 0.4), 8, replace = TRUE)
    list(y = draw_response(drop(signal)), taxa = taxa)
  }
}

build_null_sampler <- function(draw) function(x) list(y = draw(nrow(x)), taxa = character())

tables <- c("crohn", "agp_sex", "hiv", "crc_meta", "ecam_age")
tables <- sapply(tables, simplify = FALSE, function(name) {
  counts <- read_table(name)$counts
  counts[, colMeans(counts > 0) >= 0.1]
})
cases <- list()
for (name in c("crohn", "agp_sex", "hiv", "crc_meta")) {
  for (through in c("abundance", "presence", "mixed", "none")) {
    cases[[paste(name, through)]] <- build_table_case(
      tables[[name]], build_logistic_sampler(through)
    )
  }
}

sparse <- read_table("ravel_nugent")$counts
subject <- factor(read_table("ecam_age")$samples$subject)
draw_subject_effects <- function(sd) stats::rnorm(nlevels(subject), sd = sd)[subject]
add_noise <- function(signal) signal + stats::rnorm(length(signal))
draw_classes <- function(signal) {
  cut(2 * signal + stats::rlogis(length(signal)), c(-Inf, -1, 1, Inf))
}
draw_counts <- function(signal) stats::rnbinom(length(signal), 2, mu = exp(1 + signal / 2))
draw_depth_labels <- function(x) {
  deep <- rowSums(x) > stats::median(rowSums(x))
  list(y = stats::runif(nrow(x)) < ifelse(deep, 0.8, 0.2), taxa = character())
}
build_chain_case <- function(n, p, correlation, ...) {
  function() {
    x <- simulate_thinned(n, taxon_graph(p), correlation, midpoint = -100)
    score_selection(
      x, build_linear_sampler(function(signal) add_noise(2 * signal), identity)(x),
      transform = "none", ...
    )
  }
}
cases <- c(cases, list(
  "hard: hiv, effects of 1" = build_table_case(tables$hiv, build_logistic_sampler(effect = 1)),
  "hard: chain at 0.85, n 120, p 100" = build_chain_case(120, 100, 0.85),
  "hard: chain at 0.5, n 120, p 300" = build_chain_case(120, 300, 0.5),
  "hard: ravel_nugent, skewed noise" = build_table_case(sparse, build_null_sampler(stats::rlnorm)),
  "hard: ravel_nugent, rare class" = build_table_case(
    sparse, build_null_sampler(function(n) sample(n) <= 25)
  ),
  "hard: crohn, cases sequenced deeper" = build_table_case(tables$crohn, draw_depth_labels),
  "family: multinomial" = build_table_case(tables$crohn, build_linear_sampler(draw_classes)),
  "family: adjacent" = build_table_case(
    tables$crohn, build_linear_sampler(draw_classes), "adjacent"
  ),
  "family: cumulative" = build_table_case(
    tables$crohn, build_linear_sampler(draw_classes), "cumulative"
  ),
  "family: poisson, overdispersed" = build_table_case(
    tables$crohn, build_linear_sampler(draw_counts), "poisson"
  ),
  "subjects: noise by subject" = build_table_case(
    tables$ecam_age, build_null_sampler(function(n) draw_subject_effects(1)),
    groups = subject
  ),
  "subjects: effects, noise by subject" = build_table_case(
    tables$ecam_age,
    build_linear_sampler(function(signal) add_noise(signal + draw_subject_effects(1))),
    groups = subject
  ),
  "subjects: ignored (no guarantee)" = build_table_case(
    tables$ecam_age, build_null_sampler(function(n) draw_subject_effects(1))
  ),
  "fixed: chain at 0.5, n 200, p 50" = build_chain_case(200, 50, 0.5, method = "fixed", fdr = 0.1),
  "revisited: crohn none (no guarantee)" = build_table_case(
    tables$crohn, build_logistic_sampler("none"),
    method = "revisited"
  ),
  "revisited: crohn mixed (no guarantee)" = build_table_case(
    tables$crohn, build_logistic_sampler("mixed"),
    method = "revisited"
  )
))

# A label, random or simulated from the taxa, and then fewer reads in one class.
deep <- read_table("crohn")$counts
deep <- deep[rowSums(deep) > 5000, ]
build_depth_case <- function(ratio, through, is_proportions, n = 400) {
  force(list(ratio, through, is_proportions))
  function() {
    x <- deep[sample.int(nrow(deep), n), ]
    outcome <- simulate_outcome(x, through, effect = 0.6)
    rate <- ifelse(outcome$y == 1, ratio, 1)
    # The smallest difference is in a table that was rarefied, and then filtered by prevalence.
    x <- thin_counts(x, if (ratio == 0.8) rate * 5000 / rowSums(x) else rate)
    x <- x[, colMeans(x > 0) >= if (ratio == 0.8) 0.3 else 0]
    score_selection(if (is_proportions) x / rowSums(x) else x, outcome)
  }
}
ratios <- c("equal" = 1, "20%, rarefied" = 0.8, "3 times" = 1 / 3, "10 times" = 0.1)
for (ratio in names(ratios)) {
  for (form in c("counts", "proportions")) {
    for (through in c("none", "mixed")) {
      name <- paste0("depth: ", ratio, ", ", form, ", ", through)
      cases[[name]] <- build_depth_case(ratios[[ratio]], through, form == "proportions")
    }
  }
}

# Censoring follows the mice's antibiotic treatment, which also affects many taxa.
mice <- drop_empty_samples(read_table("surv_nod_t1d"))
treated <- as.integer(factor(mice$samples$antibiotics)) - 1
censor_times <- function(time, rate = ifelse(treated > 0, 1.5, 0.2)) {
  end <- stats::rexp(length(time), rate)
  survival::Surv(pmin(time, end), time <= end)
}
permute_times <- function(n) survival::Surv(mice$samples$time, mice$samples$event)[sample.int(n)]
build_hazard_sampler <- function(censor) {
  draw <- build_linear_sampler(
    function(signal) censor(stats::rexp(length(signal), exp(1.5 * signal)))
  )
  function(x) draw(x[, colMeans(x > 0) >= 0.3])
}
cases <- c(cases, list(
  "survival: permuted times" = build_table_case(mice$counts, build_null_sampler(permute_times)),
  "survival: censoring by covariate, not given" = build_table_case(
    mice$counts, build_null_sampler(function(n) censor_times(stats::rexp(n)))
  ),
  "survival: censoring and hazard by covariate" = build_table_case(
    mice$counts, build_null_sampler(function(n) censor_times(stats::rexp(n, exp(treated > 0)))),
    covariates = factor(treated)
  ),
  "survival: effects, censoring by covariate" = build_table_case(
    mice$counts, build_hazard_sampler(censor_times),
    covariates = factor(treated)
  ),
  "survival: effects in 300 samples of crohn" = build_table_case(
    utils::head(deep, 300), build_hazard_sampler(function(time) censor_times(time, 0.5))
  )
))
report_error_rates(cases)
