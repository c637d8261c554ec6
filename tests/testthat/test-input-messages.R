counts <- simulate_profile_counts()
samples <- data.frame(arm = rep(c("a", "b"), 5), age = 21:30, row.names = rownames(counts))

# Versions of cli and rlang wrap and decorate conditions differently, so only their text is
# recorded.
expect_errors_snapshot <- function(...) {
  lines <- character()
  for (index in seq_len(...length())) {
    error <- tryCatch(...elt(index), zipgm_error = identity)
    text <- gsub("\\s+", " ", cli::ansi_strip(c(error$message, error$body)))
    lines <- c(lines, paste0("<", class(error)[1], ">"), strwrap(text, 90, indent = 2, exdent = 4))
  }
  expect_snapshot(writeLines(lines))
}

test_that("a table prints what was read, and how", {
  stacked <- as_id_frame(t(cbind(UNCLASSIFIED = 5, stack_ranks(counts))), "clade_name")
  tables <- list(east = counts[1:4, 1:9], west = prop.table(counts[5:10, ], 1))
  bracken <- rbind(counts, prop.table(counts, 1))
  rownames(bracken) <- paste0(rownames(counts), rep(c("_num", "_frac"), each = 10))
  bracken <- build_profile_frame(bracken, name = colnames(counts), taxonomy_id = 1:12)
  expect_snapshot({
    microbiome_data(rbind(counts, Total = colSums(counts)))
    microbiome_data(stacked, samples, rank = "Genus")
    microbiome_data(bracken)
    microbiome_data(tables, samples)
    microbiome_data(sqrt(counts), samples)
  })
})

test_that("errors about the table name the cause and the remedy", {
  lefse <- as_id_frame(rbind(site = rep(c("gut", "skin"), 5), t(counts)))
  long <- setNames(as.data.frame(as.table(counts)), c("Sample", "OTU", "Abundance"))
  expect_errors_snapshot(
    microbiome_data(replace(counts, 12, NA)),
    microbiome_data(cbind(as_id_frame(counts), diet = "vegan")),
    microbiome_data(counts, samples, taxa_are_rows = TRUE),
    microbiome_data(counts[c(1, 1:9), ]),
    microbiome_data(rbind(counts, Overall = colMeans(counts))),
    microbiome_data(cbind(counts, total_reads = 5000)),
    microbiome_data(setNames(lefse, c("class", samples$arm))),
    microbiome_data(long),
    microbiome_data(counts, taxonomy = paste0("cellular organisms;", 1:12), rank = "Genus"),
    read_design(sqrt(prop.table(counts, 1))),
    read_new_design(read_design(counts)$template, counts[, -3])
  )
})

test_that("errors about sample data, arguments and resources name the cause and the remedy", {
  withr::local_options(zipgm.max_memory = 1e9)
  expect_errors_snapshot(
    microbiome_data(counts, `rownames<-`(samples, tolower(rownames(samples)))),
    microbiome_data(counts, t(samples)),
    read_design(counts, "arms", samples = samples),
    read_design(counts, replace(samples$arm, 2, "not collected")),
    read_design(counts, replace(samples$arm, 1, "A")),
    read_design(counts, covariates = ~ age + (1 | arm), samples = samples),
    resolve_taxa("Sp13", colnames(counts)),
    check_number(0.5, min = 1, integer = TRUE, arg = "threads"),
    check_memory(2e9, "The fit")
  )
})
