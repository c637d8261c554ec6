expected <- c(
  s__Porphyromonas_asaccharolytica = "Porphyromonas asaccharolytica",
  "k__Bacteria|p__Firmicutes|g__Dorea|s__Dorea_longicatena|t__SGB1" = "Dorea longicatena SGB1",
  "k__Bacteria; p__Firmicutes; g__Blautia; s__producta" = "Blautia producta",
  "k__Bacteria;o__Clostridiales;f__;g__" = "Clostridiales (unnamed genus)",
  "k__Bacteria;o__Clostridiales;__;__" = "Unclassified Clostridiales",
  "k__Bacteria;f__Christensenellaceae;g__" = "Christensenellaceae gen.",
  "d__Bacteria;f__Christensenellaceae;g__uncultured" = "Christensenellaceae uncultured",
  "d__Bacteria;f__Coriobacteriaceae;g__uncultured" = "Coriobacteriaceae uncultured",
  "k__Bacteria;f__Clostridiaceae;g__Clostridium" = "Clostridium",
  "k__Bacteria;f__Lachnospiraceae;g__Clostridium" = "Clostridium (Lachnospiraceae)",
  "Bacteria|Actinobacteria|Micrococcales" = "Micrococcales",
  "Klebsiella sp. [ref_mOTU_v2_0160]" = "Klebsiella sp. [0160]",
  Phascolarctobacterium_succinatutens = "Phascolarctobacte. succinatutens",
  f_Rikenellaceae_g_unclassified = "Rikenellaceae unclassified",
  OTU_17 = "OTU_17", s_1 = "s_1", c_reactive = "c_reactive"
)
taxonomy <- data.frame(
  Family = c("f__Lachnospiraceae", "Veillonellaceae", NA),
  Genus = c("unclassified", "Dialister", NA),
  note = "from soil", row.names = c("OTU_17", "Dialister", "4401")
)

test_that("a label distinguishes its taxon, whichever others are shown", {
  expect_identical(build_taxon_labels(names(expected)), unname(expected))
  expect_identical(vapply(names(expected), build_taxon_labels, ""), expected)
  expect_identical(build_taxon_labels(unname(expected)), unname(expected))
  # The MD5 hash is QIIME 2's identifier of a sequence.
  sequences <- paste0(strrep("A", 50), c("C", "G"), strrep("T", 50))
  path <- withr::local_tempfile()
  cat(sequences[1], file = path)
  hash <- tools::md5sum(path)
  expect_identical(build_taxon_labels(sequences)[1], paste("Sequence", substr(hash, 1, 8))[[1]])
})

test_that("an identifier is labelled with the lowest name in its lineage", {
  labels <- c("Lachnospiraceae (OTU_17)", "Dialister", "4401")
  expect_identical(build_taxon_labels(rownames(taxonomy)[c(3, 1, 1)], taxonomy), labels[c(3, 1, 1)])
  qiime <- build_taxon_labels("New.0.ReferenceOTU173", data.frame(Species = "Blautia producta"))
  expect_identical(qiime, "Blautia producta (New.0.OTU173)")
  expect_identical(build_taxon_labels(rownames(taxonomy), `rownames<-`(taxonomy, NULL)), labels)
})

test_that("a taxon is found by its name or by any label, and the nearest is suggested", {
  homonyms <- c("k__Bacteria;f__Aaceae;g__Twin", "k__Bacteria;f__Baceae;g__Twin")
  taxa <- c(names(expected), homonyms)
  expect_identical(resolve_taxa(build_taxon_labels(taxa), taxa), taxa)
  expect_identical(resolve_taxa(c("blautia producta ", taxa[1]), taxa), taxa[c(3, 1)])
  ids <- rownames(taxonomy)
  expect_identical(resolve_taxa(c("Lachnospiraceae (OTU_17)", 4401), ids, taxonomy), ids[c(1, 3)])
  expect_refused(resolve_taxa("Blautia prodcta", taxa), "argument", 'are "Blautia producta"')
  expect_refused(resolve_taxa("longicatena", taxa), "argument", 'are "Dorea longicatena SGB1"')
  expect_refused(resolve_taxa("Twin", taxa), "argument", 'several taxa.*"Twin #')
  expect_refused(resolve_taxa(character(), taxa), "argument")
})
