# Twelve species in 4 genera, 2 families and 2 phyla, and the layouts in which profilers write them.
profile_ranks <- cbind(
  Kingdom = "Bacteria", Phylum = rep(c("Pa", "Pb"), each = 6), Class = rep(c("Ca", "Cb"), each = 6),
  Order = rep(c("Aales", "Bales"), each = 6), Family = rep(c("Aaceae", "Baceae"), each = 6),
  Genus = rep(paste0("Ge", 1:4), each = 3), Species = paste0("Sp", 1:12)
)

simulate_profile_counts <- function() {
  counts <- simulate_study(n = 10, p = 12)$counts
  dimnames(counts) <- list(paste0("S", 1:10), profile_ranks[, "Species"])
  counts
}

build_lineages <- function(sep = "|", depth = 7, prefixes = paste0(rank_letters[3:9], "__")) {
  apply(profile_ranks, 1, function(names) paste0(prefixes, names)[1:depth]) |>
    matrix(ncol = 12) |>
    apply(2, paste, collapse = sep)
}

# The sums of each clade at some depth, samples by clades.
sum_by_clade <- function(counts, labels) {
  t(rowsum(t(counts), labels, reorder = FALSE))
}

# A column for every clade at every rank.
stack_ranks <- function(counts, ...) {
  do.call(cbind, lapply(1:7, function(depth) {
    sum_by_clade(counts, build_lineages(depth = depth, ...))
  }))
}

# A file's frame, with features in rows after the given columns.
build_profile_frame <- function(counts, ...) {
  data.frame(..., t(counts), check.names = FALSE, row.names = NULL)
}

set_taxon_names <- function(counts, taxa) {
  `colnames<-`(counts, taxa)
}

# Run the line that a refusal offers, on the given objects.
run_suggested_line <- function(call, kind, ...) {
  error <- expect_error(call, class = paste0("zipgm_error_", kind))
  expect_match(gsub("\\s+", " ", conditionMessage(error)), error$line, fixed = TRUE)
  eval(str2lang(error$line), list(...), globalenv())
}
