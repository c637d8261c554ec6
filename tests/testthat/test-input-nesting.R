counts <- simulate_profile_counts()
proportions <- 100 * prop.table(counts, 1)
species <- build_lineages()
genera <- build_lineages(depth = 6)
as_metaphlan <- function(table) as_id_frame(t(table), "clade_name")

test_that("a stacked table is used at one rank, whatever its separator and prefixes", {
  for (style in list(list(), list(sep = ";"), list(prefixes = ""), list(sep = "; "))) {
    stacked <- do.call(stack_ranks, c(list(proportions), style))
    lineages <- function(depth) do.call(build_lineages, c(style, depth = depth))
    expect_read_as(
      microbiome_data(as_metaphlan(stacked)), set_taxon_names(proportions, lineages(7))
    )
    expect_read_as(microbiome_data(stacked, rank = "Genus"), sum_by_clade(proportions, lineages(6)))
  }
  data <- microbiome_data(stack_ranks(counts))
  expect_match(printed(data), "stacks several ranks.*12 taxa at rank Species")
  expect_identical(microbiome_data(data), data)
  expect_identical(dim(microbiome_data(data.frame(stack_ranks(counts)))), dim(counts))
  expect_identical(
    colnames(microbiome_data(stack_ranks(counts), rank = "Domain")), "k__Bacteria"
  )
})

test_that("entries that do not add up change neither the structure nor the taxa", {
  set.seed(1)
  for (sep in c("|", ";")) {
    for (digits in c(1, 2, 5)) {
      stacked <- round(stack_ranks(proportions, sep = sep), digits)
      odd <- cbind(1:6, sample(2:13, 6))
      stacked[odd] <- stacked[odd] * c(0, 0.5, 1.5)
      expect_read_as(microbiome_data(stacked), stacked[, 14:25])
    }
  }
  stacked <- cbind(stack_ranks(proportions)[, 1:13] / 2, set_taxon_names(proportions, species))
  expect_read_as(microbiome_data(stacked), set_taxon_names(proportions, species))
})

test_that("MetaPhlAn's extra rows are understood in versions 2, 3 and 4", {
  expected <- set_taxon_names(proportions, species)
  stacked <- cbind(
    stack_ranks(proportions), set_taxon_names(proportions, paste0(species, "|t__SGB", 1:12))
  )
  version_4 <- as_metaphlan(cbind(UNCLASSIFIED = 12.5, stacked))
  expect_read_as(microbiome_data(version_4), expected)
  expect_match(printed(microbiome_data(version_4)), 'unassigned reads in "UNCLASSIFIED"')
  expect_identical(microbiome_data(version_4, rank = "Strain")$taxonomy$Strain, paste0("SGB", 1:12))
  version_3 <- as_metaphlan(cbind(UNKNOWN = 0, stacked))
  expect_read_as(microbiome_data(cbind(version_3[1], NCBI_tax_id = "2|1", version_3[-1])), expected)
  version_2 <- rbind(c("#SampleID", rep("Metaphlan2_Analysis", 10)), as_id_frame(t(stacked), "ID"))
  expect_equal(as.matrix(microbiome_data(version_2)), expected)
  expect_equal(as.matrix(microbiome_data(`rownames<-`(version_2[-1], version_2$ID))), expected)
})

test_that("reads that were assigned only to a higher rank are kept, once", {
  stacked <- stack_ranks(counts)
  is_ancestor_of <- function(lineage) {
    startsWith(paste0(lineage, "|"), paste0(colnames(stacked), "|"))
  }
  stacked[, is_ancestor_of(genera[1])] <- stacked[, is_ancestor_of(genera[1])] + 1:10
  stacked[, 1] <- stacked[, 1] + 3
  # A species that has no genus, under a domain that has a kingdom too.
  fungi <- Reduce(
    function(...) paste(..., sep = "|"), c("d__Eukaryota", "k__Fungi", "f__F", "s__Yeast"),
    accumulate = TRUE
  )
  colnames(stacked) <- sub("^k__", "d__", colnames(stacked))
  stacked <- cbind(stacked, set_taxon_names(matrix(7, 10, 4), fungi))
  for (rank in list(NULL, "Genus", "Phylum", "Domain")) {
    data <- microbiome_data(stacked, rank = rank)
    expect_identical(rowSums(as.matrix(data)), rowSums(counts) + 1:10 + 10)
  }
  read <- as.matrix(microbiome_data(stacked))
  expect_equal(unname(read[, c("Unclassified Ge1", "Unclassified Bacteria")]), cbind(1:10, 3))
  by_genus <- as.matrix(microbiome_data(stacked, rank = "Genus"))
  expect_equal(unname(by_genus[, "Unclassified F"]), rep(7, 10))

  template <- read_design(stacked)$template
  expect_read_as(read_new_design(template, as_metaphlan(stacked[, 29:1]))$counts, read)
  expect_read_as(read_new_design(template, read)$counts, read)
  expect_equal(read_new_design(template, stacked[3, ])$counts[1, ], read[3, ])
  stacked[, 1] <- stacked[, 1] - 3
  read[, "Unclassified Bacteria"] <- 0
  expect_read_as(read_new_design(template, stacked)$counts, read)
})

test_that("ranks that are stacked in a taxonomy table are found", {
  stacked <- stack_ranks(proportions, prefixes = "")
  ranks <- t(sapply(strsplit(colnames(stacked), "|", fixed = TRUE), `[`, 1:7))
  dimnames(ranks) <- list(paste0("row", 1:25), colnames(profile_ranks))
  colnames(stacked) <- rownames(ranks)
  stacked[1, 8] <- 0
  expected <- sum_by_clade(proportions, profile_ranks[, "Genus"])
  expect_read_as(microbiome_data(stacked, taxonomy = ranks), proportions)
  expect_read_as(microbiome_data(stacked, taxonomy = ranks[, 7:1], rank = "Genus"), expected)
  template <- read_design(stacked, taxonomy = ranks, rank = "Genus")$template
  expect_read_as(read_new_design(template, stacked)$counts, expected)
  expect_equal(
    as.matrix(read_new_design(template, microbiome_data(stacked, taxonomy = ranks))$counts),
    expected
  )
  # Strains whose rank was cut off repeat their species.
  strains <- rbind(ranks, `rownames<-`(ranks[14:25, ], paste0("strain", 1:12)))
  stacked <- cbind(stacked, set_taxon_names(proportions, rownames(strains)[26:37]))
  expect_refused(microbiome_data(stacked, taxonomy = strains), "ranks", "same lineage")
  strains <- cbind(strains, Strain = c(rep(NA, 25), 1:12))
  expect_read_as(microbiome_data(stacked, taxonomy = strains), proportions)
})

test_that("paths of NCBI identifiers do not replace the rank columns", {
  stacked <- stack_ranks(proportions, prefixes = "")
  ranks <- t(sapply(strsplit(colnames(stacked), "|", fixed = TRUE), `[`, 1:7))
  colnames(ranks) <- colnames(profile_ranks)
  ids <- apply(matrix(match(ranks, ranks, incomparables = NA), 25), 1, paste, collapse = "|")
  frame <- build_profile_frame(
    stacked, ranks, NCBI_tax_id = gsub("[|]NA", "", sub("[|]27", "|", ids))
  )
  expect_read_as(microbiome_data(frame), proportions)
  expect_read_as(
    microbiome_data(frame, rank = "Genus"), sum_by_clade(proportions, profile_ranks[, 6])
  )
})

test_that("truncated lineages with exclusive counts are unchanged", {
  set.seed(1)
  own <- stack_ranks(counts, sep = ";")
  own[, 1:13] <- stats::rpois(130, 20)
  expect_read_as(microbiome_data(own), own)
  expect_identical(rowSums(as.matrix(microbiome_data(own, rank = "Genus"))), rowSums(own))
  dominant <- cbind(set_taxon_names(counts, species), 1e4)
  colnames(dominant)[13] <- genera[1]
  expect_read_as(microbiome_data(dominant), dominant)
  padded <- set_taxon_names(counts[, 1:3], c("k__B;__;__", "k__B;p__F;__", "k__B;p__F;c__C"))
  padded[] <- rep(c(30, 20, 10), each = 10)
  expect_read_as(microbiome_data(microbiome_data(padded)), padded)
})

test_that("a line break in a lineage is part of a name", {
  stacked <- stack_ranks(counts)
  colnames(stacked) <- gsub("Pa", "P\na", colnames(stacked))
  expect_identical(dim(microbiome_data(stacked)), dim(counts))
})

test_that("functions are used as community totals, whatever their strata add up to", {
  totals <- set_taxon_names(counts * 1.5, paste0("PWY-", 1:12, ": a route; its variant"))
  build_strata <- function(name, share) {
    set_taxon_names(totals[, 1:8] * share, paste0(colnames(totals)[1:8], name))
  }
  strata <- cbind(build_strata("|g__A.s__A_b", 0.9), build_strata("|unclassified", 0.4))
  table <- cbind(UNMAPPED = 900, UNINTEGRATED = 70, "UNINTEGRATED|g__A.s__A_b" = 9, strata, totals)
  for (column_name in c("# Pathway", "X..Gene.Family", "# Gene Family HUMAnN v4 Adjusted CPMs")) {
    data <- microbiome_data(as_id_frame(t(table), column_name))
    expect_read_as(data, totals)
  }
  expect_null(data$taxonomy)
  expect_match(printed(data), "community totals.*16 rows")
  expect_read_as(microbiome_data(t(strata)), strata)
  expect_read_as(microbiome_data(data.frame(table)), as.matrix(data.frame(totals)))
  expect_read_as(read_new_design(read_design(table)$template, t(table))$counts, totals)
})

test_that("ranks without lineages are refused if they may be stacked", {
  stacked <- stack_ranks(counts)
  short <- sub(".*[|]", "", colnames(stacked))
  expect_refused(microbiome_data(set_taxon_names(stacked, short)), "ranks", "rows of one rank")
  expect_identical(
    dim(microbiome_data(set_taxon_names(counts[, 1:4], short[c(2, 8, 10, 11)]))), c(10L, 4L)
  )
  rank <- rep(tolower(colnames(profile_ranks)), c(1, 2, 2, 2, 2, 4, 12))
  frame <- build_profile_frame(stacked, name = sub(".__", "", short), taxonomy_id = 1:25, rank)
  expect_refused(microbiome_data(frame), "ranks", "rows of one rank")
  expect_read_as(microbiome_data(frame[rank == "species", ], rank = "Species"), counts)
})

test_that("logs are refused where reads are needed", {
  taxonomy <- `rownames<-`(profile_ranks, colnames(counts))
  for (logs in list(log1p(counts), log2(counts + 1), log(proportions + 0.1))) {
    expect_refused(read_design(logs), "values", 'transform = "none"')
    expect_refused(
      read_design(logs, scale = "values", taxonomy = taxonomy, rank = "Genus"), "values"
    )
    expect_refused(read_new_design(read_design(counts)$template, logs), "values")
    expect_read_as(read_design(logs, scale = "values")$counts, logs)
  }
  logs <- log(stack_ranks(proportions, sep = ";") + 0.1)
  expect_read_as(microbiome_data(logs, allow_negative = TRUE), logs[, 14:25])
})

test_that("in any tree, each rank holds every read once", {
  set.seed(1)
  for (replicate in 1:15) {
    sep <- c("|", ";")[replicate %% 2 + 1]
    paths <- unique(unlist(lapply(1:20, function(leaf) {
      letters <- c("k", rank_letters[4:9][stats::runif(6) < 0.9])
      names <- paste0(letters, "__N", c(1, sample(2, length(letters) - 1, TRUE)))
      Reduce(function(...) paste(..., sep = sep), names, accumulate = TRUE)
    })))
    own <- matrix(stats::rpois(4 * length(paths), 3), 4, dimnames = list(NULL, paths))
    stacked <- own %*% outer(paste0(paths, sep), paste0(paths, sep), startsWith)
    colnames(stacked) <- paths
    for (table in c(list(stacked), if (sep == ";") list(own))) {
      data <- microbiome_data(table, rank = sample(rank_names[2:7], 1))
      expect_equal(unname(rowSums(as.matrix(data))), rowSums(own))
    }
  }
})
