study <- simulate_study()
counts <- study$counts
samples <- study$samples
first <- 1:10
tables <- list(east = counts[first, 1:5], west = counts[-first, c(6, 4:1)])
joined <- counts
joined[first, 6] <- joined[-first, 5] <- NA
cohort <- factor(rep(c("east", "west"), c(10, 14)))
split_in_halves <- function(x) {
  list(east = x[first, , drop = FALSE], west = x[-first, , drop = FALSE])
}

test_that("tables in any form are joined by name, and what one does not list is unmeasured", {
  forms <- list(east = as_id_frame(t(tables$east), "taxon"), west = microbiome_data(tables$west))
  for (data in list(microbiome_data(tables), microbiome_data(forms))) {
    expect_read_as(data, joined)
    expect_identical(data$samples$cohort, cohort)
    expect_match(printed(data), "2 tables, with 4 of 6 taxa in common")
  }
  expect_identical(microbiome_data(data), data)
  expect_equal(summary(data)$prevalence, unname(colMeans(joined > 0, na.rm = TRUE)))
  expect_identical(summary(data)$n_cohorts, c(2L, 2L, 2L, 2L, 1L, 1L))
  entries <- tidy(data)
  expect_identical(entries$value, joined[cbind(entries$sample, entries$taxon)])
  expect_identical(nrow(entries), sum(is.na(joined) | joined > 0))
  expect_read_as(data[c(20, 3), ], joined[c(20, 3), ])
  expect_draws(plot(data[first, ]))
  nested <- microbiome_data(list(both = data[-24, ], last = counts[24, 1:2, drop = FALSE]))
  expect_read_as(nested, replace(joined, cbind(24, 3:6), NA))
})

test_that("sample data may be one table or a list, and orients each table", {
  expected <- cbind(samples, cohort)
  for (given in list(samples[24:1, ], split_in_halves(samples), rev(split_in_halves(samples)))) {
    data <- microbiome_data(lapply(tables, t), given)
    expect_read_as(data, joined)
    expect_identical(data$samples, expected)
  }
  expect_identical(microbiome_data(microbiome_data(tables), samples)$samples, expected)
  by_site <- microbiome_data(setNames(tables, c("a", "b")), samples)
  expect_identical(by_site$samples$site, samples$site)
  expect_refused(microbiome_data(tables, list(north = samples)), pattern = "east")
  expect_refused(
    microbiome_data(tables, split_in_halves(samples[24:1, ])), "unmatched", 'table "east"'
  )
  expect_warning(microbiome_data(tables, list(west = samples)), "west")
})

test_that("a column that is already called cohort is kept", {
  data <- microbiome_data(tables, cbind(samples, cohort = "wave 1"))
  expect_identical(data$samples$cohort, cohort)
  expect_identical(data$samples$cohort_original, rep("wave 1", 24))
  expect_match(printed(data), "cohort_original")
  expect_named(microbiome_data(tables, cbind(samples, cohort))$samples, c(names(samples), "cohort"))
})

test_that("columns that differ between cohorts keep their meaning", {
  day <- as.Date("2020-01-01") + 1:24
  cohort_samples <- split_in_halves(cbind(samples, day, wait = as.difftime(1:24, units = "weeks")))
  cohort_samples$east <- transform(
    cohort_samples$east, status = factor(status, c("control", "case")), bmi = 20
  )
  cohort_samples$west <- transform(
    cohort_samples$west, age = as.character(age), day = as.POSIXct(format(day))
  )
  units(cohort_samples$west$wait) <- "days"
  names(cohort_samples$west)[1] <- "Status"
  data <- microbiome_data(tables, cohort_samples)
  expect_identical(data$samples$status, factor(samples$status, c("control", "case")))
  expect_identical(data$samples$bmi, rep(c(20, NA), c(10, 14)))
  expect_equal(as.numeric(data$samples$wait, units = "weeks"), 1:24)
  expect_equal(as.Date(data$samples$day), day)
  expect_equal(c(read_design(data, covariates = ~age)$covariates), samples$age)
  expect_match(printed(data), 'Only some cohorts have "bmi".*write "age" as text')
  cohort_samples$west$day <- structure(as.integer(day[-first]), class = c("IDate", "Date"))
  expect_identical(microbiome_data(tables, cohort_samples)$samples$day, day)
  cohort_samples$west$Status <- factor(toupper(cohort_samples$west$Status))
  expect_refused(read_design(tables, "status", samples = cohort_samples), "labels", "CASE")
})

test_that("sample names that repeat are made unique, and ambiguous matches are refused", {
  renumber <- function(x) `rownames<-`(x, paste0("S", seq_len(nrow(x))))
  tables <- lapply(tables, renumber)
  cohort_samples <- lapply(split_in_halves(samples), renumber)
  id_frame <- do.call(rbind, unname(lapply(cohort_samples, as_id_frame)))
  for (given in list(cohort_samples, id_frame, cbind(id_frame, study = cohort)[24:1, ])) {
    data <- microbiome_data(tables, given)
    expect_identical(rownames(data)[c(1, 11)], c("east:S1", "west:S1"))
    expect_identical(data$samples$age, samples$age)
  }
  expect_refused(microbiome_data(tables, id_frame[24:1, ]), "names", "as a list")
  expect_refused(read_design(tables, setNames(study$y, rev(id_frame$sample))), "names", "`y`")
  expect_refused(microbiome_data(list(a = counts, b = counts[1:3, ])), "names", "same values")
})

test_that("different units become proportions, where that is valid", {
  proportions <- lapply(tables, prop.table, 1)
  data <- microbiome_data(list(east = tables$east, west = 100 * proportions$west))
  expect_equal(as.matrix(data), as.matrix(microbiome_data(proportions)))
  expect_match(printed(data), 'counts in "east" and percentages in "west"')
  mixed <- list(east = tables$east, west = proportions$west)
  expect_refused(microbiome_data(mixed, allow_negative = TRUE), "units")
  expect_refused(read_design(mixed, scale = "counts"), "values", "west")
  expect_refused(microbiome_data(list(east = tables$east, west = tables$west > 0)), "units")
})

test_that("each table is aggregated first, and a lineage has one label in all", {
  taxonomy <- data.frame(
    Family = c("F1", "F1", "F2", "F2", "F3", "F4"), Genus = c("A", "A", "B", "C", "B", "D"),
    row.names = colnames(counts)
  )
  genera <- cbind(joined[, 1] + joined[, 2], joined[, 3:6])
  colnames(genera) <- c("A", "B (F2)", "C", "B (F3)", "D")
  expect_read_as(microbiome_data(tables, taxonomy = taxonomy, rank = "Genus"), genera)
  whole <- microbiome_data(tables, taxonomy = taxonomy)
  expect_identical(whole$taxonomy, taxonomy)
  expect_read_as(microbiome_data(whole, rank = "Genus"), genera)
  numbered <- lapply(tables, `colnames<-`, paste0("ASV", 1:5))
  own <- lapply(tables, function(x) `rownames<-`(taxonomy[colnames(x), ], paste0("ASV", 1:5)))
  expect_refused(microbiome_data(numbered, taxonomy = own), "unmatched", "rank")
  expect_read_as(microbiome_data(numbered, taxonomy = own, rank = "Genus"), genera)
  expect_match(printed(microbiome_data(numbered)), "one run")
})

test_that("tables that cannot be joined are refused", {
  expect_refused(microbiome_data(unname(tables)), "table", "name for each")
  expect_refused(microbiome_data(lapply(tables, unname)), "names", "taxa's names")
  tables$west <- data.frame(tables$west)
  expect_refused(microbiome_data(tables), "unmatched", "shares no taxon.*check.names")
})

test_that("a taxon is excluded unless every table in use lists it", {
  design <- read_design(tables, "status", samples = samples, cohort = "cohort")
  expect_identical(get_exclusion_reasons(design, 0), rep(c(NA, unmeasured_reason), c(4, 2)))
  expect_identical(is.na(get_exclusion_reasons(subset_design(design, first), 0)), 1:6 < 6)
  expect_true(all(is.na(get_exclusion_reasons(design, 0.45, partly_measured = TRUE)[5:6])))
  for (network in data_entries[c("zipgm_network", "knockoff_network", "knockoff_select")]) {
    expect_identical(network(tables, study$y)$set_aside$taxon, c("bug 5", "bug 6"))
  }
})

test_that("new data records which training taxa it measured, and is never zero by accident", {
  template <- read_design(tables)$template
  new <- read_new_design(template, counts[, 2:6])
  expect_identical(c(new$is_measured), 1:6 > 1)
  expect_identical(
    read_new_design(template, tables)$is_measured, microbiome_data(tables)$is_measured
  )
  expect_null(read_new_design(template, counts[, 2:6], missing_taxa = "zero")$is_measured)
  single <- read_design(counts)$template
  expect_refused(read_new_design(single, tables), "missing_taxa", "bug 6")
  expect_refused(read_new_design(single, microbiome_data(tables)), "missing_taxa", "bug 5")
})

test_that("subjects whose names repeat between tables are refused, unless given as values", {
  samples <- gut_example$samples
  samples$subject <- rep(rep(1:25, each = 2), 4)
  rows <- split(1:200, rep(c("a", "b", "c", "d"), each = 50))
  x <- microbiome_data(
    lapply(rows, function(rows) gut_example$counts[rows, ]),
    lapply(rows, function(rows) samples[rows, ])
  )
  expect_refused(read_design(x, groups = "subject"), "groups", "several of the joined tables")
  expect_equal(max(read_design(x, groups = x$samples$subject)$groups), 25)
  expect_equal(max(read_design(x, groups = paste(x$samples$cohort, x$samples$subject))$groups), 100)
})
