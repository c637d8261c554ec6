counts <- simulate_profile_counts()
genera <- sum_by_clade(counts, profile_ranks[, "Genus"])
plain <- build_lineages(";", prefixes = "")
read_at_genus <- function(lineages) microbiome_data(counts, taxonomy = lineages, rank = "Genus")

test_that("prefixes give each name's rank, whatever else a lineage holds", {
  prefixed <- build_lineages(";")
  for (lineages in list(
    sub("k__Bacteria", "sk__Bacteria;k__", prefixed), sub("k__", "Root; d__", prefixed),
    sub(";p__", ";x__Terra group;p__", prefixed), sub(";p__", ";Terra group;p__", prefixed),
    sub(";c__C.", "", prefixed), gsub("__", "_", prefixed),
    build_lineages(";", prefixes = paste0(toupper(rank_letters[3:9]), "__"))
  )) {
    expect_read_as(read_at_genus(lineages), genera)
    expect_identical(read_at_genus(lineages)$taxonomy$Phylum, rep(c("Pa", "Pb"), each = 2))
  }
  both <- split_lineages(c("sk__Eukaryota;k__Fungi;p__A", "sk__Bacteria;k__;p__B"))
  expect_identical(both$Domain, c("Eukaryota", "Bacteria"))
  expect_identical(both$Kingdom, c("Fungi", NA))
})

test_that("SINTAX's lineages, other separators and the quotes of an export give the same ranks", {
  expected <- as.data.frame(profile_ranks)
  sintax <- build_lineages(",", prefixes = paste0(rank_letters[c(1, 4:9)], ":"))
  scored <- gsub(",|$", "(0.9800),", sub("p:(P.)", 'p:"\\1"', sintax))
  prefixed <- build_lineages(";")
  for (lineages in c(lapply(c(",", " ", "/", "_", "."), build_lineages), list(
    sintax, scored, paste0("Zotu1;tax=", sintax, ";"), sprintf('"%s"', prefixed),
    sprintf("'%s'", prefixed), sprintf("['%s']", build_lineages("', '")), chartr(";", ",", plain),
    sprintf('["%s"]', build_lineages('", "')), gsub(";", " > ", plain), gsub("__", "=", prefixed),
    build_lineages(";", prefixes = paste0(tolower(rank_names[1:7]), ":")),
    gsub(";|$", " [98.1%];", paste0("Root;", plain)), gsub(";|$", "(100%);", plain),
    apply(profile_ranks, 1, paste, c("domain", standard_ranks[4:9]), 0.9, sep = ";", collapse = ";")
  ))) {
    expect_equal(
      microbiome_data(counts, taxonomy = lineages)$taxonomy, expected, ignore_attr = TRUE
    )
    expect_read_as(read_at_genus(data.frame(V1 = colnames(counts), V2 = lineages)), genera)
  }
  truncated <- replace(sintax, 1:3, sub(",g:.*", "", sintax[1:3]))
  report <- data.frame(V1 = colnames(counts), V2 = scored, V3 = "+", V4 = truncated)
  expect_identical(colnames(read_at_genus(report))[1], "Unclassified Aaceae")
  expect_refused(read_at_genus(setNames(report[-1, ], report[1, ])), "header", "header = FALSE")
})

test_that("columns without the names of ranks are recognised by their values", {
  prefixed <- matrix(paste0(rep(rank_letters[3:9], each = 12), "__", profile_ranks), 12)
  for (ranks in list(prefixed, prefixed[, 7:1], unname(profile_ranks))) {
    dimnames(ranks) <- list(colnames(counts), paste0("Rank", 1:7))
    expect_read_as(read_at_genus(ranks), genera)
    expect_read_as(microbiome_data(build_profile_frame(counts, ranks), rank = "Genus"), genera)
  }
  expect_read_as(microbiome_data(counts, taxonomy = ranks, rank = "Rank6"), genera)
  expect_read_as(read_at_genus(`colnames<-`(prefixed, letters[1:7])), genera)
})

test_that("position gives a rank only in lineages that have the standard ranks", {
  silva <- build_lineages(";", prefixes = paste0("D_", 0:6, "__"))
  for (lineages in list(plain, paste0("Root;", plain, ";"), gsub(";", "(99);", plain), silva)) {
    expect_read_as(read_at_genus(lineages), genera)
  }
  for (lineages in list(
    paste0("cellular organisms;", plain), sub("Bacteria;", "", plain),
    sub(";Sp.*", "", sub(";P", ";Pseudomonadati;P", plain)), sub(";Ge", ";Tribe;Ge", plain),
    sub(".*ceae;", "", plain), sub(";C.", "", plain)
  )) {
    expect_refused(read_at_genus(lineages), "ranks", "column for each rank")
    expect_refused(
      microbiome_data(set_taxon_names(counts, make.unique(lineages)), rank = "Phylum"), "ranks"
    )
    expect_named(microbiome_data(counts, taxonomy = lineages)$taxonomy, "Lineage")
  }
  ranks <- split_lineages(c(paste0(rep(plain, 2), 1:24), "Eukaryota;A;B;C;D;E;F;G;H"))
  expect_identical(ranks$Genus, c(rep(profile_ranks[, "Genus"], 2), NA))
})

test_that("taxpasta's lineages are read by their own ranks", {
  lineage <- sub("Bacteria", "cellular organisms;Bacteria;Terra group", plain)
  frame <- build_profile_frame(
    counts,
    taxonomy_id = 101:112, name = colnames(counts), rank = "species", lineage, id_lineage = "1;2"
  )
  frame <- rbind(frame, c(list(0, NA, NA, NA, NA), as.list(1:10)))
  expect_read_as(microbiome_data(frame), set_taxon_names(counts, 101:112))
  expect_refused(microbiome_data(frame, rank = "Genus"), "ranks", "add-rank-lineage")
  frame$rank_lineage <- "no rank;superkingdom;clade;phylum;class;order;family;genus;species"
  frame$rank_lineage[13] <- NA
  expect_read_as(microbiome_data(frame, rank = "Genus"), genera)
  expect_read_as(microbiome_data(frame, rank = "Species"), counts)
})

test_that("a Kraken report's indented names are lineages, with clade reads or direct ones", {
  stacked <- stack_ranks(counts, prefixes = "")
  stacked <- cbind(root = stacked[, 1] + 2, stacked[, order(colnames(stacked), method = "radix")])
  depth <- c(0, lengths(strsplit(colnames(stacked), "|", fixed = TRUE))[-1])
  direct <- stacked * rep(depth == 7, each = 10)
  direct[, 1] <- 2
  tree <- data.frame(
    lvl_type = c("U", c("R", "D", "P", "C", "O", "F", "G", "S")[depth + 1]), taxid = 0:26,
    name = c("unclassified", paste0(strrep("  ", depth), sub(".*[|]", "", colnames(stacked))))
  )
  add_suffix <- function(x, suffix) `rownames<-`(cbind(50, x), paste0(rownames(x), suffix))
  both <-
    rbind(add_suffix(stacked, "_all"), add_suffix(direct, "_lvl"))[order(rep(1:10, 2)), ]
  combined <- cbind(build_profile_frame(both, "#perc" = 1.5, tot_all = 9, tot_lvl = 1), tree)
  for (frame in list(combined, build_profile_frame(add_suffix(direct, ""), tree))) {
    read <- as.matrix(microbiome_data(frame, rank = "Genus"))
    expect_identical(read[, colnames(genera)], genera)
    expect_identical(rowSums(read), rowSums(counts) + 2)
  }
  expect_identical(as.matrix(microbiome_data(combined))[, colnames(counts)], counts)
  combined$name <- trimws(combined$name)
  expect_refused(microbiome_data(combined), "ranks", "one rank")
  expect_identical(as.matrix(microbiome_data(combined[tree$lvl_type == "G", ])), genera)
})

test_that("a no-break space in a lineage is read as a space", {
  lineages <- paste0("k__Bacteria; p__Firmicutes; g__", c("Blautia", "Dorea"))
  read_taxonomy <- function(taxonomy) {
    table <- data.frame(`#OTU ID` = c("a", "b"), S1 = 1:2, S2 = 4:3, taxonomy, check.names = FALSE)
    microbiome_data(table)$taxonomy
  }
  expect_identical(read_taxonomy(gsub(" ", "\u00a0", lineages)), read_taxonomy(lineages))
})
