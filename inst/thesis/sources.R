# The public tables behind the thesis's figures. Source common.R first.

# A table by its name in `public_tables`: `counts` (samples by taxa), `samples`, and the outcome
# `y`, a factor. It comes from ZIPGM_DATA/<name>/ if that exists, and otherwise from its authors'
# repository under `host`, through R's user cache.
read_thesis_table <- function(name, host = "https://raw.githubusercontent.com") {
  entry <- public_tables[[rlang::arg_match0(name, names(public_tables))]]
  directory <- file.path(Sys.getenv("ZIPGM_DATA"), name)
  table <- if (nzchar(Sys.getenv("ZIPGM_DATA")) && dir.exists(directory)) {
    read_prepared(directory)
  } else {
    do.call(entry$read, lapply(entry$files, fetch_source, host = host))
  }
  rownames(table$counts) <- rownames(table$samples) <- table$samples$sample_id
  c(table, list(y = factor(table$samples[[entry$outcome]])))
}

read_prepared <- function(directory) {
  read <- function(file) utils::read.delim(file.path(directory, file), check.names = FALSE)
  list(counts = as.matrix(read("counts.tsv.gz")[-1]), samples = read("samples.tsv"))
}

# The cached copy of `file`, given as owner/repository/commit/path.
fetch_source <- function(file, host) {
  path <- get_cache_path("sources", file)
  if (!file.exists(path)) {
    write_atomically(path, function(partial) {
      utils::download.file(paste(host, file, sep = "/"), partial, mode = "wb", quiet = TRUE)
    })
  }
  path
}

load_objects <- function(path) {
  objects <- new.env()
  load(path, objects)
  objects
}

# American Gut Project (McDonald et al. 2018), as filtered and split for the thesis's section 8.2.
read_american_gut <- function(table) {
  header <- utils::read.csv(table, header = FALSE, nrows = 2, colClasses = "character")
  entries <- utils::read.csv(table, header = FALSE, skip = 3)
  names(entries) <- unlist(header[2, ])
  get_section <- function(title) entries[unlist(header[1, ]) == title]
  list(
    counts = as.matrix(get_section("Taxa")),
    samples = data.frame(
      sample_id = sprintf("S%03d", seq_len(nrow(entries))),
      sex = get_section("Outcome")$SEX,
      outer_fold = as.integer(get_section("Folds")$Outer) + 1L
    )
  )
}

hmp_sites <- c("Stool", "Saliva", "Left_Antecubital_fossa", "Anterior_nares", "Posterior_fornix")

# Human Microbiome Project phyla, as published by Tomassi, Forzani, Duarte and Pfeiffer (2019),
# who keep the phyla with more than five reads. The source names neither taxa nor samples.
read_hmp_phyla <- function(proportions, reads, labels) {
  counts <- round(
    as.matrix(utils::read.csv(proportions, header = FALSE)) * scan(reads, quiet = TRUE)
  )
  colnames(counts) <- sprintf("phylum%02d", seq_len(ncol(counts)))
  list(
    counts = counts[, colSums(counts) > 5, drop = FALSE],
    samples = data.frame(
      sample_id = sprintf("hmp%03d", seq_len(nrow(counts))),
      body_site = hmp_sites[scan(labels, quiet = TRUE)]
    )
  )
}

# A stand-in for the thesis's genus table, which is not public: the same project's first visits
# at the same five sites (region V3-5), with runs summed to specimens and OTUs to genera.
read_hmp_genera <- function(study, run_map, specimen_map) {
  rlang::check_installed("phyloseq")
  study <- load_objects(study)$HMPv35
  otus <- methods::as(phyloseq::otu_table(study), "matrix")
  if (!phyloseq::taxa_are_rows(study)) {
    otus <- t(otus)
  }
  accession <- sub(".*(SRS[0-9]+).*", "\\1", colnames(otus))
  samples <- select_hmp_first_visits(sort(unique(accession)), run_map, specimen_map)
  is_selected <- accession %in% samples$sample_id

  ranks <- methods::as(phyloseq::tax_table(study), "matrix")[rownames(otus), 1:6, drop = FALSE]
  ranks[is.na(ranks)] <- ""
  lineage <- apply(ranks, 1, function(names) {
    paste0(c("k", "p", "c", "o", "f", "g"), "__", names, collapse = ";")
  })
  counts <- rowsum(t(rowsum(otus[, is_selected, drop = FALSE], lineage)), accession[is_selected])
  list(counts = counts[samples$sample_id, colSums(counts) > 0, drop = FALSE], samples = samples)
}

select_hmp_first_visits <- function(accessions, run_map, specimen_map) {
  # The run map's header lacks a tab, so its columns are taken by position.
  runs <- utils::read.delim(run_map, header = FALSE, skip = 1)
  specimens <- utils::read.delim(specimen_map)
  specimen_ids <- runs[[3]][match(accessions, runs[[8]])]
  specimens <- specimens[match(specimen_ids, specimens[[1]]), ]
  samples <- data.frame(
    sample_id = accessions,
    body_site = specimens$HMPbodysubsite,
    subject = sprintf("S%03d", match(specimens$RSID, unique(specimens$RSID))),
    sex = specimens$sex
  )
  samples[specimens$visitno %in% 1 & samples$body_site %in% hmp_sites, ]
}

# Relative abundances of species simulated by MB-GAN (Rong et al. 2021): 1,000 cases, then 1,000
# controls.
read_mbgan <- function(draws) {
  draws <- load_objects(draws)
  group <- rep(c("case", "control"), c(nrow(draws$case.WGAN), nrow(draws$ctrl.WGAN)))
  list(
    counts = signif(as.matrix(rbind(draws$case.WGAN, draws$ctrl.WGAN)), 6),
    samples = data.frame(sample_id = sprintf("gan%04d", seq_along(group)), group = group)
  )
}

build_pinned_paths <- function(repository, commit, ...) {
  lapply(list(...), function(path) paste(repository, commit, path, sep = "/"))
}

# The `files` of each table are named as the arguments of its `read`.
public_tables <- list(
  agp_sex = list(
    outcome = "sex", read = read_american_gut,
    files = build_pinned_paths("ekoplin/SDR-zipGM", "f442aa71078941ecca96dc482d8ebbecb3e7d200",
      table = "example/AGP-SEX/HGP_SEX.csv"
    )
  ),
  hmp_l2 = list(
    outcome = "body_site", read = read_hmp_phyla,
    files = build_pinned_paths("diegotomassi/sdr4comp", "82e5e1d686d358800582be98aa817f35eb4f818b",
      proportions = "data/HMP/HMPdataL2.txt", reads = "data/HMP/HMPdataL2reads.txt",
      labels = "data/HMP/HMPlabels.txt"
    )
  ),
  hmp_l6_standin = list(
    outcome = "body_site", read = read_hmp_genera,
    files = c(
      build_pinned_paths("twbattaglia/MicrobeDS", "e6a624d7957695a5f02415bc91533eb29a77a65a",
        study = "data/HMPv35.rda"
      ),
      build_pinned_paths("waldronlab/HMP16SData", "237fa235e635f2536eeb98a690720bcc1ff6eace",
        run_map = "inst/extdata/ppAll_V35_map.txt",
        specimen_map = "inst/extdata/v35_map_uniquebyPSN.txt.bz2"
      )
    )
  ),
  mbgan_simulated = list(
    outcome = "group", read = read_mbgan,
    files = build_pinned_paths("zhanxw/MB-GAN", "1972dcbc95a1ced429384bcb383b82700cb0cec8",
      draws = "data/Data_by_WGAN_v1.Rdata"
    )
  )
)
