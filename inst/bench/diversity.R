# test_diversity() beside vegan's adonis2() on Bray-Curtis and Wilcoxon's test on Shannon's index.
#   Rscript inst/bench/diversity.R [levels | power | speed] [replicates = 200] [pattern of cases]
# `levels` and `power` give the fraction of runs with a p-value of at most 0.05. A level that is not
# controlled has a star, and its case is run once more on 1,000 fresh replicates.
source("inst/bench/infer-null-studies.R")
arguments <- read_script_arguments("levels|power|speed", "200", ".")
level <- 0.05

run_diversity <- function(case) {
  result <- tidy(suppressWarnings(do.call(test_diversity, c(case, threads = 1))))
  result[result$term == result$term[1], ]
}

# The peers get the proportions and the tested variable, as in most papers.
run_peers <- function(case) {
  if (is_tiny) {
    return(c(wilcoxon = NA, adonis2 = NA))
  }
  rows <- rowSums(case$x) > 0
  proportions <- prop.table(case$x[rows, ], 1)
  y <- (if (is.null(case$samples)) case$y else case$samples$label)[rows]
  shannon <- vegan::diversity(proportions)
  rank_test <- if (is.numeric(y)) {
    stats::cor.test(shannon, y, method = "spearman", exact = FALSE)
  } else if (length(unique(y)) == 2) {
    suppressWarnings(stats::wilcox.test(shannon ~ y))
  } else {
    stats::kruskal.test(shannon, y)
  }
  distance <- vegan::vegdist(proportions)
  permanova <- suppressMessages(vegan::adonis2(distance ~ y, permutations = 199))
  c(wilcoxon = rank_test$p.value, adonis2 = permanova$`Pr(>F)`[1])
}

draw_rejections <- function(title, draw_case, count, has_peers = TRUE) {
  p_values <- sapply(seq_len(count), function(replicate) {
    set.seed(sum(utf8ToInt(title)) * 1e4 + count + replicate)
    case <- draw_case(sample_rows(tables[[replicate %% length(tables) + 1]]))
    result <- run_diversity(case)
    c(
      stats::setNames(result$p_value, result$measure),
      stats::setNames(result$p_dispersion, paste0("d.", result$measure)),
      if (has_peers) run_peers(case)
    )
  })
  !is.na(p_values) & p_values <= level
}

print_rates <- function(title, is_rejected, marks = "") {
  rates <- sprintf("%.3f%-1s", rowMeans(is_rejected), marks)
  cat(sprintf("%-42s %4d", title, ncol(is_rejected)), rates, "\n")
}

# All abundances are equal but for log-normal noise. In a sixth of the samples, some taxa have
# `ratio` times its standard deviation.
make_dispersion_case <- function(log_sd, taxon_count = 60, ratio = 2) {
  function(counts) {
    y <- sample_labels(150, 1 / 6)
    means <- exp(stats::rnorm(9000) * log_sd * ratio^outer(y, 1:60 <= taxon_count))
    list(x = matrix(stats::rpois(9000, 1e5 * prop.table(means, 1)), 150), y = y)
  }
}
# adonis2() takes quadratic time, so the series is cut to 48 subjects with up to 5 visits.
subject <- as.integer(factor(series$samples$subject))
is_retained <- subject <= 48 & stats::ave(subject, subject, FUN = seq_along) <= 5
series <- select_common_taxa(series, is_retained)
cases <- c(cases, list(
  "subjects in two classes" = make_series_case(function(subject) {
    sample_labels(max(subject))[subject]
  }),
  "a period of each subject" = make_series_case(function(subject) {
    is_late <- stats::ave(subject, subject, FUN = function(x) seq_along(x) > length(x) / 2)
    xor(is_late, sample_labels(max(subject))[subject])
  }),
  "log standard deviations of two taxa" = make_dispersion_case(0.2, 2, 6),
  "log standard deviations 0.2 and 0.4" = make_dispersion_case(0.2),
  "log standard deviations 0.7 and 1.4" = make_dispersion_case(0.7)
))

report_levels <- function() {
  cat("Location, then dispersion, of richness, Shannon, Simpson, Bray-Curtis, Jaccard and",
      "Aitchison; then Wilcoxon and adonis2\n")
  for (title in select_cases(names(cases), arguments[3])) {
    for (count in choose_size(c(as.integer(arguments[2]), 1000), 2)) {
      is_rejected <- draw_rejections(title, cases[[title]], count, count < 1000)
      # More dispersion truly lowers the evenness, which also moves the Bray-Curtis centroid.
      is_judged <- if (startsWith(title, "log")) {
        rownames(is_rejected) == "aitchison"
      } else {
        seq_len(nrow(is_rejected)) <= 12
      }
      fails <- is_judged & !apply(is_rejected, 1, is_controlled, level)
      print_rates(title, is_rejected, ifelse(fails, "*", ""))
      if (!any(fails)) break
    }
  }
}

# Real samples at one depth, in which a random fraction of the taxa falls towards the first class.
make_power_case <- function(sizes, fraction) {
  function(counts) {
    counts <- sample_rows(counts[rowSums(counts) >= stats::median(rowSums(counts)), ], sum(sizes))
    y <- factor(sample(rep(seq_along(sizes), sizes))[seq_len(nrow(counts))])
    exposure <- (length(sizes) - as.integer(y)) / (length(sizes) - 1)
    means <- counts * draw_thinning_rates(counts, sample_taxa(counts, fraction), exposure, FALSE)
    depth <- min(rowSums(counts)) %/% 2
    list(x = t(apply(means + 1e-9, 1, stats::rmultinom, n = 1, size = depth)), y = y)
  }
}

report_power <- function() {
  cat("Power of Shannon, Wilcoxon, Bray-Curtis and adonis2\n")
  designs <- list(c(4, 4), c(6, 6), c(12, 12), c(25, 25), c(12, 12, 12), c(10, 40), c(5, 45))
  for (sizes in choose_size(designs)) {
    title <- paste(sizes, collapse = " against ")
    if (!grepl(arguments[3], title)) next
    count <- choose_size(as.integer(arguments[2]), 2)
    is_rejected <- draw_rejections(title, make_power_case(sizes, 0.6), count)
    print_rates(title, is_rejected[c("shannon", "wilcoxon", "bray", "adonis2"), ])
  }
}

report_speed <- function() {
  set.seed(1)
  size <- choose_size(c(1000, 2000), c(40, 30))
  y <- gl(2, size[1] / 2)
  for (log_mean in choose_size(c(-3, 3))) {
    log_means <- outer(stats::rnorm(size[1], 0, 0.4), stats::rnorm(size[2], log_mean, 2), `+`)
    means <- exp(log_means + stats::rnorm(length(log_means), 0, 1.5))
    counts <- matrix(stats::rpois(length(means), means), size[1])
    seconds <- time_interleaved(clock = get_cpu_time, list(
      bray = function() run_diversity(list(counts, y, alpha = NULL, beta = "bray")),
      default = function() run_diversity(list(counts, y))
    ))
    run_vegan <- function() vegan::adonis2(vegan::vegdist(prop.table(counts, 1)) ~ y)
    peer <- if (is_tiny) NA else time_call(run_vegan, get_cpu_time, span = 0)
    cat(sprintf(
      "%2.0f%% zeros: Bray-Curtis %.2f s, six measures %.2f s, vegan %.1f s, ratio %.0f\n",
      100 * mean(counts == 0), seconds[[1]], seconds[[2]], peer, peer / seconds[["bray"]]
    ))
  }
}

reports <- list(levels = report_levels, power = report_power, speed = report_speed)
for (report in reports[grepl(arguments[1], names(reports))]) report()
