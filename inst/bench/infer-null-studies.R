# Null studies that strain one assumption each: `cases` draws them from the real `tables`.
source("inst/bench/infer-common.R")

read_counts <- function(name) select_common_taxa(read_table(name), TRUE, 0.03, 200)$counts
tables <- lapply(choose_size(c("cdi_otu_schubert", "hiv", "gingival_v35", "crohn")), read_counts)
series <- select_common_taxa(read_table("hmp2_ibd"), max_taxa = 80)

sample_rows <- function(counts, n = 100) counts[sample.int(nrow(counts), min(n, nrow(counts))), ]
sample_labels <- function(n, fraction = 0.5) sample(seq_len(n) <= fraction * n)
close_rows <- function(x) x / pmax(rowSums(x), 1e-300)

# One class gets a quarter of the reads, and the table is then written as a pipeline would.
make_encoding_case <- function(encode) {
  function(counts) {
    y <- sample_labels(nrow(counts))
    list(x = encode(thin_counts(counts, 0.25^y)), y = y)
  }
}
# The covariate changes half the taxa, and the label, by the same function.
make_confounder_case <- function(shape, build_arguments) {
  function(counts) {
    covariate <- stats::runif(nrow(counts))
    dose <- shape(covariate)
    counts <- resequence_counts(counts, draw_thinning_rates(counts, sample_taxa(counts, 0.5), dose))
    label <- stats::runif(length(dose)) < 0.2 + 0.6 * dose
    c(list(x = counts), build_arguments(data.frame(label, covariate, row.names = rownames(counts))))
  }
}
as_covariate <- function(samples) list(y = "label", covariates = ~covariate, samples = samples)
# `draw` gives the label of each sample of a real series, or NA to exclude it.
make_series_case <- function(draw) {
  function(counts) {
    subject <- as.integer(factor(series$samples$subject))
    y <- draw(subject)
    list(x = series$counts[!is.na(y), ], y = y[!is.na(y)], groups = subject[!is.na(y)])
  }
}

cases <- list(
  "percentages with one decimal" = make_encoding_case(function(x) round(100 * close_rows(x), 1)),
  "percentages with three decimals" = make_encoding_case(function(x) round(100 * close_rows(x), 3)),
  "two significant digits" = make_encoding_case(function(x) signif(close_rows(x), 2)),
  "rounded counts per 100,000" = make_encoding_case(function(x) round(1e5 * close_rows(x))),
  "size factors" = make_encoding_case(function(x) x / (pmax(rowSums(x), 1) / 3000)^0.9),
  "rounded size factors" = make_encoding_case(function(x) {
    round(x / (pmax(rowSums(x), 1) / mean(rowSums(x)))^0.9)
  }),
  "divided by lengths" = make_encoding_case(function(x) close_rows(x / exp(sin(col(x))))),
  "noisy proportions" = make_encoding_case(function(x) {
    close_rows(x * stats::rlnorm(length(x), 0, 0.25))
  }),
  "counts under 5 removed" = make_encoding_case(function(x) x * (x >= 5)),
  "proportions under 0.1% removed" = make_encoding_case(function(x) {
    close_rows(x) * (close_rows(x) >= 0.001)
  }),
  "bimodal depth in one class" = function(counts) {
    y <- sample_labels(nrow(counts))
    list(x = thin_counts(counts, ifelse(y, 0.02^sample_labels(length(y)), 0.14)), y = y)
  },
  "depth follows a numeric term" = function(counts) {
    y <- stats::rexp(nrow(counts))
    list(x = thin_counts(counts, exp(-y)), y = y)
  },
  "four classes of unequal size and depth" = function(counts) {
    y <- sample(rep_len(c(1, 1, 1, 1, 2, 2, 2, 3, 3, 4), nrow(counts)))
    list(x = thin_counts(counts, c(1, 0.5, 0.1, 0.8)[y]), y = factor(y))
  },
  "one case in twelve" = function(counts) list(x = counts, y = sample_labels(nrow(counts), 1 / 12)),
  "four samples an arm" = function(counts) list(x = sample_rows(counts, 8), y = gl(2, 4)),
  "nine samples an arm" = function(counts) list(x = sample_rows(counts, 18), y = gl(2, 9)),
  "U-shaped confounder" = make_confounder_case(function(x) (2 * x - 1)^2, as_covariate),
  "saturating confounder in the formula" = make_confounder_case(
    function(x) 1 - exp(-5 * x), function(samples) list(y = ~ label + covariate, samples = samples)
  ),
  "cohorts of unequal balance and depth" = function(counts) {
    cohort <- sample(rep_len(1:3, nrow(counts)))
    y <- stats::runif(nrow(counts)) < c(0.2, 0.5, 0.8)[cohort]
    rate <- draw_thinning_rates(counts, sample_taxa(counts, 0.5), (cohort - 1) / 2)
    list(x = thin_counts(counts, rate * c(0.3, 1, 3)[cohort]^(y - 1) / 4), y = y, cohort = cohort)
  },
  "cases with at most two visits" = make_series_case(function(subject) {
    y <- sample_labels(max(subject), 1 / 3)[subject]
    replace(y, y & stats::ave(stats::runif(length(y)), subject, FUN = rank) > 2, NA)
  }),
  "a term that changes in one subject" = make_series_case(function(subject) {
    y <- sample_labels(max(subject), 1 / 8)[subject]
    rows <- which(subject == sample(which(tabulate(subject) > 1), 1))
    replace(y, rows, seq_along(rows) > length(rows) / 2)
  })
)
