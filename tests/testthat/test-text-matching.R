study <- simulate_study()
counts <- study$counts
composed <- "caf\u00e9 noir"
variants <- c(
  "cafe\u0301 noir", "caf\u00e9\u00a0noir", "\ufeffcaf\u00e9 noir", "caf\u00e9\u200b noir"
)

test_that("labels that differ only in their Unicode form are one class", {
  y <- rep(c(composed, "tea"), 12)
  design <- read_design(counts, y)
  for (variant in variants) {
    mixed <- replace(y, c(1, 3, 5), variant)
    expect_identical(read_design(counts, mixed)$y, design$y)
    expect_identical(nlevels(read_design(counts, factor(mixed))$y), 2L)
    expect_identical(max(read_design(counts, groups = mixed)$groups), 2L)
    expect_identical(read_new_design(design$template, counts, y = mixed)$y, design$y)
  }
  expect_identical(levels(read_design(counts, rep(c("1 m\u00b2", "2"), 12))$y)[1], "1 m\u00b2")
})

test_that("labels that look identical but differ in alphabet, dashes or spaces are refused", {
  for (pair in list(
    c("case", "\u0441a\u0455e"), c("pre-op", "pre\u2013op"), c("case", "case "), c("a b", "a  b")
  )) {
    y <- rep(c(pair, "control"), 8)
    expect_refused(read_design(counts, y), "labels", "look identical")
    expect_refused(read_design(counts, factor(y)), "labels", "look identical")
  }
})

test_that("lookalike names are repeats, or one rank, or the stated cause of a mismatch", {
  repeated <- set_taxon_names(counts, c("bug 2 ", colnames(counts)[-1]))
  expect_refused(microbiome_data(repeated), "names", "look identical")
  taxonomy <- data.frame(Genus = rep(c("Dorea", "Dorea\u00a0", "D\u043erea"), 2))
  expect_identical(colnames(microbiome_data(counts, NULL, taxonomy, "Genus")), "Dorea")
  rownames(counts)[1] <- "1\u2013gut"
  expect_refused(microbiome_data(counts, study$samples), "unmatched", "look identical")
})

test_that("names of samples, taxa, ranks and columns match in any Unicode form", {
  samples <- study$samples
  rownames(counts)[1] <- colnames(counts)[1] <- names(samples)[2] <- composed
  rownames(samples)[1] <- variants[1]
  data <- expect_silent(microbiome_data(counts, samples[24:1, ]))
  expect_identical(resolve_sample_values(data, variants[1], "y"), study$samples$age)
  renamed <- set_taxon_names(counts, c(variants[1], colnames(counts)[-1]))
  expect_read_as(microbiome_data(list(a = renamed[1:9, ], b = counts[10:24, ])), counts)
  expect_read_as(read_new_design(read_design(counts)$template, renamed)$counts, counts)
  taxonomy <- data.frame(Genus = c(composed, variants, "tea"))
  expect_identical(colnames(microbiome_data(counts, NULL, taxonomy, "Genus")), c(composed, "tea"))
  colnames(counts)[2] <- variants[1]
  expect_refused(microbiome_data(counts), "names", "Unicode")
})
