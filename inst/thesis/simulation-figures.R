# Figures 7.1 to 7.9 and F.1 to F.15 of Koplin (2023), from the tables that simulations.R writes.
library(ggplot2)

as_ordered_factor <- function(x) factor(x, unique(x))

build_figure_style <- function(values, title = NULL) {
  list(zipgm:::build_colour_scale(values, title), zipgm:::build_plot_theme(legend.position = "top"))
}

# The heading of a scenario's column.
format_scenario_label <- function(scenario) {
  rewrites <- c(
    "sim1_.*_dxi" = "delta xi = ", "sim2_.*_S1_c0" = "S1, no edges", "sim2_.*_(S.)_c" = "\\1, c = ",
    "sim3_.*_nu" = "Y given presence", "sim3_.*_x" = "Y given counts"
  )
  for (pattern in names(rewrites)) {
    scenario <- sub(pattern, rewrites[[pattern]], scenario)
  }
  scenario
}

# Prediction and selection against n, with a column for each scenario that matches `pattern`.
draw_measures <- function(results, pattern, criterion = "validation") {
  results <- results[grepl(pattern, results$scenario), ]
  results$column <- format_scenario_label(results$scenario)
  rows <- c(
    score = if (grepl("continuous", pattern)) "test MSE" else "test AUC",
    taxa_fpr = "taxa FPR", taxa_fnr = "taxa FNR", edges_fpr = "edges FPR", edges_fnr = "edges FNR"
  )
  long <- do.call(rbind, lapply(names(rows), function(measure) {
    data.frame(results[c("column", "model", "n", "criterion")],
      row = factor(rows[[measure]], rows), mean = results[[measure]],
      reach = 2 * results[[paste0(measure, "_se")]]
    )
  }))
  long <- long[!is.na(long$mean), ]
  best <- long[long$model == "Population", ]
  fits <- long[long$model != "Population" & long$criterion == criterion, ]
  fits$model <- factor(fits$model)
  apart <- position_dodge(0.4)
  ggplot(fits, aes(factor(.data$n), .data$mean, group = .data$model)) +
    geom_blank(aes(y = 0), fits[fits$row != rows[["score"]], ]) +
    geom_line(data = best, linetype = "dashed", colour = "grey30") +
    geom_line(aes(colour = .data$model), position = apart) +
    geom_pointrange(
      aes(
        ymin = pmax(.data$mean - .data$reach, 0), ymax = .data$mean + .data$reach,
        colour = .data$model
      ),
      position = apart, size = 0.25
    ) +
    facet_grid(row ~ column, scales = "free_y") +
    labs(
      x = "Training samples", y = NULL,
      caption = paste0(
        "Means of ", min(results$replicates), " replicates, with two standard errors. ",
        "Dashed: the true reduction."
      )
    ) +
    build_figure_style(fits$model)
}

add_class_labels <- function(samples) {
  samples$y <- factor(samples$y)
  samples$column <- as_ordered_factor(paste("delta xi =", samples$delta_xi))
  samples
}

# Figure 7.1.
draw_first_taxa <- function(samples) {
  samples <- add_class_labels(samples)
  ggplot(samples, aes(.data$X1 + (as.integer(.data$y) - 1.5) / 3, .data$X2, colour = .data$y)) +
    geom_count(alpha = 0.7) +
    scale_size_area("Samples", max_size = 7) +
    facet_wrap(~column) +
    labs(x = "X1") +
    build_figure_style(samples$y, "Y")
}

# Figure 7.2, (a) to (c).
draw_separate_reduction <- function(samples) {
  samples <- add_class_labels(samples)
  ggplot(samples, aes(.data$abundance, .data$presence, colour = .data$y)) +
    geom_point(size = 0.8, alpha = 0.6, position = position_jitter(0, 0.1, seed = 1)) +
    facet_wrap(~column) +
    labs(x = "Reduction of abundance", y = "Reduction of presence") +
    build_figure_style(samples$y, "Y")
}

# Figure 7.2 (d).
draw_joint_reduction <- function(samples) {
  samples <- add_class_labels(samples)
  ggplot(samples, aes(.data$abundance + .data$presence, colour = .data$y, fill = .data$y)) +
    geom_density(alpha = 0.2, bw = 0.25) +
    facet_wrap(~column) +
    labs(x = "Joint reduction", y = "Density") +
    build_figure_style(samples$y, "Y")
}

# One taxon's distribution in each class, beside the closest one without zero inflation. Class 1 has
# more zeros and larger non-zero values; for the counts, in the proportion that makes the means
# equal.
compute_marginal_distributions <- function() {
  do.call(rbind, lapply(0:1, function(y) {
    rate <- c(3, 6)[y + 1]
    present <- 2.4 * -expm1(-rate) / rate
    count <- 0:12
    hurdle <- ifelse(count == 0, 1 - present, present * stats::dpois(count, rate) / -expm1(-rate))
    centre <- y - 0.5
    value <- seq(-4, 4, 0.05)
    mean <- present * centre
    sd <- sqrt(present * (1 + centre^2) - mean^2)
    rbind(
      data.frame(
        y = y, panel = "(a) Poisson", x = count, data = hurdle,
        fit = stats::dpois(count, sum(count * hurdle)), absent = 1 - present
      ),
      data.frame(
        y = y, panel = "(b) Normal", x = value, data = present * stats::dnorm(value, centre),
        fit = stats::dnorm(value, mean, sd), absent = 1 - present
      )
    )
  }))
}

# Figure 7.5.
draw_marginal_distributions <- function(distributions = compute_marginal_distributions()) {
  distributions$y <- factor(distributions$y)
  ggplot(distributions, aes(.data$x, colour = .data$y)) +
    geom_line(aes(y = .data$data, linetype = "zipGM (data)")) +
    geom_line(aes(y = .data$fit, linetype = "pGM (fit)")) +
    geom_point(aes(0, .data$absent), unique(distributions[c("y", "panel", "absent")])) +
    scale_linetype_manual(NULL, values = c(`zipGM (data)` = "solid", `pGM (fit)` = "dashed")) +
    facet_wrap(~panel, scales = "free") +
    labs(y = "Probability or density") +
    build_figure_style(distributions$y, "Y")
}

# Figures F.1 to F.3.
draw_estimator_errors <- function(results, family) {
  results <- results[results$family == family & !is.na(results$median), ]
  rows <- c(eta = "eta", Gamma = "Gamma", angle = "angle", Theta = "Theta")
  results$row <- factor(rows[results$measure], rows)
  ggplot(results, aes(.data$n, .data$median, ymin = .data$lower, ymax = .data$upper)) +
    geom_line(colour = zipgm:::get_colours("blue")) +
    geom_pointrange(colour = zipgm:::get_colours("blue"), size = 0.25) +
    scale_x_log10(breaks = unique(results$n)) +
    scale_y_log10() +
    facet_grid(row ~ paste("p =", p), scales = "free_y") +
    labs(
      x = "Samples", y = "Relative error, or degrees",
      caption = paste("Medians and quartiles of", min(results$replicates), "replicates.")
    ) +
    zipgm:::build_plot_theme()
}
