# Real studies, known changes made in them by thinning, and the peers of taxon_tests(). The peers
# are from limma, edgeR and MicrobiomeStat; a tiny run needs none of them.
source("inst/bench/common.R")
source("inst/bench/simulated-effects.R")

thinned_studies <- choose_size(c(
  "cdi_otu_schubert", "crc_motu_zeller", "crc_otu_crc2", "hiv", "ibd_genus_gevers_ileum"
))

# Each entry's probability of retaining a read, when `taxa` fall along `exposure`, from 0 to 1. At 1
# a taxon has 3 to 10 times fewer reads, or is absent from 30 to 70% of its samples, or both. With
# `both_ways`, half the taxa fall along 1 - exposure.
draw_thinning_rates <- function(counts, taxa, exposure, both_ways = TRUE) {
  rate <- array(1, dim(counts))
  for (j in taxa) {
    dose <- if (both_ways && stats::runif(1) < 0.5) 1 - exposure else exposure
    mechanisms <- sample(list(1, 2, 1:2), 1)[[1]]
    fold <- if (1 %in% mechanisms) 3 * (10 / 3)^stats::runif(1) else 1
    retained <- if (2 %in% mechanisms) stats::runif(1, 0.3, 0.7) else 1
    rate[, j] <- fold^-dose * (stats::runif(nrow(counts)) < retained^dose)
  }
  rate
}

# The changed table at half its depths, so that one taxon's fall raises the others' reads.
resequence_counts <- function(counts, rate, depth = rowSums(counts)) {
  thin_counts(counts, rate * pmin(depth / 2 / pmax(rowSums(counts * rate), 1), 1))
}

sample_taxa <- function(counts, fraction = 0.15) {
  sample.int(ncol(counts), round(fraction * ncol(counts)))
}

# Every `run_*()` gives each taxon's `direction` and `q_value`, in the table's order.
new_test_result <- function(direction, p_value) {
  list(direction = sign(unname(direction)), q_value = stats::p.adjust(unname(p_value), "BH"))
}

run_zipgm <- function(counts, y, ..., term = NULL) {
  tests <- suppressWarnings(taxon_tests(counts, y, ..., threads = 1, taxa_are_rows = FALSE))
  tests <- as.data.frame(tests)
  tests <- tests[tests$term == c(term, tests$term)[1], ]
  tests <- tests[match(colnames(counts), tests$taxon), ]
  list(direction = sign(tests$statistic), q_value = tests$q_value, tests = tests)
}

# Wilcoxon's test on proportions, summed over strata as van Elteren did.
run_wilcoxon <- function(counts, y, strata = NULL) {
  by_stratum <- lapply(split(seq_along(y), if (is.null(strata)) 1 else strata), function(rows) {
    ranks <- scale(apply(counts[rows, ] / rowSums(counts[rows, ]), 2, rank), scale = FALSE)
    ranks <- ranks / (length(rows) + 1)
    case <- as.integer(y[rows]) - mean(as.integer(y[rows]))
    rbind(colSums(ranks * case), colSums(ranks^2) * stats::var(case))
  })
  sums <- Reduce(`+`, by_stratum)
  new_test_result(sums[1, ], 2 * stats::pnorm(-abs(sums[1, ]) / sqrt(sums[2, ])))
}

build_model_matrix <- function(y, strata) {
  cbind(1, as.integer(y), if (!is.null(strata)) stats::model.matrix(~strata)[, -1])
}

# limma-voom, with the TMMwsp normalisation that edgeR offers for tables with many zeros.
run_voom <- function(counts, y, strata = NULL) {
  if (any(counts != round(counts))) {
    counts <- 1e6 * counts / rowSums(counts)
  }
  x <- build_model_matrix(y, strata)
  table <- edgeR::calcNormFactors(edgeR::DGEList(t(counts)), method = "TMMwsp")
  fit <- limma::eBayes(limma::lmFit(suppressWarnings(limma::voom(table, x)), x))
  new_test_result(fit$t[, 2], fit$p.value[, 2])
}

run_matrix_eqtl <- function(counts, features) {
  slice <- function(x) MatrixEQTL::SlicedData$new(t(x))
  suppressMessages(MatrixEQTL::Matrix_eQTL_engine(
    slice(compute_clr(counts)), slice(features),
    output_file_name = NULL, pvOutputThreshold = 1, verbose = FALSE
  ))
}

# limma on a matrix of centred log-ratios.
run_limma <- function(log_ratios, y) {
  fit <- limma::eBayes(limma::lmFit(t(log_ratios), build_model_matrix(y, NULL)), trend = TRUE)
  new_test_result(fit$t[, 2], fit$p.value[, 2])
}

# LinDA's winsorisation can empty a sample, which it cannot then fit; it is run without there.
run_linda <- function(counts, y, strata = NULL) {
  tryCatch(fit_linda(counts, y, strata, TRUE), error = \(e) fit_linda(counts, y, strata, FALSE))
}

fit_linda <- function(counts, y, strata, winsorise) {
  are_counts <- all(counts == round(counts))
  utils::capture.output(fit <- suppressWarnings(suppressMessages(MicrobiomeStat::linda(
    t(if (are_counts) counts else counts / rowSums(counts)),
    list2DF(c(list(y = y), if (!is.null(strata)) list(strata = strata))),
    if (is.null(strata)) "~y" else "~y + strata",
    feature.dat.type = if (are_counts) "count" else "proportion", verbose = FALSE,
    is.winsor = winsorise
  ))))
  first <- fit$output[[1]][colnames(counts), ]
  new_test_result(first$log2FoldChange, first$pvalue)
}

# lmerTest on centred log-ratios, for the last coefficient of a formula with random effects.
run_lmer <- function(counts, samples, formula) {
  formula <- stats::update(formula, value ~ .)
  control <- lme4::lmerControl(check.nobs.vs.nRE = "ignore")
  rows <- apply(compute_clr(counts), 2, function(value) {
    suppressMessages(suppressWarnings({
      fit <- lmerTest::lmer(formula, cbind(samples, value), control = control)
      utils::tail(stats::coef(summary(fit)), 1)[c(1, 5)]
    }))
  })
  new_test_result(rows[1, ], rows[2, ])
}

# The functions of some methods, named in a string with commas.
get_methods <- function(names) {
  names <- choose_size(strsplit(names, ",")[[1]], c("zipgm", "wilcoxon"))
  stats::setNames(lapply(paste0("run_", names), match.fun), names)
}

is_significant <- function(result, level = 0.1) (result$q_value <= level) %in% TRUE

score_results <- function(results, changed) {
  sapply(results, function(result) score_discoveries(which(is_significant(result)), changed))
}

# Prints each method's rate and power in a case: a function that draws one replicate and gives a
# matrix of score_discoveries(), a column for each method. If the rate of one of the `judged`
# methods is not controlled, the case is run once more on 1,000 fresh replicates, and that run
# decides.
report_methods <- function(title, case, replicate_count, judged = 1) {
  for (count in choose_size(c(as.integer(replicate_count), 1000), 2)) {
    scores <- sapply(seq_len(count), simplify = "array", function(replicate) {
      set.seed(sum(utf8ToInt(title)) * 1e4 + count + replicate)
      case(replicate)
    })
    rows <- lapply(asplit(scores, 2), summarise_scores)
    cat(sprintf("%-46s %4d runs", title, count), vapply(names(rows), function(method) {
      row <- rows[[method]]
      sprintf(" %s %.3f%s / %.3f", method, row$fdr, if (row$is_controlled) " " else "*", row$power)
    }, ""), "\n")
    if (all(vapply(rows[judged], `[[`, TRUE, "is_controlled"))) break
  }
}

# The names that match a pattern; the first of them in a tiny run.
select_cases <- function(names, pattern) choose_size(grep(pattern, names, value = TRUE))

read_script_arguments <- function(...) {
  arguments <- commandArgs(trailingOnly = TRUE)
  replace(c(...), seq_along(arguments), arguments)
}
