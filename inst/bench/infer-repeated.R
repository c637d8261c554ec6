# Repeated samples: false discovery rate / power at level 0.1. A second line compares the first
# replicates with lmerTest on centred log-ratios, which has random slopes where the term needs them.
#   Rscript inst/bench/infer-repeated.R [replicates = 100] [lmerTest's = 10] [pattern of cases]
source("inst/bench/infer-common.R")
arguments <- read_script_arguments("100", "10", ".")

read_series <- function(name, time, rows = TRUE) {
  table <- read_table(name)
  if (is_tiny) {
    return(list(counts = table$counts, samples = cbind(table$samples["subject"], time = 0:1)))
  }
  table <- select_common_taxa(table, eval(substitute(rows), table$samples), max_taxa = 80)
  time <- eval(substitute(time), table$samples)
  list(
    counts = table$counts,
    samples = data.frame(subject = table$samples$subject, time = time / max(time))
  )
}
studies <- list(
  ecam_age = read_series("ecam_age", day_of_life), hmp2_ibd = read_series("hmp2_ibd", week_num),
  smokers_airway = read_series("smokers_airway", side == "Right", site == "Throat")
)
set.seed(1)
studies$hmp2_ibd$counts[] <- t(apply(studies$hmp2_ibd$counts, 1, function(proportions) {
  stats::rmultinom(1, round(stats::rlnorm(1, log(2e4), 0.5)), proportions)
}))

# 15% of the taxa change with the last term, and 15% more with each earlier one.
simulate_series <- function(study, type, subject_count) {
  sizes <- table(study$samples$subject)
  subjects <- utils::head(sample(names(sizes)[sizes > 1]), subject_count)
  rows <- study$samples$subject %in% subjects
  counts <- study$counts[rows, ]
  samples <- study$samples[rows, ]
  draw_balanced <- function(x) sample((seq_along(x) + sample(2, 1)) %% 2)
  # The earlier or the later half of a series: autocorrelation and slopes then follow the label.
  draw_half <- function(x) ((rank(x, ties.method = "first") > length(x) / 2) + sample(2, 1)) %% 2
  samples$label <- switch(type,
    within = stats::ave(samples$time, samples$subject, FUN = draw_balanced),
    phase = stats::ave(samples$time, samples$subject, FUN = draw_half),
    draw_balanced(subjects)[match(samples$subject, subjects)]
  )
  changed <- sample_taxa(counts)
  is_interaction <- type == "interaction"
  exposure <- samples$label * if (is_interaction) samples$time else 1
  rate <- draw_thinning_rates(counts, changed, exposure, both_ways = !is_interaction)
  for (term in c("time", if (is_interaction) "label")) {
    rate <- rate * draw_thinning_rates(counts, sample_taxa(counts), samples[[term]])
  }
  counts <- resequence_counts(counts, rate)
  taxa <- which(colSums(counts > 0) >= 5)
  rows <- rowSums(counts[, taxa]) > 0
  list(
    counts = counts[rows, taxa], samples = `rownames<-`(samples[rows, ], rownames(counts)[rows]),
    changed = which(taxa %in% changed)
  )
}

run_replicate <- function(case, has_peer) {
  study <- simulate_series(studies[[case$study]], case$type, case$subject_count)
  is_interaction <- case$type == "interaction"
  results <- list(zipgm = run_zipgm(
    study$counts, if (is_interaction) ~ time * label else ~ time + label,
    samples = study$samples, groups = "subject",
    term = if (is_interaction) "time:label" else "label"
  ))
  if (has_peer) {
    results$lmer <- run_lmer(study$counts, study$samples, switch(case$type,
      interaction = ~ time * label + (time | subject),
      phase = ~ time + label + (label | subject),
      ~ time + label + (1 | subject)
    ))
  }
  score_results(results, study$changed)
}

cases <- expand.grid(
  subject_count = c(Inf, 10), type = c("between", "within", "phase", "interaction"),
  study = names(studies), stringsAsFactors = FALSE
)
# The halves of a pair are its two samples, which is the case "within".
cases <- cases[cases$type != "phase" | cases$study != "smokers_airway", ]
rownames(cases) <- with(cases, paste(study, type, ifelse(subject_count == 10, "10", "all")))
for (title in select_cases(rownames(cases), arguments[3])) {
  for (has_peer in c(FALSE, if (!is_tiny && arguments[2] != "0") TRUE)) {
    report_methods(title, judged = if (!has_peer) 1, function(replicate) {
      run_replicate(cases[title, ], has_peer)
    }, arguments[1 + has_peer])
  }
}
