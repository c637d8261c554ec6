# Gives each entry point tables that are too large for a process capped at 2 GB. Each must be
# refused with a classed error, while a wide table of sequence variants must be analysed.
#   (ulimit -v 2000000; timeout 600 Rscript tools/check-limits.R)
library(zipgm)
set.seed(1)

simulate_table <- function(n, p, entries_per_taxon) {
  Matrix::sparseMatrix(
    c(seq_len(n), sample.int(n, p * entries_per_taxon, TRUE)),
    c(rep(1, n), rep(seq_len(p), entries_per_taxon)),
    x = 1 + stats::rpois(n + p * entries_per_taxon, 5)
  )
}
tables <- list(
  "60,000 by 40,000" = simulate_table(60000, 40000, 12),
  "100 by 200,000" = simulate_table(100, 200000, 5),
  "2,000,000 by 10" = simulate_table(2e6, 10, 1000)
)
entries <- list(
  zipgm = zipgm, cv_zipgm = cv_zipgm, assess_zipgm = assess_zipgm, kliep = kliep,
  knockoff_select = knockoff_select,
  zipgm_network = function(x, y, ...) zipgm_network(x, ...),
  knockoff_network = function(x, y, ...) knockoff_network(x, ...)
)

all_refused <- TRUE
for (size in names(tables)) {
  # The network and the default predictor stay sparse, so the first table fits in memory.
  skipped <- if (size == names(tables)[1]) c("zipgm_network", "cv_zipgm")
  for (entry in setdiff(names(entries), skipped)) {
    x <- tables[[size]]
    y <- rep_len(c("a", "b"), nrow(x))
    seconds <- system.time(
      result <- tryCatch(entries[[entry]](x, y, min_prevalence = 0), error = identity)
    )[["user.self"]]
    all_refused <- all_refused && inherits(result, c("zipgm_error_size", "zipgm_error_memory"))
    cat(sprintf("%-17s %-17s %5.1f s  %s\n", size, entry, seconds, class(result)[1]))
    if (inherits(result, "simpleError")) print(result)
  }
}
variants <- simulate_table(200, 8400, 12)
fit <- cv_zipgm(variants, rep_len(c("a", "b"), 200))
cat(length(fit$features$taxa), "of 8,400 taxa were modelled in 200 samples.\n")
quit(status = as.integer(!all_refused))
