# Processor time of the tests on one thread: beside limma-voom, and as each dimension grows tenfold.
#   Rscript inst/bench/infer-speed.R [pattern of "peers", "global", "scaling" and "largest"]
source("inst/bench/infer-common.R")
pattern <- read_script_arguments(".")
RhpcBLASctl::blas_set_num_threads(1)
run_tests <- function(...) suppressWarnings(taxon_tests(..., threads = 1))

if (grepl(pattern, "peers")) {
  methods <- get_methods("zipgm,voom")
  methods$zipgm <- run_tests
  seconds <- t(sapply(choose_size(case_control_studies), function(name) {
    study <- read_two_class_study(name)
    time_interleaved(
      lapply(methods, function(run) \() run(study$counts, study$y)), clock = get_cpu_time
    )
  }))
  ratio <- seconds[, 1] / seconds[, 2]
  print(round(cbind(seconds, ratio), 3))
  print(summary(ratio))
}

if (grepl(pattern, "global") && !is_tiny) {
  utils::data("GlobalPatterns", package = "phyloseq")
  patterns <- microbiome_data(get("GlobalPatterns"))
  print(time_interleaved(clock = get_cpu_time, list(
    taxon_tests = function() run_tests(patterns, "SampleType"),
    global_test = function() global_test(patterns, "SampleType", threads = 1)
  )))
}

# Rows and columns are drawn from one real table.
time_design <- function(table, samples = 1000, taxa = 335, classes = 2, cohorts = 1, covariates = 0,
                        visits = 1, terms = 1) {
  set.seed(1)
  samples <- choose_size(samples, 60)
  counts <- table[sample.int(nrow(table), samples, TRUE), rep_len(seq_len(ncol(table)), taxa)]
  counts <- unname(thin_counts(counts, stats::runif(length(counts))))
  subject <- (seq_len(samples) - 1) %/% visits
  design <- lapply(seq_len(terms), function(k) factor(sample(rep_len(seq_len(classes), samples))))
  design <- list2DF(stats::setNames(design, paste0("y", seq_len(terms))))
  adjusted <- if (covariates > 0) matrix(stats::rnorm(samples * covariates), samples)
  time_call(clock = get_cpu_time, function() {
    run_tests(
      counts, stats::reformulate(names(design)), samples = design, covariates = adjusted,
      cohort = if (cohorts > 1) subject %% cohorts, groups = if (visits > 1) subject,
      taxa_are_rows = FALSE
    )
  })
}

if (grepl(pattern, "scaling")) {
  table <- read_two_class_study("crc_motu_zeller", max_taxa = 335)$counts
  sizes <- list(
    taxa = 335, samples = 300, classes = 2, cohorts = 5, covariates = 2, visits = 2, terms = 1
  )
  print(round(t(sapply(choose_size(names(sizes)), function(name) {
    seconds <- sapply(choose_size(sizes[[name]], 10) * c(1, 10), function(size) {
      do.call(time_design, stats::setNames(list(table, size), c("table", name)))
    })
    c(size = sizes[[name]], seconds = seconds[1], tenfold = seconds[2] / seconds[1])
  })), 2))
}

if (grepl(pattern, "largest") && !is_tiny) {
  table <- drop_empty_samples(read_table("hmp_v35_sites", min_samples = 5))
  result <- run_in_new_process(function(x, y, groups) {
    sapply(1:2, function(threads) {
      time_call(function() taxon_tests(x, y, groups = groups, threads = threads), span = 0)
    })
  }, Matrix::Matrix(table$counts, sparse = TRUE), table$y, table$samples$subject)
  print(round(c(seconds_by_threads = result$value, megabytes = result$megabytes), 1))
}
