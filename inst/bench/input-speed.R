# The fixed cost of reading a table and of starting a batch, and how reading scales with the table.
# Rscript inst/bench/input-speed.R Times are the least of several rounds, beside that of log1p() on
# the same matrix.
source("inst/bench/common.R")
set.seed(1)

simulate_counts <- function(sample_count, taxon_count, has_lineages) {
  means <- rep(exp(stats::rnorm(taxon_count, 2, 2)), each = sample_count)
  index <- seq_len(taxon_count)
  lineages <- sprintf(
    "k__Bacteria;p__Phylum%d;c__Class%d;o__Order%d;f__Family%d;g__Genus%d",
    index %/% 100, index %/% 50, index %/% 20, index %/% 5, index
  )
  taxa <- if (has_lineages) lineages else paste0("ASV", index)
  matrix(
    stats::rnbinom(length(means), size = 0.3, mu = means), sample_count,
    dimnames = list(paste0("S", seq_len(sample_count)), taxa)
  )
}

measure_milliseconds <- function(run, call_count = 3) {
  run()
  min(replicate(choose_size(30, 1), {
    start <- Sys.time()
    for (call in seq_len(call_count)) run()
    1000 * as.numeric(Sys.time() - start, units = "secs") / call_count
  }))
}

measure_peak_megabytes <- function(run) {
  used <- gc(reset = TRUE)["Vcells", "used"]
  run()
  8e-6 * (gc()["Vcells", "max used"] - used)
}

sizes <- data.frame(samples = c(150, 1500, 150), taxa = c(600, 600, 6000))
cases <- merge(sizes[choose_size(1:3), ], data.frame(lineages = c(FALSE, TRUE)))
measurements <- Map(function(sample_count, taxon_count, has_lineages) {
  counts <- simulate_counts(sample_count, taxon_count, has_lineages)
  y <- gl(2, sample_count / 2)
  data.frame(
    log1p_ms = measure_milliseconds(function() log1p(counts)),
    table_ms = measure_milliseconds(function() microbiome_data(counts)),
    design_ms = measure_milliseconds(function() zipgm:::read_design(counts, y)),
    table_mb = if (is_tiny) NA else measure_peak_megabytes(function() microbiome_data(counts))
  )
}, cases$samples, cases$taxa, cases$lineages)
print(cbind(cases, do.call(rbind, measurements)), digits = 3, row.names = FALSE)

# This routine does no work on an empty matrix, which leaves the overhead of the R side.
params <- list(values = numeric(), row_count = 0, column_count = 0)
run_empty_batch <- function() zipgm:::run_batch(zipgm:::C_compress_matrix, params, threads = NULL)
cat(sprintf("Overhead of run_batch(): %.3f ms\n", measure_milliseconds(run_empty_batch, 50)))
