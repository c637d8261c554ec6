# The main job and the whole analysis on the public tables, beside their peers. Part of speed.R.
# Both sides get the taxa that are in at least 5 samples.

make_default_fit <- function(table, threads = NULL) {
  function() {
    cv_zipgm(table$counts, table$y,
      groups = table$samples$subject, min_prevalence = 0, threads = threads
    )
  }
}

# coda4microbiome fits every pair's log-ratio, so it runs only on tables of under 100 taxa.
time_tuning <- function() {
  rows <- lapply(choose_size(public_tables), function(name) {
    table <- drop_empty_samples(read_table(name, 5))
    is_small <- ncol(table$counts) < 100
    seconds <- time_interleaved(rounds = choose_size(if (is_small) 5 else 3, 1), list(
      one = make_default_fit(table, 1), all = make_default_fit(table),
      glmnet = if (is_tiny) Sys.time else prepare_lasso(table$counts, table$y)
    ))
    compute_slowdown <- function(peer) {
      if (is_tiny) NA else time_interleaved(list(peer(table$counts, table$y)), 1) / seconds[["all"]]
    }
    data.frame(
      table = name, n = nrow(table$counts), p = ncol(table$counts), seconds = seconds[["all"]],
      to_glmnet = seconds[["all"]] / seconds[["glmnet"]],
      one_thread = seconds[["one"]] / seconds[["glmnet"]],
      thread_gain = seconds[["one"]] / seconds[["all"]],
      spls_slower = compute_slowdown(prepare_spls),
      mixomics_slower = if (is.factor(table$y) && has_mixomics()) {
        time_mixomics(table$counts, table$y) / seconds[["all"]]
      } else {
        NA
      },
      coda_slower = if (is_small && nlevels(table$y) <= 2) compute_slowdown(prepare_coda) else NA
    )
  })
  rows <- do.call(rbind, rows)
  cat("Median time over cv.glmnet's:", round(stats::median(rows$to_glmnet), 2), "\n")
  rows
}

time_analysis <- function() {
  do.call(rbind, lapply(choose_size(c("agp_sex", "crc_meta")), function(name) {
    table <- drop_empty_samples(read_table(name, 5))
    seconds <- time_interleaved(list(function() {
      taxon_tests(make_default_fit(table)())
      zipgm_network(table$counts, min_prevalence = 0)
    }))
    stars <- time_stars(table$counts)
    peers <- time_interleaved(list(prepare_lasso(table$counts, table$y)), 1) + stars
    data.frame(
      table = name, seconds, peers, times_faster = peers / seconds,
      stopped = stars == stars_timeout
    )
  }))
}

# The network of the Human Microbiome Project's 18 body sites, in a process of its own.
time_largest <- function() {
  table <- drop_empty_samples(read_table("hmp_v35_sites", 5))
  result <- run_in_new_process(function(x, subject) {
    time_call(function() zipgm_network(x, groups = subject, min_prevalence = 0), span = 0)
  }, Matrix::Matrix(table$counts, sparse = TRUE), table$samples$subject)
  data.frame(taxa = ncol(table$counts), seconds = result$value, MB = result$megabytes)
}
