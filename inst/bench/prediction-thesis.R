# Nested cross-validation of the default model on the two tables of Koplin (2023).
#   Rscript inst/bench/prediction-thesis.R
source("inst/bench/common.R")

print_fold_scores <- function(name, get_folds, measure) {
  table <- read_table(name)
  set.seed(1)
  assessment <- suppressWarnings(assess_zipgm(table$counts, table$y,
    folds = choose_size(get_folds(table), 2), inner_folds = choose_size(5, 2)
  ))
  cat(name, "test", measure, "by fold:", round(assessment$folds[[measure]], 3), "\n")
  cat(name, "mean test", measure, round(mean(assessment$folds[[measure]]), 4), "\n")
}

print_fold_scores("agp_sex", function(table) table$samples$outer_fold, "auc")
print_fold_scores("hmp_l6_standin", function(table) 10, "accuracy")
