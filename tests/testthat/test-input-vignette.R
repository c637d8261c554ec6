# Run a chunk of the importing vignette, with `paths` in place of the `files` that it names.
run_vignette_chunk <- function(chunk, paths, files) {
  vignette <- test_path("..", "..", "vignettes", "importing.Rmd")
  skip_if_not(file.exists(vignette), "no vignette sources")
  skip_if_not_installed("data.table")
  text <- readLines(vignette)
  code <- unlist(lapply(c("read-text", chunk), function(chunk) {
    code <- text[-seq_len(grep(paste0("^```[{]r ", chunk, "[,}]"), text))]
    code[seq_len(match("```", code) - 1)]
  }))
  for (k in seq_along(files)) {
    code <- sub(deparse(files[k]), encodeString(paths[k], quote = '"'), code, fixed = TRUE)
  }
  eval(str2expression(code), new.env())
}

# The lines of the importing vignette run on real exports, whose sizes and totals are indexed.
test_that("the importing vignette reads each pipeline's files", {
  directory <- file.path(Sys.getenv("ZIPGM_DATA"), "..", "formats")
  skip_if_not(dir.exists(directory), "no example exports")
  skip_if_not_installed("biomformat")
  index <- utils::read.delim(file.path(directory, "INDEX.tsv"), row.names = 1, quote = "")
  recipes <- list(
    qiime2 = c(
      table.qza = "qiime2_table.qza", taxonomy.qza = "qiime2_taxonomy.qza",
      "sample-metadata.tsv" = "qiime2_metadata.tsv"
    ),
    biom = c(table.biom = "biom1_sparse.biom"),
    biom = c(table.biom = "biom2_moving_pictures.biom"),
    "biom-tsv" = c(table.tsv = "biom_converted_taxonomy.tsv"),
    mothur = c(final.shared = "mothur_example.shared"),
    metaphlan = c(merged.txt = "metaphlan3_merged.txt"),
    dada2 = c(seqtab.rds = "dada2_seqtab.rds", taxa.rds = "dada2_taxtab.rds")
  )
  for (k in seq_along(recipes)) {
    files <- recipes[[k]]
    data <- suppressWarnings(
      run_vignette_chunk(names(recipes)[k], file.path(directory, files), names(files))
    )
    expected <- index[files[1], ]
    expect_identical(dim(data), c(expected$samples, expected$taxa))
    expect_equal(sum(data$counts), expected$total, tolerance = 1e-6)
    if (nrow(data) >= 20) {
      halves <- rep_len(c("odd", "even"), nrow(data))
      fit <- suppressWarnings(zipgm(data, halves, lambda_taxa = 0.5, lambda_edges = 3, threads = 1))
      expect_true(fit$grid$converged)
    }
  }
})

test_that("the importing vignette reads each profiler's layout", {
  counts <- simulate_profile_counts()
  colnames(counts)[2] <- "Sp 2' #2"
  taxa <- colnames(counts)
  add_suffix <- function(x, end) `rownames<-`(x, paste0(rownames(x), end))
  read <- function(chunk, file, frame, preamble = NULL, sep = "\t") {
    path <- withr::local_tempfile(lines = preamble)
    suppressWarnings(
      utils::write.table(frame, path, TRUE, FALSE, sep, na = "", row.names = FALSE)
    )
    run_vignette_chunk(chunk, path, file)
  }
  lineages <- build_lineages(";")
  level_csv <- cbind(as_id_frame(set_taxon_names(counts, lineages), "index"), age = 1:10, arm = "a")
  expect_read_as(
    read("level-csv", "level-6.csv", level_csv, sep = ","), set_taxon_names(counts, lineages)
  )

  report <- build_profile_frame(
    rbind(add_suffix(cbind(rowSums(counts), counts), "_all"), add_suffix(cbind(0, counts), "_lvl")),
    "#perc" = 1, tot_all = 9, tot_lvl = 0
  )
  report[c("lvl_type", "taxid", "name")] <- list(
    rep(c("D", "S"), c(1, 12)), 2:14, c("Bacteria", paste0("  ", taxa))
  )
  expect_read_as(read("kraken", "combined.kreport", report, "#Number of Samples: 10"), counts)
  mpa <- as_id_frame(t(stack_ranks(counts)), "#Classification")
  genera <- sum_by_clade(counts, build_lineages(depth = 6))
  expect_read_as(read("kraken-mpa", "combined.mpa", mpa), genera)
  bracken <- rbind(add_suffix(counts, "_num"), add_suffix(prop.table(counts, 1), "_frac"))
  bracken <- build_profile_frame(bracken, name = taxa, taxonomy_id = 1:12, taxonomy_lvl = "S")
  expect_read_as(read("bracken", "bracken.tsv", bracken), counts)

  humann <- cbind(UNMAPPED = 5, counts, set_taxon_names(counts, paste0(taxa, "|unclassified")))
  humann <- as_id_frame(t(add_suffix(humann, "_Abundance")), "# Pathway")
  expect_read_as(read("humann", "pathabundance.tsv", humann), counts)
  motus <- as_id_frame(t(cbind(counts, unassigned = 4)), "#consensus_taxonomy")
  expect_read_as(read("motus", "merged.motus", motus, c("# motus version 3", "# call")), counts)
  coverm <- as_id_frame(
    t(add_suffix(cbind(unmapped = 4, counts), " Relative Abundance (%)")), "Genome"
  )
  expect_read_as(read("coverm", "coverm.tsv", coverm), counts)
  taxpasta <- build_profile_frame(
    counts,
    taxonomy_id = 1:12, name = taxa, lineage = paste0("cellular organisms;Bacteria;", taxa),
    rank_lineage = "no rank;superkingdom;species"
  )
  expect_read_as(read("taxpasta", "taxpasta.tsv", taxpasta), counts)
  emu <- build_profile_frame(
    replace(counts, counts == 0, NA), species = taxa, genus = "G", clade = NA
  )
  expect_read_as(read("emu", "emu-combined-species.tsv", emu), counts)

  picrust <- build_profile_frame(counts, pathway = taxa, description = "a route; its variant")
  expect_read_as(read("picrust2", "path_abun_unstrat.tsv", picrust), counts)
  unassigned <- cbind(counts, unclassified = 9, "cannot be assigned to a (non-viral) species" = 4)
  kaiju <- setNames(as.data.frame(as.table(unassigned)), c("file", "taxon_name", "reads"))
  data <- read("kaiju", "kaiju_summary.tsv", cbind(kaiju, percent = 1.5, taxon_id = NA))
  expect_identical(as.matrix(data)[rownames(counts), taxa], counts)
  expect_identical(dim(data), dim(counts))
  variables <- rbind(class = rep(c("a", "b"), 5), site = "gut", subject_id = 1:10)
  lefse <- rbind(variables, t(stack_ranks(counts, prefixes = "")))
  lefse <- setNames(as_id_frame(lefse[-1, ]), c("class", lefse[1, ]))
  data <- read("lefse", "lefse_input.txt", lefse)
  expect_read_as(data, set_taxon_names(counts, build_lineages(prefixes = "")))
  expect_identical(data$samples$class, rep(c("a", "b"), 5))
  otus <- set_taxon_names(counts, paste0("Zotu", 1:12))
  sintax <- build_lineages(",", prefixes = paste0(rank_letters[c(1, 4:9)], ":"))
  sintax <- paste0(colnames(otus), ";size=9\t", gsub(",", "(0.9),", sintax), "\t+\t", sintax)
  paths <- c(withr::local_tempfile(lines = sintax), withr::local_tempfile())
  data.table::fwrite(as_id_frame(t(otus), "#OTU ID"), paths[2], sep = "\t")
  data <- run_vignette_chunk("sintax", paths, c("otus.sintax", "otutab.txt"))
  expect_identical(data$taxonomy$Genus, profile_ranks[, "Genus"])

  long <- setNames(as.data.frame(as.table(counts)), c("Sample", "OTU", "Abundance"))
  long <- cbind(long, diagnosis = c("a", "b"), profile_ranks[rep(1:12, each = 10), ])
  data <- read("long", "long.csv", long, sep = ",")
  expect_identical(as.matrix(data)[rownames(counts), taxa], counts)
  expect_identical(data$taxonomy[taxa, "Genus"], profile_ranks[, "Genus"])
  expect_identical(data$samples[rownames(counts), "diagnosis"], rep(c("a", "b"), 5))
})

test_that("the importing vignette stops at a line that would lose the rows below it", {
  lines <- c("#OTU ID\tS1\tS2", "ASV1\t1\t2", "ASV2\t3\t4", "  ", "ASV3\t5\t6", "ASV4\t7\t8")
  path <- withr::local_tempfile(lines = lines)
  expect_error(run_vignette_chunk("biom-tsv", path, "table.tsv"), "line 4")
})
