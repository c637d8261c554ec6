# A folder laid out as the public host is, with no prepared tables in sight. `place(name, file)`
# gives the path at which one of a table's files belongs.
local_host <- function(test = parent.frame()) {
  withr::local_envvar(ZIPGM_DATA = NA, .local_envir = test)
  scripts <- local_thesis_scripts("sources.R", test = test)
  root <- normalizePath(withr::local_tempdir(.local_envir = test), winslash = "/")
  list(
    root = root,
    read = function(name) scripts$read_thesis_table(name, host = paste0("file://", root)),
    place = function(name, file) {
      path <- file.path(root, scripts$public_tables[[name]]$files[[file]])
      dir.create(dirname(path), recursive = TRUE, showWarnings = FALSE)
      path
    }
  )
}

write_american_gut <- function(host) {
  writeLines(c(
    ",Folds,Folds,Outcome,Meta,Taxa,Taxa", ",Outer,0,SEX,SEX,k__A;g__b,k__A;g__c", "SampleID,,,,,,",
    "01.1,0.0,,female,female,3.0,0.0", "02.1,4.0,1.0,male,male,1.0,7.0"
  ), host$place("agp_sex", "table"))
}

test_that("a table is fetched once, and then read from the cache", {
  host <- local_host()
  write_american_gut(host)
  table <- host$read("agp_sex")
  expect_equal(table$counts, rbind(S001 = c(`k__A;g__b` = 3, `k__A;g__c` = 0), S002 = c(1, 7)))
  expect_equal(table$y, factor(c("female", "male")))
  expect_equal(table$samples$outer_fold, c(1, 5))
  unlink(host$root, recursive = TRUE)
  expect_identical(host$read("agp_sex"), table)
})

test_that("a failed download leaves nothing in the cache", {
  host <- local_host()
  expect_error(suppressWarnings(host$read("agp_sex")), "cannot open")
  expect_length(list.files(tools::R_user_dir("zipgm", "cache"), recursive = TRUE), 0)
  expect_error(host$read("agp"), "must be one of")
})

test_that("ZIPGM_DATA is preferred, for the tables it holds", {
  host <- local_host()
  write_american_gut(host)
  directory <- file.path(withr::local_tempdir(), "hmp_l2")
  dir.create(directory)
  writeLines(c("sample_id\tone", "a\t4"), file.path(directory, "counts.tsv.gz"))
  writeLines(c("sample_id\tbody_site", "a\tStool"), file.path(directory, "samples.tsv"))
  withr::local_envvar(ZIPGM_DATA = dirname(directory))
  expect_equal(host$read("hmp_l2")$counts, rbind(a = c(one = 4)))
  expect_equal(dim(host$read("agp_sex")$counts), c(2, 2))
})

test_that("phylum proportions become counts, without the rarest phyla", {
  host <- local_host()
  writeLines(c("0.5,0.01,0.49", "0.1,0,0.9"), host$place("hmp_l2", "proportions"))
  writeLines(c("100", "10"), host$place("hmp_l2", "reads"))
  writeLines(c("2", "5"), host$place("hmp_l2", "labels"))
  table <- host$read("hmp_l2")
  expect_equal(table$counts, rbind(hmp001 = c(phylum01 = 50, phylum03 = 49), hmp002 = c(1, 9)))
  expect_equal(as.character(table$y), c("Saliva", "Posterior_fornix"))
})

test_that("runs are summed to specimens and OTUs to genera, at first visits to five sites", {
  skip_if_not_installed("phyloseq")
  host <- local_host()
  runs <- paste0("1928.SRS0", c(2, 1, 1, 3, 4), ".SRX1.SRR", 1:5)
  otus <- matrix(c(1:15, 0, 0, 0, 5, 5), 4, byrow = TRUE, dimnames = list(letters[1:4], runs))
  ranks <- cbind("Bacteria", "P", "C", "O", "F", c("G", "G", NA, "H"), c("x", "y", NA, NA))
  rownames(ranks) <- rownames(otus)
  objects <- list(HMPv35 = phyloseq::phyloseq(
    phyloseq::otu_table(otus, taxa_are_rows = TRUE), phyloseq::tax_table(ranks)
  ))
  save(list = "HMPv35", envir = list2env(objects), file = host$place("hmp_l6_standin", "study"))
  writeLines(
    c("SampleID", sprintf("run\t9\t70%d\t\t0\tSRX1\tSRR1\tSRS0%d", 1:4, 1:4)),
    host$place("hmp_l6_standin", "run_map")
  )
  packed <- bzfile(host$place("hmp_l6_standin", "specimen_map"), "w")
  writeLines(c(
    "#SampleID\tRSID\tvisitno\tsex\tHMPbodysubsite", "701\t9\t1\tmale\tStool",
    "702\t8\t1\tfemale\tSaliva", "703\t9\t2\tmale\tStool", "704\t9\t1\tmale\tThroat"
  ), packed)
  close(packed)

  table <- host$read("hmp_l6_standin")
  expect_equal(unname(table$counts), rbind(c(25, 20), c(11, 7)))
  expect_equal(colnames(table$counts), paste0("k__Bacteria;p__P;c__C;o__O;f__F;g__", c("", "G")))
  expect_equal(table$samples$sample_id, c("SRS01", "SRS02"))
  expect_equal(as.character(table$y), c("Stool", "Saliva"))
})

test_that("the two groups of MB-GAN draws are stacked", {
  host <- local_host()
  objects <- list(case.WGAN = data.frame(a = 1:2 / 4, b = 0), ctrl.WGAN = data.frame(a = 0, b = 1))
  path <- host$place("mbgan_simulated", "draws")
  save(list = names(objects), envir = list2env(objects), file = path)
  table <- host$read("mbgan_simulated")
  expect_equal(unname(table$counts), cbind(c(0.25, 0.5, 0), c(0, 0, 1)))
  expect_equal(as.character(table$y), c("case", "case", "control"))
})

test_that("the published files give the prepared tables", {
  prepared <- Sys.getenv("ZIPGM_DATA")
  skip_if_not(dir.exists(file.path(prepared, "original")))
  host <- local_host()
  files <- list(agp_sex = "table", hmp_l2 = c("proportions", "reads", "labels"))
  for (name in names(files)) {
    for (path in lapply(files[[name]], host$place, name = name)) {
      file.copy(file.path(prepared, "original", basename(path)), path)
    }
    expect_equal(host$read(name), withr::with_envvar(c(ZIPGM_DATA = prepared), host$read(name)))
  }
})
