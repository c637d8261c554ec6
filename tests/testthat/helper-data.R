# A small table with zeros, varying depth and an outcome that the first taxon follows.
simulate_study <- function(n = 24, p = 6) {
  set.seed(7)
  samples <- data.frame(
    status = rep(c("case", "control"), length.out = n), age = round(stats::runif(n, 20, 70), 1),
    site = rep(c("a", "b", "c"), length.out = n), row.names = sprintf("%d-gut", seq_len(n))
  )
  means <- matrix(stats::rexp(n * p, 1 / 30), n, p)
  means[, 1] <- means[, 1] + 200 * (samples$status == "case")
  counts <- matrix(stats::rpois(n * p, means) + 1, n, p)
  counts[, -(1:2)] <- counts[, -(1:2)] * stats::rbinom(n * (p - 2), 1, 0.65)
  dimnames(counts) <- list(rownames(samples), paste("bug", seq_len(p)))
  list(counts = counts, samples = samples, y = samples$status)
}

# The counts as a spreadsheet holds them, with the identifiers in the first column.
as_id_frame <- function(counts, column_name = "sample") {
  id_frame <- data.frame(rownames(counts), counts, check.names = FALSE, row.names = NULL)
  names(id_frame)[1] <- column_name
  id_frame
}

expect_read_as <- function(data, counts) {
  expect_identical(as.matrix(data), counts)
}

# Messages are wrapped to the console's width, so `pattern` is matched with the wrapping undone.
expect_refused <- function(call, kind = "argument", pattern = ".") {
  error <- expect_error(call, class = paste0("zipgm_error_", kind))
  expect_match(gsub("\\s+", " ", cli::ansi_strip(conditionMessage(error))), pattern)
}
