# Shared by the benchmarks, which run from the repository's root against the installed package.
library(zipgm)
options(cli.progress_show_after = Inf)

# CI runs each script once at a tiny size, on a stand-in table, so that none goes stale.
is_tiny <- nzchar(Sys.getenv("ZIPGM_BENCH_TINY"))

# `full` in a real run. A tiny run takes `tiny`, which is the first element by default.
choose_size <- function(full, tiny = full[1]) {
  if (is_tiny) tiny else full
}

get_data_directory <- function() {
  Sys.getenv("ZIPGM_DATA", "../shared/data")
}

# The real tables of up to 1,100 taxa.
public_tables <- c(
  "hiv", "scd14", "crohn", "ecam_age", "agp_sex", "hmp_l2", "ravel_nugent", "crc_meta",
  "hmp_l6_standin"
)

# A public table: `counts` (samples by taxa), `samples`, and its outcome `y`.
read_table <- function(name, min_samples = 0) {
  if (is_tiny) {
    samples <- gut_example$samples[1:80, ]
    return(list(counts = gut_example$counts[1:80, 1:24], samples = samples, y = samples$diagnosis))
  }
  read <- function(...) utils::read.delim(file.path(get_data_directory(), ...), check.names = FALSE)
  index <- read("INDEX.tsv")
  entry <- index[index$name == name, ]
  cells <- read(name, "counts.tsv.gz")
  counts <- as.matrix(cells[-1])
  rownames(counts) <- cells[[1]]
  samples <- read(name, "samples.tsv")
  rownames(samples) <- samples[[1]]
  y <- samples[[entry$outcome_column]]
  list(
    counts = counts[, colSums(counts > 0) >= min_samples, drop = FALSE],
    samples = samples,
    y = if (entry$outcome_type == "continuous") y else factor(y)
  )
}

# The defaults were chosen with these studies in view.
motu_cohorts <- paste0("crc_motu_", c("feng", "vogtmann", "wirbel", "yu", "zeller"))
case_control_studies <- c(
  "agp_sex", "asd_genus_kang", "cdi_otu_schubert", "cirrhosis_mpa_qin", "cirrhosis_otu_zhang",
  motu_cohorts, "crc_otu_crc2", "gingival_v35", "hiv", "ibd_genus_gevers_ileum", "ibd_genus_papa",
  "ibd_mpa_franzosa", "parkinson_otu_scheperjans", "t2d_mpa_qin"
)

# Some samples of a table, with at most `max_taxa` taxa of at least some prevalence.
select_common_taxa <- function(table, rows = TRUE, prevalence = 0.1, max_taxa = 600) {
  counts <- table$counts[rows, , drop = FALSE]
  present <- colSums(counts > 0)
  is_common <- present >= prevalence * nrow(counts) &
    rank(-present, ties.method = "first") <= max_taxa
  y <- table$y[rows]
  drop_empty_samples(list(
    counts = counts[, is_common], samples = table$samples[rows, , drop = FALSE],
    y = if (is.factor(y)) droplevels(y) else y
  ))
}

# A study's two smallest classes.
read_two_class_study <- function(name, ...) {
  table <- read_table(name)
  select_common_taxa(table, table$y %in% utils::head(names(sort(table(table$y))), 2), ...)
}

thin_counts <- function(counts, rate) {
  replace(counts, TRUE, stats::rbinom(length(counts), counts, pmin(rate, 1)))
}

# Centred log-ratios, the input of the lasso peer. Proportions get half their smallest value.
compute_clr <- function(counts) {
  logs <- log(counts + min(counts[counts > 0], 1) / 2)
  logs - rowMeans(logs)
}

get_wall_time <- function() as.numeric(Sys.time())

# For comparisons on one thread: it is robust to a busy machine.
get_cpu_time <- function() sum(proc.time()[c("user.self", "sys.self")])

# The one timer: the mean seconds of as many calls as fill `span` seconds, or of one call for 0.
time_call <- function(callback, clock = get_wall_time, span = choose_size(0.3, 0)) {
  if (!is_tiny) gc()
  started <- clock()
  calls <- 0
  while (calls == 0 || clock() - started < span) {
    callback()
    calls <- calls + 1
  }
  (clock() - started) / calls
}

# The median of that for each function, over rounds in which all run, and so meet the same noise.
time_interleaved <- function(callbacks, rounds = choose_size(3, 1), clock = get_wall_time) {
  seconds <- replicate(rounds, vapply(callbacks, time_call, 1, clock), simplify = FALSE)
  apply(do.call(cbind, seconds), 1, stats::median)
}

get_process_megabytes <- function(field) {
  line <- grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("[^0-9]", "", line)) / 1024
}

# The wall-clock seconds of a call, and the megabytes that it adds to the process at its peak. A
# quick call is timed again, without the cost of its first run.
measure_call <- function(callback) {
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- get_process_megabytes("VmRSS")
  first <- time_call(callback, span = 0)
  megabytes <- max(get_process_megabytes("VmHWM") - before, 1)
  c(seconds = if (first < 2) time_call(callback) else first, megabytes = megabytes)
}

# Whether an error rate is at most its level plus two Monte Carlo standard errors.
is_controlled <- function(errors, level) {
  mean(errors) <= level + 2 * stats::sd(errors) / sqrt(length(errors))
}

# A table without its samples that have no reads, which the peers cannot take.
drop_empty_samples <- function(table) {
  rows <- rowSums(table$counts) > 0
  list(
    counts = table$counts[rows, ],
    samples = table$samples[rows, , drop = FALSE],
    y = table$y[rows]
  )
}

get_lasso_family <- function(y) {
  if (!is.factor(y)) {
    "gaussian"
  } else if (nlevels(y) == 2) {
    "binomial"
  } else {
    "multinomial"
  }
}

# Calls `callback` in a new R process that has read this file. Gives its `value`, and the process's
# peak resident `megabytes`.
run_in_new_process <- function(callback, ...) {
  callr::r(function(callback, ...) {
    source("inst/bench/common.R")
    list(value = callback(...), megabytes = get_process_megabytes("VmHWM"))
  }, list(rlang::set_env(callback, globalenv()), ...))
}

# AUC for two classes, accuracy for more, and the correlation for a numeric outcome.
compute_test_score <- function(predicted, y) {
  if (!is.factor(y)) {
    return(zipgm:::compute_correlations(as.matrix(predicted), y))
  }
  if (nlevels(y) == 2) {
    zipgm:::compute_auc(predicted, as.integer(y) == 2)
  } else {
    mean(max.col(predicted) == as.integer(y))
  }
}

# The five-fold lasso's predictions, in the form that compute_test_score() reads.
predict_lasso <- function(x, y, new_x, folds = NULL) {
  fit <- glmnet::cv.glmnet(x, y, family = get_lasso_family(y), nfolds = 5, foldid = folds)
  drop(stats::predict(fit, new_x, s = "lambda.min"))
}
