# The memory guard's estimates beside measured peaks, for every entry point, on Linux.
#   Rscript inst/bench/memory-estimates.R [PATTERN of jobs] [PATTERN of tables] [SCALE = 1]
# Each job runs in a new process, for at most 20 x SCALE processor seconds. `peak` is the megabytes
# that it adds to the process. `estimate` is the largest, over the calls of check_memory(), of the
# memory in use plus the requested bytes. `check_at` is that call's time in seconds.
source("inst/bench/common.R")
requested <- replace(c(".", ".", "1"), seq_along(commandArgs(TRUE)), commandArgs(TRUE))
scale <- as.numeric(requested[3])

# R collects garbage late, so even a small job adds this many megabytes.
margin <- 100

# Samples, taxa, classes and the mean prevalence.
shapes <- choose_size(tiny = list(tiny = c(40, 20, 2, 0.5)), list(
  wide = c(200, 5000 * scale, 2, 0.15), tall = c(20000 * scale, 100, 2, 0.5),
  classes = c(3000 * scale, 300, 30, 0.3)
))

draw_table <- function(n, p, classes, prevalence) {
  y <- factor(rep_len(seq_len(classes), n))
  shift <- cbind(matrix(stats::rnorm(classes * 20, sd = 0.5), classes), matrix(0, classes, p - 20))
  present <- stats::runif(n * p) < rep(stats::runif(p, 0.4, 1.6) * prevalence, each = n)
  counts <- present * (1 + stats::rpois(n * p, exp(2 + shift[y, ] + stats::rnorm(n * p))))
  list(x = Matrix::Matrix(matrix(counts, n), sparse = TRUE), y = y)
}

# A job that names `fit` gets a fit at one pair of penalties, made beforehand.
jobs <- alist(
  microbiome_data = microbiome_data(frame, taxa_are_rows = FALSE),
  zipgm = zipgm(x, y), cv_zipgm = cv_zipgm(x, y), assess_zipgm = assess_zipgm(x, y, folds = 2),
  taxon_tests = taxon_tests(x, y), global_test = global_test(x, y), kliep = kliep(x, y),
  zipgm_network = zipgm_network(x), compare_networks = compare_networks(x, y),
  knockoff_select = knockoff_select(x, y), knockoff_network = knockoff_network(x),
  zipgm_report = zipgm_report(x, y, file = tempfile(fileext = ".html")),
  predict = predict(fit, x), confint = confint(fit), dimension_test = dimension_test(fit),
  selection_stability = selection_stability(fit, subsamples = 4), simulate = simulate(fit),
  fisher_information = fisher_information(fit), as_ordination = as_ordination(fit)
)

measure_job <- function(job, table, seconds) {
  if ("fit" %in% all.vars(job)) {
    table$fit <- zipgm(table$x, table$y, lambda_taxa = 0.1, lambda_edges = 0.6, tolerance = 1e-3)
  }
  if ("frame" %in% all.vars(job)) {
    table$frame <- as.data.frame(as.matrix(table$x))
  }
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- get_process_megabytes("VmRSS")
  started <- get_cpu_time()
  largest <- c(estimate = 0, check_at = NA)
  record_estimate <- function(bytes, ...) {
    estimate <- get_process_megabytes("VmRSS") - before + bytes / 2^20
    if (estimate > largest[["estimate"]]) {
      largest <<- c(estimate = estimate, check_at = get_cpu_time() - started)
    }
  }
  utils::assignInNamespace("check_memory", record_estimate, "zipgm")
  setTimeLimit(cpu = seconds, transient = TRUE)
  result <- tryCatch(suppressWarnings(eval(job, table, asNamespace("zipgm"))), error = identity)
  setTimeLimit()
  data.frame(
    peak = get_process_megabytes("VmHWM") - before, t(largest), seconds = get_cpu_time() - started,
    status = if (inherits(result, "error")) strtrim(conditionMessage(result), 40) else "done"
  )
}

cat(
  sprintf("%-8s %-20s %6s %8s %8s %7s\n", "table", "job", "peak", "estimate", "check_at", "seconds")
)
is_sufficient <- TRUE
for (shape in grep(requested[2], names(shapes), value = TRUE)) {
  set.seed(1)
  table <- do.call(draw_table, as.list(shapes[[shape]]))
  for (name in choose_size(grep(requested[1], names(jobs), value = TRUE), "cv_zipgm")) {
    run_job <- choose_size(run_in_new_process, function(f, ...) list(value = f(...)))
    row <- run_job(function(measure_job, job, ...) measure_job(job[[1]], ...),
      measure_job, jobs[name], table, 20 * scale
    )$value
    is_too_low <- row$peak > row$estimate + margin
    is_sufficient <- is_sufficient && !is_too_low
    cat(sprintf(
      "%-8s %-20s %6.0f %8.0f %8.1f %7.1f %s %s\n", shape, name, row$peak, row$estimate,
      row$check_at, row$seconds, if (is_too_low) "TOO LOW" else "       ",
      gsub("\n", " ", row$status)
    ))
  }
}
stopifnot("An estimate is too low." = is_sufficient)
