counts <- simulate_profile_counts()
taxa <- colnames(counts)
samples <- data.frame(arm = rep(c("a", "b"), 5), age = 21:30, row.names = rownames(counts))
interleave_measures <- function(...) {
  tables <- Map(function(x, end) `rownames<-`(x, paste0(rownames(x), end)), list(...), ...names())
  do.call(rbind, tables)[order(rep(1:10, length(tables))), ]
}

test_that("a profiler's first column name implies that features are the rows", {
  for (name in c("Genome", "#consensus_taxonomy", "# Pathway", "#Classification", "Contig")) {
    for (read in c(name, make.names(name))) {
      expect_read_as(microbiome_data(as_id_frame(t(counts), read)), counts)
    }
  }
})

test_that("unassigned reads are excluded with a note", {
  for (label in c(
    "unmapped", "-1", "X.1", "unassigned", "READS_UNMAPPED", "UNGROUPED", "UNKNOWN", "Not assigned",
    "No blast hit", "__no_feature", "unidentified",
    "cannot be assigned to a (non-viral) genus", "cannot.be.assigned.to.a..non.viral..species",
    "belong to a (non-viral) species with less than 0.5% of all reads"
  )) {
    table <- set_taxon_names(cbind(NA, counts), c(label, taxa))
    data <- microbiome_data(
      as_id_frame(t(table), "Genome"), taxonomy = setNames(build_lineages(), taxa)
    )
    expect_read_as(data, counts)
    expect_match(printed(data), paste0('unassigned reads in "', substr(label, 1, 8)))
    expect_read_as(read_new_design(read_design(data)$template, table)$counts, counts)
  }
  real <- set_taxon_names(
    counts[, 1:4], c("unknown Clostridiales", "Unclassified Bacteria", "1", "X1")
  )
  expect_read_as(microbiome_data(real), real)
})

test_that("of several measures of each sample one is used", {
  proportions <- prop.table(counts, 1)
  bracken <- interleave_measures("_num" = counts, "_frac" = proportions)
  frame <- build_profile_frame(bracken, name = taxa, taxonomy_id = 12:1, taxonomy_lvl = "S")
  for (x in list(frame, frame[-3], bracken, `rownames<-`(as.matrix(frame[-c(1, 3)]), taxa))) {
    expect_read_as(microbiome_data(x), counts)
    expect_read_as(microbiome_data(x, samples), counts)
  }
  expect_read_as(read_new_design(read_design(counts)$template, frame)$counts, counts)
  total <- c(
    list(name = "Total", taxonomy_id = NA, taxonomy_lvl = NA), as.list(colSums(frame[-(1:3)]))
  )
  expect_read_as(microbiome_data(rbind(frame, total), rank = "Species"), counts)
  expect_refused(microbiome_data(cbind(frame, score = 1)), "text", '"score"')
  coverm <- interleave_measures(" Mean" = counts / 3, " Relative Abundance (%)" = 90 * proportions)
  coverm <- build_profile_frame(cbind(c(NA, 10), coverm), Genome = c("unmapped", taxa))
  expect_read_as(microbiome_data(coverm), 90 * proportions)
  expect_read_as(microbiome_data(data.frame(coverm)), 90 * proportions)
  visits <- interleave_measures("_pre" = counts, "_post" = counts + 1)
  expect_read_as(microbiome_data(visits), visits)
})

test_that("the measures in a report on one sample are not samples", {
  reads <- unname(counts[1, ]) + 1:12
  percent <- round(100 * reads / sum(reads), 2)
  reports <- list(
    kaiju = data.frame(
      file = "a.out", percent, reads, taxon_id = c(1:10, NA, NA), taxon_name = taxa
    ),
    bracken = data.frame(
      name = taxa, taxonomy_id = 1:12, taxonomy_lvl = "S", kraken_assigned_reads = reads - 1,
      added_reads = 1, new_est_reads = reads, fraction_total_reads = percent / 100
    ),
    centrifuge = data.frame(
      name = taxa, taxID = 1:12, taxRank = "species", genomeSize = 4e6 + 1:12, numReads = reads,
      numUniqueReads = reads - 1, abundance = percent
    ),
    krakenuniq = data.frame(
      `%` = percent, reads, taxReads = reads, kmers = 9 * reads, dup = 1.1, cov = 0.1, taxID = 1:12,
      rank = "species", taxName = taxa, check.names = FALSE
    ),
    metaphlan = data.frame(
      clade_name = taxa, clade_taxid = 1:12, relative_abundance = reads, coverage = c("-", 0.3),
      estimated_number_of_reads_from_the_clade = 70 * reads
    )
  )
  for (report in reports) {
    expect_identical(as.matrix(microbiome_data(report))[, taxa], setNames(reads, taxa))
  }
  unknown <- data.frame(taxon = taxa, anteil = percent, anzahl = reads)
  expect_refused(microbiome_data(unknown), "totals", '"anzahl", "anteil" are proportional')
  x <- do.call(rbind, lapply(c("a", "b"), function(name) transform(reports$kaiju, file = name)))
  wide <- microbiome_data(run_suggested_line(microbiome_data(x), "long", x = x))
  expect_identical(as.matrix(wide)["b", taxa], setNames(reads, taxa))
  prefixed <- rbind(counts, prop.table(counts, 1))
  rownames(prefixed) <- paste0(rep(c("reads_", "percent_"), each = 10), rownames(counts))
  expect_read_as(microbiome_data(build_profile_frame(prefixed, taxon = taxa)), counts)
})

test_that("a labelled statistic of the others is excluded, and any other summary is refused", {
  totals <- colSums(counts)
  means <- round(colMeans(counts), 1)
  for (label in c("Total", "grand total", "Total abundance", "Mean", "avg", "mean_abundance")) {
    summary <- rbind(if (grepl("otal", label)) totals else means)
    table <- rbind(counts, `rownames<-`(summary, label))
    expect_read_as(microbiome_data(table), counts)
    expect_read_as(microbiome_data(as_id_frame(t(table), "OTU")), counts)
  }
  describe <- function(x) {
    c(Sum = sum(x), Median = median(x), Max = max(x), SD = sd(x), Richness = sum(x > 0))
  }
  expect_read_as(microbiome_data(rbind(counts, apply(counts, 2, describe))), counts)
  expect_read_as(microbiome_data(cbind(counts, t(apply(counts, 1, describe)))), counts)
  expect_read_as(microbiome_data(rbind(counts, StdDev = apply(counts, 2, stats::sd))), counts)
  for (summaries in list(
    rbind(Gesamt = totals), rbind(Overall = means), rbind(Summe = totals, Mittel = means),
    rbind(Anteil = round(100 * totals / sum(totals), 2)),
    rbind(Mean_case = colMeans(counts[1:5, ])),
    rbind(Total_case = colSums(counts[1:5, ])), rbind(MeanRA = colMeans(prop.table(counts, 1)))
  )) {
    table <- rbind(counts, summaries)
    expect_refused(microbiome_data(table), "totals")
    expect_refused(microbiome_data(t(table), taxa_are_rows = FALSE), "totals")
  }
  expect_refused(microbiome_data(cbind(counts, total_reads = 5000)), "totals", "depth")
})

test_that("data that resemble a summary are retained", {
  rarefied <- cbind(counts, constant = 3, rest = 2000 - rowSums(counts))
  dominated <- cbind(counts, host = 1e7 + 1:10)
  labelled <- `rownames<-`(counts, c("Sum_1", "Total_DNA_2", "Max", "SD", "Summer", 6:10))
  for (table in list(rarefied, dominated, labelled, counts[c(1, 1, 1, 1, 1), ] * 1:5)) {
    rownames(table) <- make.unique(rownames(table))
    expect_read_as(microbiome_data(table), table)
  }
})

test_that("a suffix that a profiler gave the samples is named as the cause", {
  frame <- build_profile_frame(
    interleave_measures("_Abundance-RPKs" = counts), "# Gene Family" = taxa
  )
  expect_refused(microbiome_data(frame, samples), "unmatched", 'sub\\("_Abundance-RPKs"')
  names(frame) <- sub("_Abundance-RPKs", "", names(frame), fixed = TRUE)
  expect_read_as(microbiome_data(frame, samples), counts)
})

test_that("columns beside features in rows are their annotation, in any position", {
  genera <- sum_by_clade(counts, profile_ranks[, "Genus"])
  emu <- build_profile_frame(
    counts, setNames(data.frame(profile_ranks), tolower(rank_names[1:7]))[7:1]
  )
  motus <- build_profile_frame(counts, "#mOTU" = taxa, consensus_taxonomy = build_lineages())
  described <- build_profile_frame(
    counts, X = 1:12, note = "from soil", "OTU ID" = taxa, Length = 250
  )
  unassigned <- c(as.list(rep("", 7)), as.list(1:10))
  for (frame in list(
    emu, rbind(emu, unassigned), emu[17:1], motus, motus[c(3:12, 2:1)], described
  )) {
    expect_identical(as.matrix(microbiome_data(frame))[rownames(counts), ], counts)
  }
  for (frame in list(emu, emu[-1], motus)) {
    expect_read_as(microbiome_data(frame, rank = "Genus"), genera)
    expect_read_as(read_new_design(read_design(emu, rank = "Genus")$template, frame)$counts, genera)
  }
  expect_identical(microbiome_data(described)$taxonomy$note, rep("from soil", 12))
  unknown <- build_profile_frame(counts, key = taxa, note = "from soil")
  expect_refused(microbiome_data(unknown), "text", '"note".*age.*taxa_are_rows = TRUE')
  expect_read_as(microbiome_data(unknown, taxa_are_rows = TRUE), counts)
  for (variable in list(
    list(class = 0:1), list(ill = c(TRUE, FALSE)), list(mouse_id = 1:2), list(day = "2021-03-01"),
    list(day = as.Date("2021-03-01"))
  )) {
    expect_refused(microbiome_data(cbind(as_id_frame(counts), variable)), "text", "such as age")
  }
  motus$S3[-1] <- "n.d."
  expect_refused(microbiome_data(motus), "text", '"S3"')
})

test_that("the bookkeeping columns of other tools are not samples", {
  pavian <- interleave_measures(.cladeReads = counts, .taxonReads = counts %/% 2)
  for (frame in list(
    build_profile_frame(counts, taxlevel = 6, rankID = "0.1.2", taxon = taxa, daughterlevels = 0),
    build_profile_frame(counts, Geneid = taxa, Start = 1:12, End = 90, Strand = "+", Length = 51),
    build_profile_frame(counts, OTU = taxa, pident = 99.1, evalue = 1e-9, metadata_NSTI = 0.1),
    build_profile_frame(counts, OTU = taxa, baseMean = 1:12, log2FoldChange = 0.5, FDR = 0.1),
    build_profile_frame(counts, "#Datasets" = taxa),
    build_profile_frame(pavian, name = taxa, taxRank = "S", taxID = 1:12)
  )) {
    expect_read_as(microbiome_data(frame), counts)
  }
})

test_that("sample variables among lineages are never taxa", {
  table <- set_taxon_names(counts, build_lineages(";"))
  level_csv <- cbind(as_id_frame(table, "index"), samples)
  for (frame in list(`rownames<-`(level_csv, NULL), level_csv[-14], level_csv[-1])) {
    data <- microbiome_data(frame)
    expect_read_as(data, table)
    expect_identical(data$samples$age, samples$age)
  }
  expect_identical(dim(microbiome_data(data.frame(level_csv), rank = "Genus")), c(10L, 4L))
  kingdoms <- set_taxon_names(counts[, 1:2], c("k__Bacteria", "k__Archaea"))
  level_1 <- cbind(as_id_frame(kingdoms, "index"), sample = 1:10, age = 1:10, bmi = 20)
  expect_read_as(microbiome_data(level_1), kingdoms)
  design <- read_design(level_csv, "arm", ~age)
  expect_equal(read_new_design(design$template, level_csv)$covariates, design$covariates)
  for (x in list(cbind(table, age = 21:30), as_id_frame(t(cbind(table, score = 1:10)), "taxon"))) {
    expect_refused(microbiome_data(x), "text", '"(age|score)" is not')
  }
  spiked <- cbind(table, spike = 1:10)
  expect_read_as(microbiome_data(spiked), spiked)
  expect_refused(microbiome_data(spiked, rank = "Species"), "text", "s__spike")
  colnames(spiked)[13] <- "s__spike"
  expect_read_as(microbiome_data(spiked, rank = "Species"), cbind(counts, spike = 1:10))
})

test_that("a long table is refused with a line that fixes it", {
  long <- as.data.frame(as.table(t(counts)), stringsAsFactors = FALSE)
  psmelt <- setNames(long, c("OTU", "Sample", "Abundance"))
  for (x in list(
    psmelt, cbind(psmelt, samples[long$Var2, ], Genus = profile_ranks[, "Genus"])[120:1, ],
    setNames(long, c("my bug", "sample id", "how many"))[3:1], psmelt[psmelt$Abundance > 0, ],
    tidy(microbiome_data(counts))
  )) {
    wide <- run_suggested_line(microbiome_data(x), "long", x = x)
    expect_identical(as.matrix(microbiome_data(wide))[rownames(counts), taxa], counts)
  }
  x <- data.frame(mouse = 1:10, bug = rep(taxa, each = 10), found = c(counts))
  expect_equal(c(run_suggested_line(microbiome_data(x), "long", x = x)[, taxa]), c(counts))
  x <- data.frame(Sample = long$Var2, Genus = profile_ranks[, "Genus"], Abundance = long$Freq)
  wide <- run_suggested_line(microbiome_data(x), "long", x = x)
  genera <- sum_by_clade(counts, profile_ranks[, "Genus"])
  expect_read_as(microbiome_data(wide)[rownames(counts), ], genera)
})

test_that("transposed sample data is refused with a line that fixes it", {
  for (transposed in list(t(samples), as.data.frame(t(samples)), as_id_frame(t(samples)))) {
    for (table in list(counts, t(counts))) {
      fixed <- run_suggested_line(
        microbiome_data(table, transposed), "transposed", samples = transposed
      )
      expect_identical(microbiome_data(table, fixed)$samples, samples)
    }
  }
})
