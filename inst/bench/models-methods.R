# The methods "koplin" and "graphical" of cv_zipgm(), beside a five-fold cv.glmnet(). Run it on an
# idle machine.
#   Rscript inst/bench/models-methods.R [speed] [auc]
source("inst/bench/common.R")
options(width = 120)
RhpcBLASctl::blas_set_num_threads(1)
has_glmnet <- requireNamespace("glmnet", quietly = TRUE)

fit_method <- function(table, method, threads = 1) {
  set.seed(1)
  cv_zipgm(table$counts, table$y, method = method, threads = threads)
}

# The thesis's two tables, and then short, wide ones.
read_speed_tables <- function() {
  thesis <- sapply(c("agp_sex", "hmp_l6_standin"), simplify = FALSE, function(name) {
    drop_empty_samples(read_table(name, 5))
  })
  zeller <- lapply(c(50, 100, 200, 600), function(taxon_count) {
    read_two_class_study("crc_motu_zeller", max_taxa = taxon_count)
  })
  names(zeller) <- rep("crc_motu_zeller", length(zeller))
  wide <- sapply(c("gingival_v35", "cirrhosis_otu_zhang"), read_two_class_study, simplify = FALSE)
  choose_size(c(thesis, zeller, wide), list(tiny = read_two_class_study("hiv", max_taxa = 4)))
}

time_methods <- function() {
  tables <- read_speed_tables()
  do.call(rbind, Map(function(name, table) {
    clr <- compute_clr(table$counts)
    seconds <- time_interleaved(list(
      koplin = function() fit_method(table, "koplin"),
      two_threads = function() fit_method(table, "koplin", threads = 2),
      graphical = function() fit_method(table, "graphical"),
      glmnet = function() {
        if (has_glmnet) {
          glmnet::cv.glmnet(clr, table$y, family = get_lasso_family(table$y), nfolds = 5)
        }
      }
    ))
    data.frame(
      table = name, samples = nrow(clr), taxa = ncol(clr), koplin_seconds = seconds[["koplin"]],
      koplin_to_glmnet = seconds[["koplin"]] / seconds[["glmnet"]],
      two_thread_speedup = seconds[["koplin"]] / seconds[["two_threads"]],
      graphical_seconds = seconds[["graphical"]],
      graphical_to_glmnet = seconds[["graphical"]] / seconds[["glmnet"]]
    )
  }, names(tables), tables))
}

# Koplin's procedure with no limit on the edges, so that no path ends early.
fit_complete_grid <- function(table) {
  default <- zipgm:::min_entries_per_coefficient
  utils::assignInNamespace("min_entries_per_coefficient", 0, "zipgm")
  on.exit(utils::assignInNamespace("min_entries_per_coefficient", default, "zipgm"))
  fit_method(table, "koplin")
}

# The test AUC on three stratified folds of each study's 50 most prevalent taxa.
score_methods <- function() {
  scores <- t(sapply(choose_size(case_control_studies), function(name) {
    table <- read_two_class_study(name, max_taxa = choose_size(50, 3))
    set.seed(2)
    fold <- stats::ave(stats::runif(length(table$y)), table$y, FUN = rank) %% 3
    rowMeans(sapply(choose_size(0:2), function(k) {
      training <- list(counts = table$counts[fold != k, ], y = table$y[fold != k])
      fits <- list(
        koplin = fit_method(training, "koplin"), complete_grid = fit_complete_grid(training),
        graphical = fit_method(training, "graphical")
      )
      predicted <- lapply(fits, stats::predict, table$counts[fold == k, ])
      if (has_glmnet) {
        clr <- compute_clr(table$counts)
        predicted$glmnet <- predict_lasso(clr[fold != k, ], training$y, clr[fold == k, ])
      }
      vapply(predicted, compute_test_score, 1, table$y[fold == k])
    }))
  }))
  differences <- scores - scores[, "koplin"]
  scores <- rbind(
    scores,
    mean = colMeans(scores),
    `standard error of the difference from koplin` =
      apply(differences, 2, stats::sd) / sqrt(nrow(scores))
  )
  data.frame(study = rownames(scores), round(scores, 3))
}

sections <- list(speed = time_methods, auc = score_methods)
requested <- commandArgs(trailingOnly = TRUE)
for (section in if (length(requested) > 0) requested else names(sections)) {
  print(suppressWarnings(sections[[section]]()), digits = 3, row.names = FALSE)
}
