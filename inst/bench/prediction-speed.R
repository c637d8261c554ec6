# The processor time of the default cv_zipgm(), on one thread, as a ratio within one run.
#   Rscript inst/bench/prediction-speed.R [studies | shapes | global | largest]...
source("inst/bench/prediction-common.R")
RhpcBLASctl::blas_set_num_threads(1)

prepare_zipgm <- function(table, ...) {
  function() cv_zipgm(table$counts, table$y, ..., threads = 1)
}

prepare_lasso <- function(table) {
  ratios <- compute_log_ratios(table$counts)
  family <- get_lasso_family(table$y)
  function() if (!is_tiny) glmnet::cv.glmnet(ratios, table$y, family = family, nfolds = 5)
}

time_ratio <- function(job, other, rounds = choose_size(3, 1)) {
  seconds <- time_interleaved(list(job, other), rounds, get_cpu_time)
  c(seconds = seconds[[1]], other = seconds[[2]], ratio = seconds[[1]] / seconds[[2]])
}

# Both sides get every taxon that is in 5% of the samples.
time_studies <- function() {
  times <- t(sapply(choose_size(case_control_studies), function(name) {
    table <- read_two_class_study(name, 0.05, Inf)
    ratio <- time_ratio(prepare_zipgm(table), prepare_lasso(table))
    c(n = nrow(table$counts), p = ncol(table$counts), ratio)
  }))
  rbind(times, median = apply(times, 2, stats::median))
}

time_shapes <- function() {
  set.seed(1)
  wide <- simulate_chain_counts(100, 10000)
  tall <- simulate_chain_counts(5000, 100)
  tall$y <- rowSums(log1p(tall$counts[, 1:5])) + stats::rnorm(length(tall$y), sd = 3)
  narrow <- simulate_chain_counts(500, 200)
  covariates <- matrix(stats::rnorm(100 * nrow(narrow$counts)), ncol = 100)
  counts <- simulate_chain_counts(600, 200)$counts
  simulate_classes <- function(k) {
    y <- factor(rep_len(seq_len(k), nrow(counts)))
    list(counts = thin_counts(counts, 1 - 0.7 * outer(as.integer(y), 1:200 %% 40, `==`)), y = y)
  }
  rbind(
    `100 x 10,000, to cv.glmnet` = time_ratio(prepare_zipgm(wide), prepare_lasso(wide)),
    `5,000 x 100, numeric, to cv.glmnet` = time_ratio(prepare_zipgm(tall), prepare_lasso(tall)),
    `100 covariates, to none` =
      time_ratio(prepare_zipgm(narrow, covariates = covariates), prepare_zipgm(narrow)),
    `30 classes, to five` =
      time_ratio(prepare_zipgm(simulate_classes(30)), prepare_zipgm(simulate_classes(5)))
  )
}

# Memory is the peak of a whole process that does nothing else.
measure_in_new_process <- function(job, ...) {
  result <- run_in_new_process(function(job, ...) {
    lapply(c("glmnet", if (isS4(..1)) attr(class(..1), "package")), loadNamespace)
    time_call(function() job(...), get_cpu_time, 0)
  }, rlang::set_env(job, globalenv()), ...)
  c(seconds = result$value, megabytes = result$megabytes)
}

time_global_patterns <- function() {
  utils::data("GlobalPatterns", package = "phyloseq", envir = environment())
  table <- get("GlobalPatterns")
  rbind(
    cv_zipgm = measure_in_new_process(function(x) cv_zipgm(x, "SampleType", threads = 1), table),
    `and its edges` = measure_in_new_process(
      function(x) edge_table(cv_zipgm(x, "SampleType", threads = 1)), table
    ),
    `one glmnet path` = measure_in_new_process(
      function(x, y) suppressWarnings(glmnet::glmnet(x, y, family = "multinomial")),
      compute_clr(t(phyloseq::otu_table(table)@.Data)),
      phyloseq::sample_data(table)$SampleType
    )
  )
}

# The 18 body sites of the Human Microbiome Project, with the taxa that are in 5 samples.
time_largest <- function() {
  table <- drop_empty_samples(read_table("hmp_v35_sites", 5))
  rbind(
    cv_zipgm = measure_in_new_process(function(x, y, subject) {
      cv_zipgm(x, y, groups = subject, min_prevalence = 0, threads = 1)
    }, Matrix::Matrix(table$counts, sparse = TRUE), table$y, table$samples$subject),
    cv.glmnet = measure_in_new_process(function(x, y) {
      glmnet::cv.glmnet(x, y, family = "multinomial", nfolds = 5)
    }, compute_clr(table$counts), table$y)
  )
}

run_sections(tiny_sections = "studies", list(
  studies = time_studies, shapes = time_shapes, global = time_global_patterns,
  largest = time_largest
))
