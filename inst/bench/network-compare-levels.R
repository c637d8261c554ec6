# The error rates of compare_networks() where no network differs, at 0.1.
#   Rscript inst/bench/network-compare-levels.R [replicates = 100] [pattern of case names]
source("inst/bench/network-common.R")

draw_labels <- function(n, ratios = c(1, 1)) sample(rep_len(rep(seq_along(ratios), ratios), n))

# Each case gives the arguments of compare_networks() for a table.
build_label_case <- function(ratios) function(x) list(x = x, by = draw_labels(nrow(x), ratios))
count_cases <- list(
  "a quarter as deep" = function(x) {
    by <- draw_labels(nrow(x))
    list(x = thin_counts(x, ifelse(by == 2, 0.25, 1)), by = by)
  },
  "15% of taxa thinned" = function(x) {
    by <- draw_labels(nrow(x))
    taxa <- sample(ncol(x), round(0.15 * ncol(x)))
    x[by == 2, taxa] <- thin_counts(x[by == 2, taxa], 1 / 3)
    list(x = x, by = by)
  },
  "a quarter as deep, 3 to 1, as proportions" = function(x) {
    by <- draw_labels(nrow(x), c(3, 1))
    x <- thin_counts(x, ifelse(by == 1, 0.25, 1))
    list(x = x / pmax(rowSums(x), 1), by = by)
  }
)

# Each taxon is permuted within the real groups, which retain their abundances and have no edges.
draw_independent_taxa <- function(table) {
  x <- table$counts
  for (class in levels(table$y)) {
    rows <- table$y == class
    x[rows, ] <- simulate_compositional_null(
      x[rows, ] * if (max(x) > 100) 1 else 1e5 / rowSums(x[rows, ])
    )
  }
  list(x = x, by = table$y)
}

# The label depends on a covariate that is associated with many taxa, and with their edges.
draw_confounded_labels <- function(table, covariate) {
  probability <- sample(seq(0.2, 0.8, length.out = length(unique(covariate))))[factor(covariate)]
  list(x = table$counts, by = stats::runif(length(probability)) < probability, cohort = covariate)
}

draw_subject_study <- function(table, draw, subjects = Inf) {
  subject <- as.integer(factor(table$samples$subject))
  rows <- subject %in% sample(max(subject), min(subjects, max(subject)))
  subject <- as.integer(factor(subject[rows]))
  list(x = table$counts[rows, ], by = draw(subject), groups = subject)
}
build_subject_labeller <- function(ratios) {
  function(subject) draw_labels(max(subject), ratios)[subject]
}

names <- c("crohn", "agp_sex", "crc_meta", "ibd_mpa_franzosa", "ecam_age", "cdi_otu_schubert")
tables <- lapply(stats::setNames(nm = names), function(name) drop_empty_samples(read_table(name)))
build_table_cases <- function(name, types) {
  cases <- lapply(types, function(type) function() type(tables[[name]]$counts))
  stats::setNames(cases, paste0(name, ", ", names(types)))
}
label_cases <- list(
  "equal groups" = build_label_case(c(1, 1)), "3 to 1" = build_label_case(c(3, 1))
)
build_small_case <- function(n, ratios) {
  function(x) build_label_case(ratios)(x[sample(nrow(x), n), ])
}
cases <- c(
  build_table_cases("crohn", c(label_cases, count_cases)),
  build_table_cases("agp_sex", c(label_cases, count_cases)),
  build_table_cases("crc_meta", label_cases), build_table_cases("ibd_mpa_franzosa", label_cases),
  build_table_cases("cdi_otu_schubert", c(label_cases[2], count_cases[1])),
  build_table_cases("ibd_mpa_franzosa", list(
    "four groups" = function(x) list(x = x, by = factor(draw_labels(nrow(x), 4:1))),
    "40 samples" = build_small_case(40, c(1, 1)),
    "60 samples, 5 to 1" = build_small_case(60, c(5, 1))
  )),
  list(
    "ecam_age, by subject" = function() {
      draw_subject_study(tables$ecam_age, build_subject_labeller(c(1, 1)))
    },
    "ecam_age, by subject, 3 to 1" = function() {
      draw_subject_study(tables$ecam_age, build_subject_labeller(c(3, 1)))
    },
    "ecam_age, 12 subjects" = function() {
      draw_subject_study(tables$ecam_age, build_subject_labeller(c(1, 1)), 12)
    },
    "ecam_age, within subjects, 3 to 1" = function() {
      draw_subject_study(tables$ecam_age, function(subject) draw_labels(length(subject), c(3, 1)))
    },
    "ibd_mpa_franzosa, real groups with no edges" = function() {
      draw_independent_taxa(tables$ibd_mpa_franzosa)
    },
    "crohn, real groups with no edges" = function() draw_independent_taxa(tables$crohn),
    "crohn, confounded with disease" = function() {
      draw_confounded_labels(tables$crohn, tables$crohn$y)
    },
    "crc_meta, confounded with cohort" = function() {
      draw_confounded_labels(tables$crc_meta, tables$crc_meta$samples$batch)
    }
  )
)

report_error_rates(errors = c("global", "pairs"), lapply(cases, function(case) {
  function() {
    comparison <- do.call(compare_networks, c(case(), threads = 1))
    c(global = comparison$global$p.value <= 0.1, pairs = nrow(edge_table(comparison)) > 0)
  }
}))
