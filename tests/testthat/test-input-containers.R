counts <- gut_example$counts[1:20, ] + 0
samples <- gut_example$samples[1:20, ]
taxonomy <- gut_example$taxonomy
plain <- microbiome_data(counts, samples, taxonomy)
fields <- c("counts", "samples", "taxonomy")

test_that("a phyloseq object gives its components, in either orientation", {
  skip_if_not_installed("phyloseq")
  for (table in list(phyloseq::otu_table(counts, FALSE), phyloseq::otu_table(t(counts), TRUE))) {
    physeq <- phyloseq::phyloseq(
      table, phyloseq::sample_data(samples), phyloseq::tax_table(as.matrix(taxonomy))
    )
    expect_identical(microbiome_data(physeq)[fields], plain[fields])
    expect_read_as(microbiome_data(table), counts)
  }
  expect_refused(microbiome_data(physeq, taxa_are_rows = FALSE), "orientation", "container")
})

test_that("a SummarizedExperiment, or a class built on it, gives its counts assay", {
  skip_if_not_installed("SingleCellExperiment")
  experiment <- SummarizedExperiment::SummarizedExperiment(
    list(logs = log1p(t(counts)), counts = Matrix::Matrix(t(counts), sparse = TRUE)),
    colData = samples, rowData = cbind(taxonomy, confidence = 0.9)
  )
  expect_identical(microbiome_data(experiment)[fields], plain[fields])
  expect_identical(microbiome_data(as(experiment, "SingleCellExperiment"))[fields], plain[fields])
  bare <- SummarizedExperiment::SummarizedExperiment(t(counts))
  expect_read_as(microbiome_data(bare), counts)
  expect_refused(microbiome_data(SummarizedExperiment::SummarizedExperiment()), "table", "assay")
})

test_that("a biom object gives its counts and its ragged taxonomy", {
  skip_if_not_installed("biomformat")
  file <- system.file("extdata", "rich_sparse_otu_table.biom", package = "biomformat")
  data <- microbiome_data(biomformat::read_biom(file))
  expect_identical(dim(data), c(6L, 5L))
  expect_identical(data$taxonomy$Genus[1], "Escherichia")
  expect_identical(data$samples$BODY_SITE[1], "gut")
})

test_that("a BIOM file keeps its sample data around a null, and its ranks under any name", {
  skip_if_not_installed("biomformat")
  file <- system.file("extdata", "rich_sparse_otu_table.biom", package = "biomformat")
  text <- paste(readLines(file, warn = FALSE), collapse = " ")
  read <- function(text) {
    microbiome_data(biomformat::read_biom(withr::local_tempfile(lines = text)))
  }
  whole <- read(text)
  with_null <- read(sub('"BODY_SITE": *"gut"', '"BODY_SITE": null', text))
  whole$samples$BODY_SITE[1] <- NA
  expect_identical(with_null$samples, whole$samples)
  for (field in c("Taxonomy", "ConsensusLineage", "silva")) {
    expect_identical(read(gsub("taxonomy", field, text))$taxonomy, whole$taxonomy)
  }
  by_rank <- microbiome_data(biomformat::make_biom(t(counts), samples, taxonomy))
  expect_identical(by_rank$taxonomy, plain$taxonomy)
  expect_identical(by_rank$samples$diagnosis, as.character(samples$diagnosis))
  expect_null(microbiome_data(biomformat::make_biom(t(counts)))$samples)
})

test_that("a delayed assay stays sparse, run-length columns are kept, and logs are detected", {
  skip_if_not_installed("SummarizedExperiment")
  size <- 12000
  huge <- DelayedArray::DelayedArray(Matrix::sparseMatrix(1:size, 1:size, x = 2))
  withr::local_options(zipgm.max_memory = 1e8)
  expect_length(microbiome_data(SummarizedExperiment::SummarizedExperiment(huge))$counts@x, size)
  expect_read_as(microbiome_data(DelayedArray::DelayedArray(counts)), counts)
  experiment <- SummarizedExperiment::SummarizedExperiment(
    list(logcounts = log1p(t(counts) / 3)),
    rowData = S4Vectors::DataFrame(lapply(taxonomy, S4Vectors::Rle))
  )
  expect_identical(microbiome_data(experiment)$taxonomy, plain$taxonomy)
  expect_refused(read_design(experiment), "values", "logarithms")
})
