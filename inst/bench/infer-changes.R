# False discovery rate / power at level 0.1, for known changes in real counts under a random label.
# A star marks a rate that is not controlled.
#   Rscript inst/bench/infer-changes.R [replicates = 200] [pattern of cases] [methods]
source("inst/bench/infer-common.R")
arguments <- read_script_arguments("200", ".", "zipgm,wilcoxon,voom")
methods <- get_methods(arguments[3])
tables <- lapply(thinned_studies, function(name) read_two_class_study(name)$counts)

select_none <- function(counts) integer()
sample_guild <- function(counts) {
  ranks <- apply(counts / rowSums(counts), 2, rank)
  order(-stats::cor(ranks, ranks[, sample.int(ncol(counts), 1)]))[seq_along(sample_taxa(counts))]
}
cases <- list(
  "no change" = list(select_taxa = select_none),
  "no change, one case in six" = list(select_taxa = select_none, case_fraction = 1 / 6),
  "no change, cases a quarter as deep" = list(select_taxa = select_none, depth_ratio = 0.25),
  "15% change" = list(),
  "15% change, cases a quarter as deep" = list(depth_ratio = 0.25),
  "15% change, 24 samples" = list(n = 24),
  "30% change, all one way" = list(
    select_taxa = function(counts) sample_taxa(counts, 0.3), both_ways = FALSE
  ),
  "a correlated 15% change, all one way" = list(select_taxa = sample_guild, both_ways = FALSE),
  "the most abundant taxon changes" = list(
    select_taxa = function(counts) which.max(colMeans(counts / rowSums(counts))), both_ways = FALSE
  )
)

run_replicate <- function(counts, select_taxa = sample_taxa, case_fraction = 0.5, depth_ratio = 1,
                          n = nrow(counts), both_ways = TRUE) {
  force(n)
  counts <- counts[sample.int(nrow(counts), n), ]
  y <- sample(seq_len(n) <= case_fraction * n)
  changed <- select_taxa(counts)
  counts <- resequence_counts(counts, draw_thinning_rates(counts, changed, y, both_ways))
  counts <- thin_counts(counts, depth_ratio^y)
  taxa <- which(colSums(counts > 0) >= 5)
  rows <- rowSums(counts[, taxa]) > 0
  results <- lapply(methods, function(run) run(counts[rows, taxa], y[rows]))
  score_results(results, which(taxa %in% changed))
}

for (title in select_cases(names(cases), arguments[2])) {
  report_methods(title, function(replicate) {
    do.call(run_replicate, c(tables[replicate %% length(tables) + 1], cases[[title]]))
  }, arguments[1])
}
