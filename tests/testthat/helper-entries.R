# Every exported function that reads a table, on quick settings, as `function(x, y, ...)`.
small_grid <- list(
  method = "graphical", lambda_taxa = c(0.5, 0.25), lambda_edges = 0.8, threads = 1
)

data_entries <- list(
  zipgm = function(x, y, ...) zipgm(x, y, ..., lambda_taxa = 0.25, lambda_edges = 0.8, threads = 1),
  cv_zipgm = function(x, y, ...) do.call(cv_zipgm, c(list(x, y, ..., folds = 2), small_grid)),
  assess_zipgm = function(x, y, ...) {
    do.call(assess_zipgm, c(list(x, y, ..., folds = 2, inner_folds = 2), small_grid))
  },
  kliep = function(x, y, ...) kliep(x, y, ..., n_lambda = 3, folds = 2, threads = 1),
  taxon_tests = function(x, y, ...) taxon_tests(x, y, ..., threads = 1),
  global_test = function(x, y, ...) global_test(x, y, ..., permutations = 19),
  zipgm_network = function(x, y, ...) zipgm_network(x, ..., threads = 1),
  compare_networks = function(x, y, ...) compare_networks(x, y, ..., threads = 1),
  knockoff_select = function(x, y, ...) knockoff_select(x, y, ...),
  knockoff_network = function(x, y, ...) knockoff_network(x, ..., threads = 1)
)

# A result's estimates, in a form that can be compared between runs.
extract_estimates <- function(result) {
  table <- tidy(result)
  list(
    table[setdiff(names(table), c("term", "level", "baseline"))],
    if (inherits(result, "zipgm")) coef(result)
  )
}

printed <- function(result) {
  gsub("\\s+", " ", paste(utils::capture.output(print(result)), collapse = " "))
}

expect_plain_data <- function(result) {
  contains_code <- function(x) {
    if (is.environment(x) || is.function(x) || is.language(x) || typeof(x) == "externalptr") {
      return(TRUE)
    }
    fields <- c(list(), if (is.list(x)) unclass(x), attributes(x))
    any(vapply(fields, contains_code, logical(1)))
  }
  expect_false(contains_code(result))
  version <- attr(result, "format_version") %||% result[["format_version"]]
  expect_true(isTRUE(version <= format_version))
}
