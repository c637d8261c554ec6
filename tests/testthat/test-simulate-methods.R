test_that("a model's tables list its parameters", {
  model <- build_strong_models()$zi_poisson
  expect_named(coef(model), c("eta0", "xi0", "Gamma", "Psi", "Theta", "Phi", "Lambda"))
  expect_identical(selected_taxa(model)$taxon, c("taxon1", "taxon3", "taxon2"))
  strongest <- edge_table(model)[1, ]
  expect_identical(c(strongest$from, strongest$to), c("taxon1", "taxon2"))
  expect_equal(unlist(strongest[6:9], use.names = FALSE), c(-0.5, 1.2, 0.3, -0.3))
  parameters <- tidy(model)
  expect_equal(c(table(parameters$parameter)[c("Theta", "Phi")]), c(Theta = 3, Phi = 5))
  expect_equal(summary(model)$edges, c(2, 2, 2))
  expect_output(print(model), "zero-inflated poisson model.*Edges: 3")
})

test_that("a model with one taxon and nothing else has working methods", {
  model <- zipgm_model("ising", 1)
  expect_identical(nrow(selected_taxa(model)) + nrow(edge_table(model)), 0L)
  expect_identical(tidy(model)$parameter, "eta0")
  expect_s3_class(ggplot2::ggplot_build(plot(model)), "ggplot_built")
})
