study <- simulate_study()
counts <- study$counts
id_frame <- as_id_frame(counts)

as_lines <- function(frame) {
  c(paste(names(frame), collapse = ","), do.call(paste, c(unname(frame), sep = ",")))
}

# What each installed reader makes of some lines of CSV.
read_with_all_readers <- function(lines) {
  file <- tempfile(fileext = ".csv")
  on.exit(unlink(file))
  writeLines(lines, file)
  tables <- list(utils::read.csv(file, check.names = FALSE))
  if (requireNamespace("readr", quietly = TRUE)) {
    tables$readr <- suppressMessages(readr::read_csv(file, progress = FALSE, lazy = FALSE))
  }
  if (requireNamespace("data.table", quietly = TRUE)) {
    tables$fread <- data.table::fread(file)
  }
  tables
}

test_that("formatting variants give the same table, whatever the reader", {
  lines <- as_lines(id_frame)
  totals <- cbind(counts, Total = rowSums(counts))
  totals <- rbind(totals, TOTAL = colSums(totals))
  variants <- list(
    lines, as_lines(as_id_frame(t(counts), "OTU ID")), as_lines(as_id_frame(totals)),
    append(lines, ",,,,,,", 5), c(lines, ",,,,,,", ",,,,,,"), paste0(lines, ",,"),
    paste0(",", lines), sub("^sample", "", lines), c(lines[1], gsub(",", ", ", lines[-1]))
  )
  for (variant in variants) {
    for (table in read_with_all_readers(variant)) expect_read_as(microbiome_data(table), counts)
  }
})

test_that("a title above the header is named as the cause", {
  numbered <- as_id_frame(`colnames<-`(t(counts), 101:124), "OTU ID")
  for (frame in list(id_frame, numbered)) {
    title <- paste0("Gut study", strrep(",", length(frame) - 1))
    for (table in read_with_all_readers(c(title, as_lines(frame)))) {
      expect_refused(microbiome_data(table), "header", "skip")
    }
  }
  expect_refused(microbiome_data(t(id_frame)), "header")
  titled <- setNames(rbind(names(id_frame), id_frame), c("Gut study", paste0("V", 2:7)))
  expect_refused(microbiome_data(titled), "header", "skip")
})

test_that("a header lost as a comment is detected", {
  lines <- as_lines(as_id_frame(t(counts)[6:1, ], "#OTU ID"))
  for (check_names in c(TRUE, FALSE)) {
    table <- utils::read.csv(text = lines, comment.char = "#", check.names = check_names)
    expect_refused(microbiome_data(table), "header", "comment.char")
  }
})

test_that("the wrong separator is named as the cause", {
  table <- utils::read.csv(text = gsub(",", ";", as_lines(id_frame)))
  expect_refused(microbiome_data(table), "separator", "sep")
  expect_refused(microbiome_data(counts, table), "separator", "samples")
})

test_that("numbers stored as text or factors are read by their labels", {
  for (convert in list(as.character, factor)) {
    id_frame[] <- lapply(id_frame, convert)
    expect_read_as(microbiome_data(id_frame), counts)
  }
  expect_read_as(microbiome_data(`storage.mode<-`(counts, "character")), counts)
})

test_that("other text is refused by column", {
  expect_refused(microbiome_data(cbind(id_frame, diet = "vegan")), "text", '"diet"')
  expect_refused(microbiome_data(data.frame(status = study$y, counts)), "text", '"status"')
  id_frame[[3]][2] <- "1,234"
  expect_refused(microbiome_data(id_frame), "text", '"bug 2".*"2-gut".*thousands')
})

test_that("points that mark thousands are not taken for decimals", {
  counts[, 1] <- (counts[, 1] + 1000) / 1000
  expect_refused(microbiome_data(as_id_frame(counts)), "text", "thousands")
  expect_refused(microbiome_data(as_id_frame(replace(study$counts, 1, 1.5))), "text", "1.500")
  ranks <- t(apply(study$counts, 1, rank))
  expect_identical(microbiome_data(as_id_frame(ranks))$transformation, "ranks")
  proportions <- round(100 * prop.table(study$counts, 1), 3)
  expect_read_as(microbiome_data(as_id_frame(proportions)), proportions)
})

test_that("numeric identifiers are never counted", {
  rownames(counts) <- id_frame[[1]] <- 101:124
  for (column_name in c("sample", "SampleID", "X", "...1", "mouse_id")) {
    expect_read_as(microbiome_data(setNames(id_frame, c(column_name, colnames(counts)))), counts)
  }
  names(id_frame)[1] <- "sample"
  expect_read_as(microbiome_data(id_frame[c(2:7, 1)]), counts)
  names(id_frame)[1] <- "mouse"
  expect_refused(microbiome_data(id_frame), "table", "identifiers or counts")
})

test_that("a taxonomy column, MetaPhlAn's tax ids and mothur's bookkeeping are understood", {
  by_taxon <- as_id_frame(t(counts), "name")
  data <- microbiome_data(cbind(by_taxon, taxonomy = paste0("k__Bacteria; p__P", 1:6)))
  expect_read_as(data, counts)
  expect_identical(data$taxonomy$Phylum, paste0("P", 1:6))
  expect_read_as(microbiome_data(cbind(by_taxon[1], NCBI_tax_id = 1:6, by_taxon[-1])), counts)
  with_row_names <- data.frame(NCBI_tax_id = 1:6, t(counts), check.names = FALSE)
  expect_read_as(microbiome_data(with_row_names), counts)
  shared <- cbind(label = 0.03, Group = id_frame[[1]], numOtus = 6, id_frame[-1])
  expect_read_as(microbiome_data(shared), counts)
  expect_read_as(microbiome_data(shared[c(4:9, 3:1)]), counts)
  shared$label[1] <- 0.05
  expect_refused(microbiome_data(shared), "table", "label")
})

test_that("LEfSe's layouts are named, with the line that splits them", {
  abundances <- t(set_taxon_names(counts, paste0("Bacteria|Phylum", 1:6)))
  variables <- rbind(site = study$samples$site, subject_id = 101:124)
  layouts <- list(
    list(header = c("Class", study$y)), list(header = c("Class", study$y), rows = variables),
    list(header = c("Class", study$y), rows = rbind(mouse = 101:124)),
    list(header = c("Class", study$y), rows = rbind("#SampleID" = rownames(counts))),
    list(header = c("id", rownames(counts)), rows = rbind(variables[2:1, ], class = study$y))
  )
  for (layout in layouts) {
    lines <- as_lines(setNames(as_id_frame(rbind(layout$rows, abundances)), layout$header))
    tables <- c(read_with_all_readers(lines), list(utils::read.csv(text = lines)))
    if (!is.null(layout$rows)) {
      tables <- c(tables, list(
        utils::read.csv(text = lines, row.names = 1), as.matrix(tables[[1]]),
        utils::read.csv(text = lines, header = FALSE)
      ))
    }
    for (x in tables) {
      expect_refused(microbiome_data(x), "header", "LEfSe")
      data <- run_suggested_line(microbiome_data(x), "header", x = x)
      expect_equal(unname(as.matrix(data)), unname(counts))
      expect_identical(data$samples[[match("class", tolower(names(data$samples)))]], study$y)
    }
  }
  expect_refused(microbiome_data(setNames(as_id_frame(abundances), c("id", study$y))), "header")
  repeated <- `colnames<-`(abundances, study$y)
  expect_refused(microbiome_data(repeated), "names", "If they are classes")
})

test_that("PICRUSt2's tables are read, or refused with the way to sum them", {
  functions <- paste0("EC:1.1.1.", 1:6)
  unstratified <- build_profile_frame(
    counts, `function` = functions, description = "a dehydrogenase"
  )
  expect_read_as(microbiome_data(unstratified), set_taxon_names(counts, functions))
  stratified <- build_profile_frame(
    counts, `function` = functions[c(1, 1, 2, 2, 3, 3)], sequence = 71:72
  )
  expect_refused(microbiome_data(stratified), "names", "rowsum")
  x <- expand.grid(sample = c("a", "b"), `function` = functions, taxon = c("ASV1", "ASV2"))
  x[c("taxon_abun", "genome_function_count", "taxon_function_abun")] <- list(5, 2, 10)
  expect_equal(c(run_suggested_line(microbiome_data(x), "long", x = x)), rep(20, 12))
})

test_that("64-bit integers keep their values", {
  skip_if_not_installed("bit64")
  counts[, 2] <- counts[, 2] + 2^33
  id_frame[[3]] <- bit64::as.integer64(unname(counts[, 2]))
  expect_read_as(microbiome_data(id_frame), counts)
})

test_that("an Excel sheet is read as readxl returns it", {
  skip_if_not_installed("readxl")
  skip_if_not_installed("openxlsx")
  file <- tempfile(fileext = ".xlsx")
  openxlsx::write.xlsx(id_frame, file, startRow = 3, startCol = 2)
  expect_read_as(microbiome_data(readxl::read_excel(file)), counts)
})

test_that("a last column of taxa names them, and a bare header is an empty table", {
  by_taxon <- as_id_frame(t(counts), "taxon")
  expect_read_as(microbiome_data(by_taxon[c(2:ncol(by_taxon), 1)]), counts)
  expect_refused(microbiome_data(id_frame[0, ]), "table", "no rows")
  expect_refused(microbiome_data(data.frame(row.names = 1:3)), "table", "no columns")
})
