# Discoveries that replicate, after Pelto et al. (2025). Each study is split in halves five times. A
# false discovery has the other sign in the other half as often as not, so "replicated" is the
# discoveries less twice those. The summary is a geometric mean over studies.
#   Rscript inst/bench/infer-replication.R [methods = zipgm,voom,linda,wilcoxon]
source("inst/bench/infer-common.R")
methods <- get_methods(read_script_arguments("zipgm,voom,linda,wilcoxon"))

count_discoveries <- function(seed, table, run_method) {
  set.seed(seed)
  is_first <- order(order(table$y, stats::runif(length(table$y)))) %% 2 == 0
  is_testable <- function(rows) colSums(table$counts[rows, ] > 0) >= 5
  counts <- table$counts[, is_testable(is_first) & is_testable(!is_first)]
  halves <- lapply(list(is_first, !is_first), function(rows) {
    rows <- rows & rowSums(counts) > 0
    run_method(counts[rows, ], table$y[rows])
  })
  agrees <- (halves[[1]]$direction * halves[[2]]$direction > 0) %in% TRUE
  significant <- is_significant(halves[[1]]) + is_significant(halves[[2]])
  c(significant = sum(significant), opposite = sum(significant * !agrees)) / 2
}

report_replication <- function(title, tables) {
  counts <- sapply(tables, simplify = "array", function(table) {
    sapply(methods, function(run) rowMeans(sapply(choose_size(1:5), count_discoveries, table, run)))
  })
  cat("\n", title, ": discoveries in half a study\n", sep = "")
  print(round(apply(counts["significant", , , drop = FALSE], 3:2, sum), 1))
  print(round(apply(counts, 2, function(method) {
    replicated <- pmax(method["significant", ] - 2 * method["opposite", ], 0)
    c(
      replicated = expm1(mean(log1p(replicated))),
      opposite = sum(method["opposite", ]) / sum(method["significant", ])
    )
  }), 3))
}

# A table that is not among the case-control studies: its two classes, and the samples to use.
read_comparison <- function(name, y, rows = TRUE) {
  table <- read_table(name)
  table$y <- factor(eval(substitute(y), table$samples))
  rows <- which(eval(substitute(rows), table$samples) & !is.na(table$y))
  set.seed(1)
  select_common_taxa(table, rows[utils::head(sample.int(length(rows)), 200)])
}

report_replication(
  "Case-control studies",
  sapply(choose_size(case_control_studies), read_two_class_study, simplify = FALSE)
)
if (!is_tiny) {
  report_replication("Other comparisons", list(
    crohn = read_comparison("crohn", disease),
    crc_meta = read_comparison("crc_meta", condition),
    smokers_nose = read_comparison("smokers_airway", smoker, site == "Nose" & side == "Left"),
    smokers_throat = read_comparison("smokers_airway", smoker, site == "Throat" & side == "Left"),
    hmp2_crohn = read_comparison("hmp2_ibd", diagnosis == "CD", !duplicated(subject)),
    dietswap = read_comparison("dietswap", nationality, !duplicated(subject)),
    ravel_ethnicity = read_comparison("ravel_bv", ethnicity == "Black"),
    mice_antibiotics = read_comparison("surv_nod_t1d", antibiotics)
  ))
}
