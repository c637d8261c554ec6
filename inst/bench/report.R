# The time of zipgm_report() and the size of its page, on crc_meta and on a simulated table of 500
# samples by 1,000 taxa with a taxonomy and three classes.
#   Rscript inst/bench/report.R
source("inst/bench/common.R")

simulate_large_table <- function(sample_count, taxon_count) {
  set.seed(1)
  y <- gl(3, 1, sample_count, labels = c("healthy", "mild", "severe"))
  modules <- matrix(stats::rnorm(sample_count * taxon_count / 5), sample_count)
  logs <- modules[, rep(seq_len(taxon_count / 5), each = 5)] +
    stats::rnorm(sample_count * taxon_count) +
    rep(stats::rnorm(taxon_count, 0, 1.5), each = sample_count) +
    outer(as.integer(y) - 2, stats::rnorm(taxon_count, 0, 0.5) * (seq_len(taxon_count) %% 5 == 0))
  taxa <- paste0("OTU_", seq_len(taxon_count))
  counts <- matrix(stats::rpois(length(logs), exp(logs)), sample_count, dimnames = list(NULL, taxa))
  sizes <- c(Phylum = 200, Class = 100, Order = 50, Family = 20, Genus = 5)
  taxonomy <- Map(function(rank, size) paste0(rank, seq_along(taxa) %/% size), names(sizes), sizes)
  list(counts = microbiome_data(counts, taxonomy = data.frame(taxonomy, row.names = taxa)), y = y)
}

tables <- c(
  if (!is_tiny) list(crc_meta = read_table("crc_meta")),
  list(simulated = simulate_large_table(choose_size(500, 12), choose_size(1000, 10)))
)
for (name in names(tables)) {
  file <- tempfile(fileext = ".html")
  set.seed(1)
  time <- system.time(zipgm_report(tables[[name]]$counts, tables[[name]]$y, file = file))
  cat(sprintf(
    "%-10s %d samples by %d taxa: %.1f s, %.1f CPU s, %.1f MB\n", name, nrow(tables[[name]]$counts),
    ncol(tables[[name]]$counts), time[["elapsed"]], sum(time[1:2]), file.size(file) / 1e6
  ))
}
