# Prediction for a cohort that was left out, and of survival, beside the peers.
#   Rscript inst/bench/prediction-designs.R [cohorts | survival | simulated | speed]...
source("inst/bench/prediction-common.R")

# The peers read zeros for the taxa that a cohort does not list. The forest's score is the mean of
# five forests'.
score_cohorts <- function() {
  names <- choose_size(motu_cohorts, motu_cohorts[1:3])
  tables <- sapply(names, simplify = FALSE, function(name) {
    table <- read_table(name)
    rownames(table$counts) <- paste(name, rownames(table$counts))
    microbiome_data(table$counts, data.frame(disease = table$y, row.names = rownames(table$counts)))
  })
  joined <- microbiome_data(tables)
  proportions <- as_proportions(as.matrix(joined$counts))
  ratios <- compute_log_ratios(as.matrix(joined$counts))
  y <- factor(joined$samples$disease)
  append_means(t(sapply(choose_size(names), function(name) {
    set.seed(1)
    test <- joined$samples$cohort == name
    fit <- cv_zipgm(microbiome_data(tables[names != name]), "disease", cohort = "cohort")
    inner <- as.integer(factor(joined$samples$cohort[!test]))
    score_peer <- function(method, x, ...) {
      compute_test_score(method(x[!test, ], y[!test], x[test, ], ...), y[test])
    }
    c(
      zipgm = summary(assess_zipgm(fit, tables[[name]]))$score[1],
      lasso = if (is_tiny) NA else score_peer(predict_lasso, ratios, inner),
      forest = if (is_tiny) NA else mean(replicate(5, score_peer(predict_forest, proportions)))
    )
  })))
}

compute_concordance <- function(risk, y) {
  survival::concordance(y ~ c(risk), reverse = TRUE)$concordance
}

tune_cox_lasso <- function(x, y, ...) {
  suppressWarnings(glmnet::cv.glmnet(x, y, family = "cox", nfolds = 5, ...))
}

# Both methods' risk scores for the test samples. glmnet's default path ends in penalties that are
# never chosen and take nearly all its time, so it is cut short here.
predict_risks <- function(counts, y, test) {
  ratios <- compute_log_ratios(counts)
  Filter(Negate(is.null), list(
    zipgm = predict(cv_zipgm(counts[!test, ], y[!test]), counts[test, ]),
    glmnet = if (!is_tiny) {
      peer <- tune_cox_lasso(ratios[!test, ], y[!test], lambda.min.ratio = 0.05, nlambda = 30)
      stats::predict(peer, ratios[test, ], s = "lambda.min")
    }
  ))
}

read_mouse_study <- function() {
  table <- read_table("surv_nod_t1d")
  list(
    counts = table$counts[, colMeans(table$counts > 0) >= 0.05],
    y = survival::Surv(table$samples$time, table$samples$event)
  )
}

# A log hazard of unit variance: a sum of some common taxa's centred log-ratios, which is the peer's
# own model, or of the presence of some and the log proportion of others.
simulate_risk <- function(counts, size, through) {
  taxa <- sample(which(colMeans(counts > 0) > 0.3), size)
  columns <- compute_log_ratios(counts)[, taxa]
  if (through == "presence and abundance") {
    by_presence <- stats::runif(size) < 0.5 & colMeans(counts[, taxa] > 0) < 0.9
    columns <- log(as_proportions(counts)[, taxa] + 1e-4)
    columns[, by_presence] <- counts[, taxa[by_presence]] > 0
  }
  c(scale(scale(columns) %*% sample(c(-1, 1), size, replace = TRUE)))
}

# About a third are censored.
draw_times <- function(risk) {
  time <- stats::rexp(length(risk), exp(risk))
  limit <- stats::rexp(length(risk), 0.45)
  survival::Surv(pmin(time, limit), time <= limit)
}

# A quarter of at most 300 samples are tested, each on ten fresh times.
score_simulated_survival <- function(replicates = choose_size(8, 1)) {
  names <- choose_size(c("crohn", "crc_motu_zeller", "ibd_mpa_franzosa"))
  tables <- sapply(names, read_two_class_study, simplify = FALSE)
  cases <- expand.grid(
    table = names(tables), size = choose_size(c(5, 20)),
    through = c("log-ratios", "presence and abundance")
  )
  scores <- do.call(rbind, Map(function(name, size, through) {
    colMeans(do.call(rbind, lapply(seq_len(replicates), function(seed) {
      set.seed(100 + seed)
      counts <- tables[[name]]$counts
      counts <- counts[utils::head(sample(nrow(counts)), 300), ]
      risk <- simulate_risk(counts, size, through)
      test <- seq_along(risk) %% 4 == 0
      predicted <- predict_risks(counts, draw_times(risk), test)
      times <- replicate(choose_size(10, 1), draw_times(risk[test]), simplify = FALSE)
      vapply(predicted, function(risk) mean(vapply(times, compute_concordance, 1, risk = risk)), 1)
    })))
  }, cases$table, cases$size, cases$through))
  print(colMeans(scores), digits = 3)
  cbind(cases, scores)
}

score_real_survival <- function() {
  table <- read_mouse_study()
  set.seed(1)
  rowMeans(replicate(4, {
    fold <- draw_folds(table$y)
    rowMeans(sapply(1:5, function(k) {
      risks <- predict_risks(table$counts, table$y, fold == k)
      vapply(risks, compute_concordance, 1, table$y[fold == k])
    }))
  }))
}

# Processor time on one thread, over that of cv.glmnet with its default path.
time_survival <- function() {
  set.seed(1)
  counts <- read_two_class_study("crohn")$counts[1:300, ]
  simulated <- list(counts = counts, y = draw_times(simulate_risk(counts, 5, "log-ratios")))
  vapply(list(surv_nod_t1d = read_mouse_study(), crohn = simulated), function(table) {
    seconds <- time_interleaved(clock = get_cpu_time, list(
      function() cv_zipgm(table$counts, table$y, threads = 1),
      function() tune_cox_lasso(compute_log_ratios(table$counts), table$y)
    ))
    seconds[1] / seconds[2]
  }, 1)
}

run_sections(tiny_sections = c("cohorts", "simulated"), list(
  cohorts = score_cohorts, survival = score_real_survival, simulated = score_simulated_survival,
  speed = time_survival
))
