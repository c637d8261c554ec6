# Shared by the benchmarks of networks and knockoffs.
source("inst/bench/common.R")
source("inst/bench/simulated-effects.R")

read_study_with_taxonomy <- function(name) {
  study <- read_two_class_study(name)
  file <- file.path(get_data_directory(), name, "taxonomy.tsv")
  taxonomy <- if (!is_tiny && file.exists(file)) utils::read.delim(file, na.strings = "")
  c(study, list(taxonomy = taxonomy[match(colnames(study$counts), taxonomy[[1]]), ]))
}

# Counts whose logs are a first-order autoregression over the taxa. A `log_mean` of -1.5 makes about
# 30% of them non-zero. The first five taxa differ between the two classes of `y`.
simulate_chain_counts <- function(n, p, log_mean = -1.5) {
  y <- gl(2, 1, n, c("control", "case"))
  latent <- matrix(stats::rnorm(n * p), n, dimnames = list(NULL, paste0("taxon", seq_len(p))))
  for (j in seq_len(p)[-1]) latent[, j] <- 0.6 * latent[, j - 1] + 0.8 * latent[, j]
  latent[y == "case", 1:5] <- latent[y == "case", 1:5] + 0.5
  means <- exp(1.5 * latent + rep(stats::rnorm(p, log_mean), each = n) + stats::rnorm(n, sd = 0.3))
  latent[] <- stats::rpois(n * p, means)
  drop_empty_samples(list(counts = latent, samples = data.frame(y), y = y))
}

ignore_warnings <- function(code) suppressWarnings(code, classes = "zipgm_warning")

# Prints the mean scores of the cases that match the command line's pattern. A case is a function
# that draws one replicate and returns named scores, of which those in `errors` are tested at 0.1. A
# case that fails is run again on 1,000 new replicates, which decide. A tiny run takes `tiny_cases`.
report_error_rates <- function(cases, errors = "fdp", tiny_cases = 1) {
  arguments <- commandArgs(trailingOnly = TRUE)
  selected <- grep(c(arguments[-1], "")[1], names(cases), value = TRUE)
  for (name in choose_size(selected, names(cases)[tiny_cases])) {
    for (count in choose_size(c(as.integer(c(arguments, 100)[1]), 1000), 2)) {
      set.seed(sum(utf8ToInt(name)) + count)
      scores <- replicate(count, ignore_warnings(cases[[name]]()))
      tested <- scores[rownames(scores) %in% errors, , drop = FALSE]
      is_valid <- all(apply(tested, 1, is_controlled, 0.1))
      means <- Filter(is.finite, rowMeans(scores))
      cat(sprintf(
        "%-56s %4d runs  %s%s\n", name, count,
        paste(names(means), sprintf("%.3f", means), collapse = "  "),
        if (is_valid) "" else "  NOT CONTROLLED"
      ))
      if (is_valid || count < 100 || grepl("no guarantee", name)) break
    }
  }
}
