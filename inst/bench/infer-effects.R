# The effect sizes of taxon_tests(): known fold changes, real discoveries, and known biology.
#   Rscript inst/bench/infer-effects.R [replicates = 100]
source("inst/bench/infer-common.R")
replicate_count <- choose_size(as.integer(read_script_arguments("100")), 1)

read_counts <- function(name) read_two_class_study(name, max_taxa = 200)$counts
tables <- lapply(thinned_studies, read_counts)
series <- select_common_taxa(read_table("ecam_age"))
sample_labels <- function(n) sample(seq_len(n) %% 2 == 0)

# Each gives the arguments of taxon_tests() under a random label.
designs <- list(
  independent = function(counts) list(x = counts, y = sample_labels(nrow(counts))),
  `five an arm` = function(counts) list(x = counts[sample.int(nrow(counts), 10), ], y = 1:10 > 5),
  cohorts = function(counts) {
    cohort <- sample(rep_len(1:3, nrow(counts)))
    rate <- draw_thinning_rates(counts, sample_taxa(counts, 0.5), (cohort - 1) / 2)
    list(x = thin_counts(counts, rate), y = sample_labels(nrow(counts)), cohort = cohort)
  },
  subjects = function(counts) {
    subject <- as.integer(factor(series$samples$subject))
    list(x = series$counts, y = sample_labels(max(subject))[subject], groups = subject)
  },
  load = function(counts) {
    list(x = counts, y = sample_labels(nrow(counts)), load = stats::rlnorm(nrow(counts), 0, 0.5))
  }
)

# The cases get a quarter of some common taxa: of their reads, or of their samples.
estimate_known_effects <- function(study, is_dropout) {
  counts <- study$x
  common <- which(colSums(counts > 0) >= min(40, 0.8 * nrow(counts)))
  changed <- common[utils::head(sample.int(length(common)), if (is.null(study$load)) 3 else 15)]
  entries <- counts[study$y, changed]
  study$x[study$y, changed] <-
    if (is_dropout) entries * (stats::runif(length(entries)) < 0.25) else thin_counts(entries, 0.25)
  study$load <- if (!is.null(study$load)) study$load * rowSums(study$x) / rowSums(counts)
  names(study)[1] <- "counts"
  do.call(run_zipgm, study)$tests[changed, c("log2_fold_change", "conf_low", "conf_high")]
}

for (name in names(designs)) {
  for (is_dropout in c(FALSE, TRUE)) {
    rows <- stats::na.omit(do.call(rbind, lapply(seq_len(replicate_count), function(seed) {
      set.seed(seed)
      estimate_known_effects(designs[[name]](tables[[seed %% length(tables) + 1]]), is_dropout)
    })))
    cat(sprintf(
      "%-12s %-9s %5d intervals: median %.2f, coverage %.3f\n", name,
      if (is_dropout) "dropout" else "thinning", nrow(rows), stats::median(rows$log2_fold_change),
      mean(rows$conf_low <= -2 & rows$conf_high >= -2)
    ))
  }
}

set.seed(1)
for (n in choose_size(c(10, 40, 200))) {
  y <- sample_labels(n)
  log_sd <- rep(seq(0.05, 1.5, length.out = 60), each = n)
  values <- matrix(
    exp(stats::rnorm(60 * n, 5, log_sd)), n, dimnames = list(NULL, paste0("t", 1:60))
  )
  welch <- apply(log2(values) - rowMeans(log2(values)), 2, function(x) {
    diff(stats::t.test(x[y], x[!y])$conf.int)
  })
  ratio <- with(run_zipgm(values, y)$tests, conf_high - conf_low) / welch
  cat(sprintf(
    "No zeros, %d samples: width over Welch's is %.2f at the median and %.2f at most\n",
    n, stats::median(ratio), max(ratio)
  ))
}

report_discoveries <- function(title, tests) {
  tests <- tests[which(tests$p_marginal < 0.01), ]
  cat(sprintf(
    "%-14s %4d with p < 0.01: %.0f%% of intervals include 0; %.1f%% have the statistic's sign\n",
    title, nrow(tests), 100 * mean(tests$conf_low <= 0 & tests$conf_high >= 0, na.rm = TRUE),
    100 * mean(tests$statistic * tests$log2_fold_change > 0, na.rm = TRUE)
  ))
}
tests <- lapply(choose_size(case_control_studies), function(name) {
  study <- read_two_class_study(name)
  with(run_zipgm(study$counts, study$y), tests[seq_len(match("reason", names(tests)))])
})
report_discoveries("case-control", do.call(rbind, tests))
for (name in c("hmp2_ibd", "dietswap")) {
  table <- read_table(name)
  report_discoveries(name, run_zipgm(table$counts, table$y, groups = table$samples$subject)$tests)
}

if (!is_tiny) {
  table <- read_table("hmp2_ibd")
  is_dysbiotic <- table$samples$dysbiosis_state != "none"
  tests <- run_zipgm(table$counts, is_dysbiotic, groups = table$samples$subject)$tests
  report_discoveries("hmp2 dysbiosis", tests)

  cancer <- read_table("crc_meta")
  tests <- taxon_tests(cancer$counts, cancer$y, baseline = "control")
  markers <- "Parvimonas_micra|Fusobacterium_nucleatum|coccus_stomatis|Gemella_morbillorum"
  print(as.data.frame(tests)[grep(markers, tests$taxon), c("taxon", "log2_fold_change", "q_value")])

  vaginosis <- read_table("ravel_bv")
  truth <- stats::na.omit(
    utils::read.delim(file.path(get_data_directory(), "ravel_bv", "truth.tsv"))
  )
  rows <- vaginosis$y != "intermediate"
  tests <- taxon_tests(vaginosis$counts[rows, ], vaginosis$y[rows], baseline = "healthy")
  discoveries <- merge(truth, tidy(selected_taxa(tests)))
  is_correct <- (discoveries$statistic < 0) == (discoveries$higher_in == "healthy")
  cat(sprintf(
    "ravel_bv: of %d taxa, %d are significant in the known direction and %d in the other\n",
    nrow(truth), sum(is_correct), sum(!is_correct)
  ))
}
