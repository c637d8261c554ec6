# test_associations() on real taxa and metabolites, beside Spearman's correlation and Matrix eQTL.
#
#   Rscript inst/bench/infer-associations.R errors [replicates] [pattern of cases]
#   Rscript inst/bench/infer-associations.R replication [splits]
#   Rscript inst/bench/infer-associations.R speed
#   Rscript inst/bench/infer-associations.R memory
source("inst/bench/infer-common.R")
source("tests/testthat/helper-encodings.R")
arguments <- read_script_arguments(section = "all", replicates = 100, pattern = "")

# A table of taxa with its `features`. Error rates use 100 taxa and 60 features, for speed.
read_metabolome_study <- function(name, max_taxa = Inf, max_features = Inf) {
  study <- read_table(name, min_samples = 5)
  features <- if (is_tiny) {
    replace(gut_example$counts[1:80, 25:36], TRUE, stats::rlnorm(80 * 12))
  } else {
    file <- file.path(get_data_directory(), name, "metabolites.tsv.gz")
    as.matrix(utils::read.delim(file, check.names = FALSE, row.names = 1))
  }
  select_evenly <- function(x, count) {
    x[, unique(round(seq(1, ncol(x), length.out = min(count, ncol(x)))))]
  }
  study$counts <- select_evenly(study$counts, max_taxa)
  study$features <- select_evenly(features[rownames(study$counts), ], max_features)
  study
}

# Each `run_*()` gives matrices of taxa by features: `q_value` and `direction`.
run_associations <- function(counts, features, ...) {
  pairs <- test_associations(counts, features, ..., threads = 1, taxa_are_rows = FALSE)
  index <- cbind(match(pairs$taxon, colnames(counts)), match(pairs$feature, colnames(features)))
  lapply(list(q_value = pairs$q_value, direction = sign(pairs$statistic)), function(values) {
    replace(matrix(NA, ncol(counts), ncol(features)), index, values)
  })
}

# The partial Spearman correlation of proportions, with Student's test and one family of q-values.
run_spearman <- function(counts, features, covariates = NULL, cohort = NULL, ...) {
  columns <- c(covariates, list(constant = rep(1, nrow(counts))))
  columns$cohort <- cohort
  x <- qr(stats::model.matrix(~., list2DF(columns)))
  get_residuals <- function(values) {
    ranks <- apply(values, 2, rank, na.last = "keep") / (1 + colSums(!is.na(values)))[col(values)]
    qr.resid(x, replace(ranks, is.na(ranks), 0.5))
  }
  r <- suppressWarnings(stats::cor(get_residuals(prop.table(counts, 1)), get_residuals(features)))
  df <- nrow(counts) - x$rank - 1
  p_value <- 2 * stats::pt(-abs(r) * sqrt(df / (1 - r^2)), df)
  q_value <- replace(r, TRUE, stats::p.adjust(p_value, "BH"))
  list(q_value = q_value, direction = sign(r), p_value = p_value)
}

# The same with Storey's estimate of the proportion of null pairs, which zipgm's q-values use too.
run_spearman_storey <- function(...) {
  result <- run_spearman(...)
  result$q_value <- result$q_value * min(2 * mean(result$p_value > 0.5, na.rm = TRUE), 1)
  result
}

shuffle_rows <- function(x, strata = rep(1, nrow(x))) {
  index <- stats::ave(seq_len(nrow(x)), strata, FUN = function(rows) rows[sample.int(length(rows))])
  `rownames<-`(x[index, , drop = FALSE], rownames(x))
}

# Gives each subject the series of another subject that has as many samples.
shuffle_subjects <- function(x, subject) {
  rows <- split(seq_along(subject), subject)
  partner <- shuffle_rows(cbind(seq_along(rows)), lengths(rows))
  x[unlist(rows), ] <- x[unlist(rows[partner]), ]
  x
}

to_unit_ranks <- function(x) (rank(x) - 0.5) / length(x)

# Depth falls tenfold along the features' first principal component.
thin_along_features <- function(study, encode = identity) {
  component <- stats::prcomp(apply(study$features, 2, rank))$x[, 1]
  values <- encode(thin_counts(study$counts, 10^-to_unit_ranks(component)))
  # A sample that is left without reads has no proportions.
  study$counts <- replace(values, is.nan(values), 0)
  study
}

# Each case has a `shuffle` that makes features null, and may `modify` the study after it.
cases <- list(
  shuffled = list(),
  depth = list(modify = thin_along_features),
  depth_relative = list(modify = function(study) thin_along_features(study, encodings$noisy)),
  depth_no_singletons = list(modify = function(x) thin_along_features(x, encodings$no_singletons)),
  class_confounder = list(
    shuffle = function(x, study) shuffle_rows(x, study$y),
    design = function(study) list(covariates = data.frame(class = study$y))
  ),
  curved_confounder = list(
    modify = function(study) {
      study$age <- stats::runif(nrow(study$counts))
      exposure <- (2 * study$age - 1)^2
      rate <- draw_thinning_rates(study$counts, sample_taxa(study$counts), exposure)
      study$counts <- resequence_counts(study$counts, rate)
      study$features <- study$features * exp(2 * exposure)
      study
    },
    design = function(study) list(covariates = data.frame(age = study$age))
  ),
  cohorts = list(
    shuffle = function(x, study) shuffle_rows(x, study$y),
    design = function(study) list(cohort = study$y)
  ),
  missing = list(modify = function(study) {
    # Missingness is associated with the taxa, and not only random.
    probability <- 0.6 * to_unit_ranks(study$counts[, which.max(colSums(study$counts))])
    study$features[stats::runif(length(study$features)) < probability] <- NA
    study
  }),
  few_samples = list(modify = function(study) {
    rows <- sample.int(nrow(study$counts), 24)
    replace(study, c("counts", "features"), list(study$counts[rows, ], study$features[rows, ]))
  }),
  subjects = list(
    shuffle = function(x, study) shuffle_subjects(x, study$samples$subject),
    design = function(study) {
      visit <- stats::ave(study$samples$age, study$samples$subject, FUN = rank)
      size <- stats::ave(visit, study$samples$subject, FUN = length)
      covariates <- data.frame(visit = factor(paste(size, visit)))
      list(groups = study$samples$subject, covariates = covariates)
    }
  )
)

# One replicate. Each of `effect_count` features is shuffled on its own, and thins five common taxa.
run_case <- function(case, study, effect_count) {
  shuffle <- function(x) if (is.null(case$shuffle)) shuffle_rows(x) else case$shuffle(x, study)
  is_true <- matrix(FALSE, ncol(study$counts), ncol(study$features))
  study$features <- shuffle(study$features)
  rate <- 1
  for (k in utils::head(sample(which(colMeans(study$features > 0) > 0.5)), effect_count)) {
    study$features[, k] <- shuffle(study$features[, k, drop = FALSE])
    taxa <- sample(which(colMeans(study$counts > 0) > 0.2), 5)
    rate <- rate * draw_thinning_rates(study$counts, taxa, to_unit_ranks(study$features[, k]))
    is_true[taxa, k] <- TRUE
  }
  study$counts <- resequence_counts(study$counts, rate)
  study <- if (is.null(case$modify)) study else case$modify(study)
  inputs <- c(study[c("counts", "features")], if (!is.null(case$design)) case$design(study))
  methods <- list(zipgm = run_associations, spearman = run_spearman)
  results <- lapply(methods, function(run) suppressWarnings(do.call(run, inputs)))
  score_results(results, which(is_true))
}

report_errors <- function() {
  cat("False discovery rate / power at 0.1; * marks a rate that is not controlled\n")
  for (name in choose_size(c("mtb_infants_he", "mtb_esrd_wang"))) {
    study <- read_metabolome_study(name, 100, 60)
    titles <- outer(paste(name, names(cases)), c("null", "effects"), paste)
    has_subjects <- anyDuplicated(study$samples$subject) > 0
    applies <- names(cases) != "subjects" | has_subjects
    for (title in select_cases(titles[applies, ], arguments[[3]])) {
      case <- cases[[row(titles)[titles == title]]]
      effect_count <- if (endsWith(title, "null")) 0 else 4
      report_methods(title, function(replicate) run_case(case, study, effect_count), arguments[[2]])
    }
  }
}

# The pairs that are discovered in both halves with one sign, and those with opposite signs.
report_replication <- function() {
  study <- read_metabolome_study("mtb_esrd_wang")
  split_count <- choose_size(min(as.integer(arguments[[2]]), 10), 1)
  methods <- list(zipgm = run_associations, spearman = run_spearman, storey = run_spearman_storey)
  for (is_adjusted in c(FALSE, TRUE)) {
    counts <- sapply(seq_len(split_count), simplify = "array", function(seed) {
      set.seed(seed)
      halves <- split(seq_along(study$y), rank(order(order(study$y, stats::runif(study$y)))) %% 2)
      sapply(methods, function(run) {
        signs <- sapply(halves, function(rows) {
          covariates <- if (is_adjusted) data.frame(class = study$y[rows])
          result <- run(study$counts[rows, ], study$features[rows, ], covariates = covariates)
          ifelse(is_significant(result), result$direction, 0)
        })
        agreement <- signs[, 1] * signs[, 2]
        c(
          discovered = sum(signs != 0) / 2, replicated = sum(agreement > 0),
          opposite = sum(agreement < 0)
        )
      })
    })
    cat(if (is_adjusted) "Adjusted for the diagnosis" else "Unadjusted", "\n")
    means <- rowMeans(counts, dims = 2)
    print(rbind(means, zipgm_ratio = means["replicated", 1] / means["replicated", ]), digits = 3)
  }
}

report_speed <- function() {
  study <- read_metabolome_study("mtb_esrd_wang")
  callbacks <- list(
    zipgm = function() test_associations(study$counts, study$features, threads = 1),
    matrix_eqtl = function() run_matrix_eqtl(study$counts, study$features)
  )
  lapply(choose_size(callbacks), function(callback) callback())
  seconds <- time_interleaved(choose_size(callbacks), choose_size(7, 1), get_cpu_time)
  print(c(seconds, ratio = unname(seconds[1] / seconds[2])), digits = 3)
}

report_memory <- function() {
  sizes <- choose_size(c(300, 2000, 10000), c(30, 20, 10))
  run <- run_in_new_process(function(sizes) {
    source("tests/testthat/helper-encodings.R")
    set.seed(1)
    counts <- simulate_community(sizes[1], sizes[2], depth = 100 * sizes[2])
    features <- matrix(stats::rlnorm(sizes[1] * sizes[3]), sizes[1])
    started <- get_cpu_time()
    pairs <- test_associations(counts, features, threads = 1, taxa_are_rows = FALSE)
    utils::capture.output(print(pairs))
    c(pairs = nrow(pairs), seconds = get_cpu_time() - started)
  }, sizes)
  print(round(c(run$value, peak_megabytes = run$megabytes)))
}

reports <- list(
  errors = report_errors, replication = report_replication, speed = report_speed,
  memory = report_memory
)
for (name in if (arguments[[1]] == "all") names(reports) else arguments[[1]]) {
  reports[[name]]()
}
