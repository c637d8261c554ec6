test_that("the rates count what the tables list, at every grid point", {
  truth <- zipgm_model("normal", rep(0, 8),
    Gamma = c(1, 0.3, 0.1, rep(0, 5)), Theta = stats::toeplitz(c(-1, 0.2, rep(0, 6)))
  )
  y <- rep(0:1, 100)
  x <- simulate(truth, seed = 1, y = y)[, 8:1]
  fit <- zipgm(x, y, transform = "none", lambda_edges = c(0.3, 0.1))
  errors <- selection_errors(fit, truth)
  for (row in c(1, 10, 30, 40)) {
    at <- function(table) do.call(table, c(list(fit), errors[row, 1:2]))
    number <- function(taxon) match(taxon, truth$taxa)
    taxa <- number(at(selected_taxa)$taxon)
    gaps <- abs(number(at(edge_table)$from) - number(at(edge_table)$to))
    expected <- c(sum(taxa > 3), 3 - sum(taxa <= 3), sum(gaps > 1), 7 - sum(gaps == 1)) /
      c(5, 3, 21, 7)
    expect_equal(unlist(errors[row, 3:6], use.names = FALSE), expected)
  }
  expect_identical(errors$taxa_fnr[errors$oracle], min(errors$taxa_fnr[errors$taxa_fpr <= 0.1]))
  other <- selection_errors(fit, truth, oracle = "fpr", bound = 0.5)
  expect_identical(other$taxa_fpr[other$oracle], min(other$taxa_fpr[other$taxa_fnr < 0.5]))
  expect_false(any(selection_errors(fit, truth, oracle = "fpr", bound = 0)$oracle))

  expect_equal(unlist(selection_errors(truth, truth), use.names = FALSE), numeric(4))
  ratio <- selection_errors(kliep(x, y, transform = "none", lambda = 10), truth)
  expect_equal(unlist(ratio, use.names = FALSE), c(0, 1, NA, NA))
  expect_refused(selection_errors(fit, zipgm_model("normal", c(a = 0))), "unmatched")
  expect_refused(selection_errors(1, truth))
})

test_that("a knockoff selection is scored on its taxa, and a knockoff network on its edges", {
  truth <- zipgm_model("normal", rep(0, 8),
    Gamma = rep(1:0, each = 4), Theta = stats::toeplitz(c(-1, 0.4, rep(0, 6)))
  )
  set.seed(1)
  y <- rep(0:1, 300)
  x <- simulate(truth, y = y)
  selection <- selection_errors(knockoff_select(x, y, transform = "none"), truth)
  expect_identical(c(selection$taxa_fnr, selection$edges_fnr), c(0, NA))
  network <- selection_errors(knockoff_network(x, transform = "none", threads = 1), truth)
  expect_identical(c(network$taxa_fnr, network$edges_fnr), c(NA, 0))
})
