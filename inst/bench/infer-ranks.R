# taxon_tests(rank = "all") beside one call for each rank, at a false discovery rate of 0.1.
#   Rscript inst/bench/infer-ranks.R [studies | errors] [replicates = 100]
# `studies` counts the discoveries of the separate calls that are retained, and gives the time as a
# ratio to one call. `errors` gives the false discovery rates over the table and in the worst rank.
source("inst/bench/infer-common.R")
arguments <- read_script_arguments("studies|errors", "100")

read_study <- function(name) {
  table <- read_table(name)
  taxonomy <- if (is_tiny) {
    gut_example$taxonomy[colnames(table$counts), ]
  } else {
    path <- file.path(get_data_directory(), name, "taxonomy.tsv")
    utils::read.delim(path, row.names = 1, check.names = FALSE, na.strings = NULL)
  }
  rows <- !is.na(table$y) & rowSums(table$counts) > 0
  list(data = microbiome_data(table$counts[rows, ], taxonomy = taxonomy), y = table$y[rows])
}

run_tests <- function(study, rank = NULL) {
  suppressWarnings(taxon_tests(study$data, study$y, rank = rank, threads = 1))
}

# The columns of the table's own taxa that each row of the tests sums.
list_members <- function(tests) {
  clades <- attr(tests, "design")$clades
  members <- apply(as.matrix(clades$membership) > 0, 2, which, simplify = FALSE)
  c(as.list(seq_len(nrow(clades$membership))), members)[match(tests$taxon, clades$nodes$taxon)]
}

# The same for the discoveries of a call at one rank. A kingdom alone cannot be tested.
list_separate_discoveries <- function(rank, study) {
  rank <- if (rank != "Taxon") rank
  data <- microbiome_data(study$data, rank = rank)
  group <- if (is.null(rank)) seq_len(ncol(data)) else data$members
  is_present <- Matrix::colSums(study$data$counts) > 0
  tests <- tryCatch(run_tests(study, rank), zipgm_error_no_taxa = function(error) NULL)
  lapply(match(tests$taxon[which(tests$q_value <= 0.1)], colnames(data)), function(column) {
    which(group == column & is_present)
  })
}

report_studies <- function() {
  paths <- Sys.glob(file.path(get_data_directory(), "*", "taxonomy.tsv"))
  names <- choose_size(setdiff(basename(dirname(paths)), "surv_nod_t1d"), "example")
  table <- t(sapply(names, function(name) {
    study <- read_study(name)
    tests <- run_tests(study, "all")
    ranks <- attr(tests, "design")$clades$ranks
    build_keys <- function(members) unique(vapply(members, paste, "", collapse = " "))
    separate <- build_keys(unlist(lapply(ranks, list_separate_discoveries, study), FALSE))
    together <- build_keys(list_members(tests)[which(tests$q_value <= 0.1)])
    seconds <- time_interleaved(
      list(function() run_tests(study, "all"), function() run_tests(study)), 1, get_cpu_time
    )
    c(
      separate = length(separate), together = length(together),
      retained = sum(separate %in% together), time_ratio = round(seconds[1] / seconds[2], 2)
    )
  }))
  print(table)
  cat(sprintf("Retained: %.3f\n", sum(table[, "retained"]) / sum(table[, "separate"])))
}

# Each case gives the columns that change, the class's relative depth, and how the table is written.
define_case <- function(select = function(study) integer(), depth = 1, encode = identity) {
  list(select = select, depth = depth, encode = encode)
}
cases <- list(
  "no change" = define_case(),
  "no change, a quarter of the reads" = define_case(depth = 0.25),
  "the same as rounded percentages" = define_case(depth = 0.25, encode = function(x) {
    round(100 * x / pmax(rowSums(x), 1), 1)
  }),
  "3% of the taxa" = define_case(function(study) sample_taxa(study$data, 0.03)),
  "15% of the taxa" = define_case(function(study) sample_taxa(study$data), 0.5),
  "the members of two families" = define_case(function(study) {
    family <- microbiome_data(study$data, rank = "Family")$members
    sizes <- tabulate(family)
    which(family %in% sample(which(sizes > 1 & sizes < length(family) / 5), 2))
  })
)

draw_errors <- function(case, study) {
  counts <- as.matrix(study$data)
  counts <- counts[sample.int(nrow(counts), min(nrow(counts), 100)), ]
  y <- sample(rep_len(0:1, nrow(counts)))
  changed <- case$select(study)
  rate <- draw_thinning_rates(counts, changed, y)
  counts <- case$encode(resequence_counts(counts, rate, rowSums(counts) * case$depth^y))
  data <- microbiome_data(counts, taxonomy = study$data$taxonomy, taxa_are_rows = FALSE)
  tests <- run_tests(list(data = data, y = factor(y)), "all")
  is_changed <- vapply(list_members(tests), function(members) any(members %in% changed), TRUE)
  is_rejected <- is_significant(tests)
  compute_fdp <- function(rows) sum(rows & !is_changed) / max(sum(rows), 1)
  ranks <- c("phylum", "class", "order", "family", "genus", "taxon")
  c(
    power = mean(is_rejected[is_changed & !is.na(tests$q_value)]), table = compute_fdp(is_rejected),
    vapply(ranks, function(rank) compute_fdp(is_rejected & tolower(tests$rank) == rank), 1)
  )
}

report_errors <- function() {
  names <- choose_size(c("crc_motu_zeller", "gingival_v35", "cdi_otu_schubert"))
  studies <- lapply(names, read_study)
  for (title in choose_size(names(cases), rev(names(cases))[1])) {
    for (count in choose_size(c(as.integer(arguments[2]), 1000), 2)) {
      errors <- sapply(seq_len(count), function(replicate) {
        set.seed(sum(utf8ToInt(title)) * 1e4 + count + replicate)
        draw_errors(cases[[title]], studies[[replicate %% length(studies) + 1]])
      })
      is_valid <- all(apply(errors[-1, ], 1, is_controlled, 0.1))
      rates <- rowMeans(errors, na.rm = TRUE)
      cat(sprintf(
        "%-36s %4d runs  table %.3f  worst rank %.3f%s  power %.2f\n", title, count,
        rates[["table"]], max(rates[-(1:2)]), if (is_valid) " " else "*", rates[["power"]]
      ))
      if (is_valid) break
    }
  }
}

reports <- list(studies = report_studies, errors = report_errors)
for (report in reports[grepl(arguments[1], names(reports))]) report()
