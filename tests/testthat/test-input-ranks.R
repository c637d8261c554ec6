counts <- simulate_study()$counts
taxonomy <- data.frame(
  Family = c("F1", "F2", "F1", "F1", "F2", "F1"),
  Genus = c("Clostridium", "Clostridium", "", NA, "g__", "Clostridium"),
  row.names = colnames(counts)
)
genera <- cbind(
  "Clostridium (F1)" = counts[, 1] + counts[, 6], "Clostridium (F2)" = counts[, 2],
  "Unclassified F1" = counts[, 3] + counts[, 4], "Unclassified F2" = counts[, 5]
)

test_that("taxa are summed by whole lineage, under readable unique names", {
  data <- microbiome_data(counts, taxonomy = taxonomy[6:1, ], rank = "genus")
  expect_read_as(data, genera)
  expect_identical(data$taxonomy$Genus, c("Clostridium", "Clostridium", NA, NA))
  expect_identical(
    microbiome_data(data, rank = "Family")[c("counts", "members")],
    microbiome_data(counts, taxonomy = taxonomy, rank = "Family")[c("counts", "members")]
  )
})

test_that("lineages are read from QIIME 2's and mothur's tables, or from the names", {
  lineages <- paste0("f__", taxonomy$Family, "; g__", c("Clostridium", "")[c(1, 1, 2, 2, 2, 1)])
  qiime <- data.frame(`Feature ID` = colnames(counts), Taxon = lineages, Confidence = 0.9)
  expect_read_as(microbiome_data(counts, taxonomy = qiime, rank = "Genus"), genera)
  mothur <- data.frame(OTU = colnames(counts), Size = 9, Taxonomy = "Bacteria(100);Firmicutes(97);")
  expect_identical(microbiome_data(counts, taxonomy = mothur)$taxonomy$Phylum[1], "Firmicutes")
  colnames(counts) <- paste0(lineages, "; s__", 1:6)
  expect_read_as(microbiome_data(counts, rank = "Genus"), genera)
})

test_that("a rank or taxonomy that does not fit is refused", {
  expect_refused(microbiome_data(counts, rank = "Genus"), "column", "taxonomy")
  expect_refused(microbiome_data(counts, taxonomy = taxonomy, rank = "Order"), "column", "Family")
  expect_refused(microbiome_data(counts, taxonomy = taxonomy, rank = 2), "argument")
  expect_warning(microbiome_data(counts, taxonomy = taxonomy[-1, ]), "bug 1")
  renamed <- data.frame(counts)
  expect_refused(microbiome_data(renamed, taxonomy = taxonomy), "unmatched", "check.names")
})

test_that("a lineage that merely stops early is not a stacked clade", {
  colnames(counts) <- c(paste0("k__B;f__F;g__", 1:5), "k__B;f__F")
  expect_read_as(microbiome_data(counts), counts)
})

test_that("new data is aggregated as in training, with or without its own taxonomy", {
  template <- read_design(counts, taxonomy = taxonomy, rank = "Genus")$template
  expect_read_as(read_new_design(template, counts[, 6:1])$counts, genera)
  expect_read_as(read_new_design(template, genera[, 4:1])$counts, genera)
  # Other variants, among which Clostridium has no namesake.
  colnames(counts) <- rownames(taxonomy) <- paste0("new", 1:6)
  other <- microbiome_data(counts[, -2], taxonomy = taxonomy)
  expect_refused(read_new_design(template, other), "missing_taxa", "Clostridium \\(F2\\)")
  genera[, 2] <- 0
  expect_read_as(read_new_design(template, other, missing_taxa = "zero")$counts, genera)
})
