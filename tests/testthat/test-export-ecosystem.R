counts <- gut_example$counts
samples <- gut_example$samples
fit_model <- function(x, y = "diagnosis", lambda = 0.2, ...) {
  zipgm(x, y, lambda_taxa = lambda, lambda_edges = 2.5 * lambda, threads = 1, ...)
}
gut <- microbiome_data(counts, samples, gut_example$taxonomy)
fit <- fit_model(gut)

test_that("selected taxa come with their taxonomy", {
  selected <- selected_taxa(fit)
  expect_identical(selected$Phylum, gut_example$taxonomy[selected$taxon, "Phylum"])
})

test_that("a second axis is added where needed, uncorrelated with the first", {
  sites <- as_ordination(fit)$sites
  expect_identical(sites[, 1], predict(fit, type = "reduction")[, 1])
  expect_equal(cor(sites)[1, 2], 0)
  expect_identical(colnames(as_ordination(fit_model(gut, "diet"))$sites), c("R1", "R2"))
  expect_true(all(is.finite(unlist(as_ordination(fit_model(gut, lambda = 100))))))
  species <- as_ordination(fit)$species
  expect_gt(species["Escherichia", 1], 0.2)
  expect_lt(species["Faecalibacterium", 1], -0.2)
})

test_that("phyloseq draws the ordination, with samples and with taxa", {
  skip_if_not_installed("phyloseq")
  physeq <- phyloseq::phyloseq(
    phyloseq::otu_table(counts, FALSE), phyloseq::sample_data(samples),
    phyloseq::tax_table(as.matrix(gut_example$taxonomy))
  )
  ordination <- as_ordination(fit_model(physeq))
  drawn <- phyloseq::plot_ordination(physeq, ordination, justDF = TRUE)
  expect_identical(drawn$R1, unname(ordination$sites[, 1]))
  expect_identical(drawn$diagnosis, samples$diagnosis)
  drawn <- phyloseq::plot_ordination(physeq, ordination, "taxa", justDF = TRUE)
  expect_identical(drawn$Genus, rownames(ordination$species))
  families <- as_ordination(fit_model(physeq, rank = "Family"))
  expect_silent(drawn <- phyloseq::plot_ordination(physeq, families, "taxa", justDF = TRUE))
  expect_identical(match(drawn$R1, drawn$R1), match(drawn$Family, drawn$Family))
})

test_that("the reduction is stored in reducedDim(), from the experiment's taxa and covariates", {
  skip_if_not_installed("SingleCellExperiment")
  experiment <- SummarizedExperiment::SummarizedExperiment(
    list(counts = t(counts)),
    colData = samples, rowData = gut_example$taxonomy
  )
  fit <- fit_model(experiment, rank = "Family", covariates = ~age)
  stored <- SingleCellExperiment::reducedDim(add_reduction(experiment[, 9:1], fit), "zipgm")
  expect_equal(stored, predict(fit, type = "reduction")[9:1, , drop = FALSE])
  expect_refused(add_reduction(counts, fit))
})
