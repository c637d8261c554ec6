# The models of Table 8.2 of Koplin (2023) at the phylum level, with the default scores: accuracy
# over ten test folds, with the penalties tuned inside each. inst/thesis/application-hmp.R has the
# thesis's own scores and procedure.
#   Rscript inst/bench/models-hmp.R [pattern of "family depth"]
source("inst/bench/common.R")

table <- read_table("hmp_l2")
published <- c(ising = 0.74, normal = 0.91, poisson = 0.89, fpoisson = 0.89, sqpoisson = 0.88)
set.seed(1)
fold <- integer(length(table$y))
fold[order(table$y, stats::runif(length(fold)))] <- rep_len(1:10, length(fold))

estimate_accuracy <- function(family, depth) {
  x <- table$counts
  set.seed(1)
  mean(vapply(choose_size(1:10), function(k) {
    fit <- cv_zipgm(x[fold != k, ], table$y[fold != k],
      method = "graphical", family = family, zero_inflated = FALSE, depth = depth
    )
    mean(predict(fit, x[fold == k, ], type = "class") == table$y[fold == k])
  }, 1))
}

pattern <- c(commandArgs(trailingOnly = TRUE), "")[1]
for (family in choose_size(names(published))) {
  for (depth in c("adjust", "ignore")) {
    if (grepl(pattern, paste(family, depth))) {
      cat(
        family, depth, round(estimate_accuracy(family, depth), 3), "published", published[family],
        "\n"
      )
    }
  }
}
