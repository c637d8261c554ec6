# The input rules apply in every function that takes data.
study <- simulate_study(n = 40)
counts <- study$counts
samples <- study$samples
y <- study$y

for (name in names(data_entries)) {
  run <- function(x = counts, y = study$y, ...) {
    set.seed(1)
    data_entries[[name]](x, y, ...)
  }
  prefix_name <- function(description) paste0(name, "(): ", description)
  has_outcome <- !endsWith(name, "network")
  clean <- extract_estimates(run())

  test_that(prefix_name("every layout of the table gives the same result"), {
    expect_equal(extract_estimates(run(t(counts), taxa_are_rows = TRUE)), clean)
    expect_equal(extract_estimates(run(Matrix::Matrix(counts, sparse = TRUE))), clean)
    expect_equal(extract_estimates(run(as_id_frame(rbind(counts, Total = colSums(counts))))), clean)
    expect_equal(extract_estimates(run(t(counts), "status", samples = samples[40:1, ])), clean)
    expect_refused(run(samples = samples, taxa_are_rows = TRUE), "orientation", "40 rows and 6")
  })

  test_that(prefix_name("invalid entries, text and names are refused"), {
    for (bad in c(NA, Inf, -1)) {
      expect_refused(run(replace(counts, 43, bad)), "values", '"bug 2" in "3-gut"')
    }
    expect_refused(run(cbind(as_id_frame(counts), kit = "a")), "text", "kit")
    renamed <- `rownames<-`(counts, make.names(rownames(counts)))
    expect_refused(run(renamed, samples = samples), "unmatched", "check.names")
    expect_no_error(run(counts * c(1, -1, 1), transform = "none"))
  })

  test_that(prefix_name("ranks are aggregated, and stacked ranks counted once"), {
    taxonomy <- cbind(Family = letters[c(1:6, 6)], Genus = c("G", "G", NA, "", "H", "I", "I"))
    split <- cbind(counts, rest = counts[, 6] %/% 2)
    split[, 6] <- split[, 6] - split[, 7]
    genera <- microbiome_data(split, taxonomy = taxonomy, rank = "Genus")
    expect_equal(unname(as.matrix(genera)), unname(counts))
    expect_equal(
      extract_estimates(run(split, taxonomy = taxonomy, rank = "Genus")),
      extract_estimates(run(genera))
    )
    colnames(counts) <- paste0("k__B|p__", 1:6)
    expect_equal(
      extract_estimates(run(cbind(k__B = rowSums(counts), counts))), extract_estimates(run(counts))
    )
  })

  test_that(prefix_name("unusual taxon names are unchanged in tables, and can be plotted"), {
    colnames(counts) <- c(strrep("ACGT", 70), "[a] b", "c;d", "\u00e9", "{stop('run')}", "`x`")
    result <- run(counts)
    listed <- if (!has_outcome) edge_table else if (name != "global_test") selected_taxa else tidy
    tables <- c(tidy(result), listed(result))
    taxa <- unlist(tables[names(tables) %in% c("taxon", "from", "to")])
    expect_true(all(taxa %in% colnames(counts)))
    expect_lt(max(nchar(utils::capture.output(print(result)))), 200)
    expect_no_error(ggplot2::ggplot_build(plot(result)))
  })

  test_that(prefix_name("proportions, tables without zeros and empty samples are explained"), {
    expect_match(printed(run(prop.table(counts, 1))), "Adjusted for sequencing depth")
    expect_refused(run(counts + 1), "pseudocount", "no zeros")
    expect_warning(
      result <- run(rbind(counts, blank = 0), c(y, "case")), "blank",
      class = "zipgm_warning_empty_samples"
    )
    expect_equal(extract_estimates(result), clean)
  })

  test_that(prefix_name("uninformative taxa are excluded, and an empty result is refused"), {
    expect_no_error(run(cbind(counts, none = 0, flat = 3, once = c(9, numeric(39)))))
    patchy <- counts[, -(1:2)]
    expect_refused(run(patchy, min_prevalence = 1, transform = "none"), "no_taxa", "4 under")
  })

  test_that(prefix_name("covariates that are missing, redundant or the outcome are named"), {
    age <- samples$age
    expect_refused(run(covariates = list(age = replace(age, 2, NA))), "missing", "age.*2-gut")
    redundant <- data.frame(age, kit = "a", again = age)
    expect_warning(result <- run(covariates = redundant), '"kit", "again"')
    expect_equal(
      extract_estimates(result), extract_estimates(run(covariates = ~age, samples = samples))
    )
    if (has_outcome) {
      expect_refused(run(covariates = ~status, samples = samples), "covariates", "status")
    }
  })

  test_that(prefix_name("the result is plain data, without unused sample data"), {
    result <- run(samples = cbind(samples, note = "confidential"), y = "status")
    expect_plain_data(result)
    expect_length(grepRaw("confidential", serialize(result, NULL)), 0)
  })

  if (!has_outcome) next

  test_that(prefix_name("the outcome may be text, flags or 0/1, but must be valid"), {
    expect_equal(extract_estimates(run(t(counts))), clean)
    flags <- y == "control"
    for (typed in list(flags, flags + 0, factor(y, c("unused", "case", "control")))) {
      expect_equal(extract_estimates(run(y = typed)), clean, ignore_attr = TRUE)
    }
    expect_refused(run(y = replace(y, 5, NA)), "missing", "5-gut")
    expect_refused(run(y = rep("case", 40)), "outcome")
    expect_refused(run(y = replace(y, 1, "Case")), "labels", '"Case"')
  })
}

test_that("count families refuse proportions, and the Ising family takes them", {
  proportions <- prop.table(counts, 1)
  for (family in intersect(count_families, estimators$family)) {
    expect_refused(data_entries$zipgm(proportions, y, family = family), "values", "proportions")
  }
  expect_match(printed(data_entries$zipgm(proportions, y, family = "ising")), "ising")
})

test_that("results keep the full width when a taxon is excluded, in the table or in one fold", {
  wider <- cbind(counts, none = 0, twice = c(9, 5, numeric(38)))
  expect_named(coef(data_entries$cv_zipgm(wider, y))$eta0, colnames(wider))
})

test_that("a class smaller than the number of folds loses no sample", {
  fit <- do.call(cv_zipgm, c(list(counts, replace(y, 1:2, "rare"), folds = 5), small_grid))
  expect_setequal(fit$tuning$held_out$samples, rownames(counts))
  expect_identical(dim(predict(fit, counts)), c(40L, 3L))
})

test_that("new data may be reordered, wider, transposed or one sample", {
  fit <- data_entries$cv_zipgm(counts, y)
  expected <- predict(fit, counts)
  expect_equal(predict(fit, t(cbind(extra = 1:40, counts[, 6:1]))), expected)
  expect_equal(predict(fit, counts[7, ]), expected[7], ignore_attr = TRUE)
  expect_refused(predict(fit, counts[, -3]), "missing_taxa", "bug 3")
  counts[, 3] <- 0
  expect_equal(predict(fit, counts[, -3], missing_taxa = "zero"), predict(fit, counts))
})

test_that("of tied grid points the simplest wins, and an empty model still works", {
  fit <- cv_zipgm(
    counts, y, method = "graphical", lambda_taxa = 50, lambda_edges = c(50, 0.1), threads = 1
  )
  expect_match(printed(fit), "no taxon and no edge")
  expect_equal(unname(predict(fit, counts)), rep(0.5, 40))
  expect_identical(c(nrow(selected_taxa(fit)), nrow(edge_table(fit))), c(0L, 0L))
  expect_no_error(ggplot2::ggplot_build(plot(fit)))
})

test_that("the result and the random state do not depend on threads, even after a fork", {
  tune <- function(threads) {
    set.seed(1)
    list(cv_zipgm(counts, y, threads = threads), stats::runif(1))
  }
  threaded <- tune(2)
  expect_identical(tune(1), threaded)
  skip_on_os("windows")
  expect_identical(parallel::mclapply(c(2, 2), tune, mc.cores = 2), list(threaded, threaded))
})
