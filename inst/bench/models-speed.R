# Each default score's cross-validation on agp_sex against the zero-inflated normal model's, and
# the fixed-length model's as the library size grows. One thread.
#   Rscript inst/bench/models-speed.R [pattern of the lines' labels]
source("inst/bench/models-common.R")
RhpcBLASctl::blas_set_num_threads(1)
pattern <- c(commandArgs(trailingOnly = TRUE), "")[1]

table <- select_common_taxa(read_table("agp_sex"), prevalence = 0, max_taxa = choose_size(Inf, 5))
cross_validate <- function(estimator, counts = table$counts) {
  force(counts)
  function() {
    set.seed(1)
    cv_zipgm(counts, table$y,
      method = "graphical", family = estimator$family, zero_inflated = estimator$zero_inflated,
      threads = 1
    )
  }
}

defaults <- estimators[!duplicated(lapply(estimators, function(x) c(x$family, x$zero_inflated)))]
names(defaults) <- vapply(defaults, format_estimator, "")
callbacks <- lapply(defaults, cross_validate)

# The same relative abundances at larger library sizes.
set.seed(1)
proportions <- table$counts / rowSums(table$counts)
depths <- choose_size(c(`at 10,000 reads` = 1e4, `at 1,000,000 reads` = 1e6))
callbacks <- c(callbacks, lapply(depths, function(depth) {
  counts <- array(
    stats::rpois(length(proportions), depth * proportions), dim(proportions), dimnames(proportions)
  )
  cross_validate(list(family = "fpoisson", zero_inflated = FALSE), counts)
}))

normal <- time_interleaved(callbacks[1], clock = get_cpu_time)
cat(sprintf("%-42s %6.2f s\n", names(normal), normal))
for (name in grep(pattern, names(callbacks)[-1], value = TRUE)) {
  seconds <- time_call(callbacks[[name]], get_cpu_time)
  cat(sprintf("%-42s %6.2f s  %5.1f times\n", name, seconds, seconds / normal))
}
