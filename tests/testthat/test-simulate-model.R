test_that("parameters outside the parameter space are refused", {
  refused <- function(...) expect_refused(zipgm_model(..., eta0 = c(a = 0, b = 0)), "parameter")
  refused("normal", Theta = build_symmetric(1, 2, -1))
  refused("normal", Theta = diag(2))
  refused("normal", Theta = matrix(0, 2, 2))
  refused("poisson", Theta = build_symmetric(1e-9, 2))
  refused("poisson", Theta = -diag(2))
  refused("ising", Theta = rbind(c(0, 1), c(2, 0)))
  refused("ising", Lambda = build_symmetric(1, 2))
  refused("normal", Phi = diag(2))
  refused("normal", Lambda = diag(2))
  refused("normal", xi0 = c(1, 1), zero_inflated = FALSE)
  refused("normal", xi0 = c(1, NA))
  refused("normal", xi0 = c(b = 1, a = 2))
  refused("normal", Gamma = c(1, Inf))
  refused("normal", Gamma = 1:3)
  refused("normal", Gamma = 1:2, Psi = diag(2))
  refused("normal", Theta = "1")
  refused("normal", Theta = c(-1, -1))
})

test_that("arguments of another family are refused", {
  expect_refused(zipgm_model("tpoisson", 0))
  expect_refused(zipgm_model("poisson", 0, truncation = 5))
  expect_refused(zipgm_model("poisson", 0, reference = "a"))
  expect_refused(zipgm_model("fpoisson", c(a = 0), reference = "a"))
  expect_refused(zipgm_model("ising", 0, zero_inflated = TRUE))
  expect_refused(zipgm_model("normal"), "parameter")
  expect_refused(zipgm_model("normal", c(a = 0, a = 1)), "parameter")
})

test_that("dense and sparse interactions make the same model", {
  Theta <- build_symmetric(c(1L, 0L, 0L), 3, -2L)
  expect_identical(
    zipgm_model("normal", 1:3, Theta = Theta),
    zipgm_model("normal", 1:3, Theta = Matrix::Matrix(Theta, sparse = TRUE))
  )
})

test_that("an infinite xi0 keeps a taxon present", {
  x <- simulate(zipgm_model("poisson", c(-3, -3), c(Inf, 0), Lambda = build_symmetric(-1, 2)), 200)
  expect_true(all(x[, 1] > 0) && any(x[, 2] == 0))
})
