# Draws the applications' figures from the tables in results/. Source common.R first.
library(ggplot2)

site_names <- c("nose", "skin", "vagina", "saliva", "stool")
colours <- zipgm:::safe_colours

# Figure 8.1.
draw_zeros <- function() {
  ggplot(read_results("application-hmp-zeros"), aes(zeros, taxa)) +
    geom_col(fill = colours[["blue"]]) +
    facet_wrap(~level, scales = "free_y") +
    labs(x = "Proportion of samples with a zero", y = "Taxa") +
    theme_bw()
}

# Figures 8.2 to 8.4 and G.1 to G.4: a row for each of `models` at each of `levels`.
draw_reductions <- function(models, levels = c("L2", "L6")) {
  points <- read_results("application-hmp-reductions")
  points <- points[points$model %in% models & points$level %in% levels, ]
  points$site <- factor(site_names[points$site], site_names)
  points$fit <- paste0(points$model, ", ", points$level)
  pairs <- rbind(
    cbind(points, axes = "axes 1 and 2", x = points$R1, y = points$R2),
    cbind(points, axes = "axes 3 and 4", x = points$R3, y = points$R4)
  )
  ggplot(pairs, aes(x, y, colour = site, shape = site)) +
    geom_point(alpha = 0.8) +
    facet_wrap(~ fit + axes, scales = "free", labeller = function(x) label_value(x, FALSE)) +
    scale_colour_manual(values = unname(colours)) +
    labs(x = NULL, y = NULL, colour = NULL, shape = NULL) +
    theme_bw()
}

read_hmp_classes <- function(at) {
  classes <- read_results("application-hmp-classes")
  classes$site <- factor(site_names[classes$site], site_names)
  classes$model <- factor(classes$model, unique(classes$model))
  classes[classes$level %in% at, ]
}

# Figures G.5 and G.6. A fold in which a site is never predicted has no precision for it.
draw_site_measures <- function(level) {
  classes <- read_hmp_classes(level)
  measures <- with(classes, list(
    precision = correct / predicted, recall = correct / samples,
    F1 = 2 * correct / (samples + predicted)
  ))
  measured <- cbind(classes, utils::stack(measures), row.names = NULL)
  ggplot(measured, aes(site, values, fill = model)) +
    geom_boxplot(linewidth = 0.3, outlier.size = 0.6, na.rm = TRUE) +
    facet_grid(ind ~ .) +
    scale_fill_manual(values = unname(colours[names(colours) != "black"])) +
    labs(x = NULL, y = NULL, fill = NULL) +
    theme_bw()
}

# Figures G.7 and G.8.
draw_interactions <- function(at) {
  edges <- subset(read_results("application-hmp-edges"), level == at)
  edges$model <- factor(edges$model, unique(read_hmp_classes(at)$model))
  mirrored <- rbind(edges, transform(edges, from = to, to = from))
  ggplot(mirrored, aes(from, to, fill = folds)) +
    geom_tile() +
    facet_wrap(~model, nrow = 2, drop = FALSE) +
    scale_y_reverse() +
    scale_fill_viridis_c(direction = -1, limits = c(1, 10), breaks = c(1, 5, 10)) +
    coord_equal() +
    labs(x = "Taxon, from the most prevalent", y = NULL, fill = "Folds") +
    theme_test()
}

# Figure G.9.
draw_site_sizes <- function() {
  classes <- read_hmp_classes(c("L2", "L6"))
  ggplot(classes[classes$model == "Ising-pGM", ], aes(site, weight = samples)) +
    geom_bar(fill = colours[["blue"]]) +
    facet_wrap(~level) +
    labs(x = NULL, y = "Samples") +
    theme_bw()
}

# The American Gut genera, with their ranks and a short `name`: the lowest rank that is known.
read_gut_taxa <- function() {
  taxa <- read_results("application-gut-taxa")
  ranks <- do.call(rbind, lapply(strsplit(taxa$lineage, ";"), substring, 4))[, -1]
  colnames(ranks) <- c("phylum", "class", "order", "family", "genus")
  name <- apply(ranks, 1, function(names) utils::tail(names[nzchar(names)], 1))
  data.frame(taxa, ranks, name = paste(name, taxa$taxon))
}

list_gut_methods <- function() {
  unique(read_results("application-gut-folds")$method)
}

# Figure 8.5.
draw_selections <- function() {
  selected <- read_results("application-gut-selected")
  selected$method <- factor(selected$method, list_gut_methods())
  selected$name <- stats::reorder(read_gut_taxa()$name[selected$taxon], -selected$taxon)
  ggplot(selected, aes(method, name, fill = factor(folds))) +
    geom_tile() +
    scale_x_discrete(drop = FALSE, guide = guide_axis(angle = 40)) +
    scale_fill_viridis_d(direction = -1) +
    labs(x = NULL, y = NULL, fill = "Folds") +
    theme_bw(base_size = 10)
}

# Figure 8.6. `published` has a `method` and its `auc`.
draw_auc <- function(published) {
  folds <- read_results("application-gut-folds")
  ggplot(folds, aes(auc, method)) +
    geom_boxplot(outlier.shape = NA, colour = "grey60") +
    geom_point(aes(colour = "ours, one fold")) +
    geom_point(aes(colour = "published mean"), published, shape = 18, size = 4) +
    scale_y_discrete(limits = rev(list_gut_methods())) +
    scale_colour_manual(NULL, values = unname(colours)) +
    labs(x = "Test AUC", y = NULL) +
    theme_bw()
}

# Adds to `edges` the coordinates of their endpoints, from a matrix with a row for each taxon.
add_endpoint_coordinates <- function(edges, coordinates) {
  endpoints <- cbind(coordinates[edges$from, , drop = FALSE], coordinates[edges$to, , drop = FALSE])
  cbind(edges, stats::setNames(as.data.frame(endpoints), c("x", "y", "xend", "yend")))
}

# Coordinates on a circle, clockwise from the top.
build_circular_layout <- function(n) {
  cbind(x = sinpi(2 * (1:n) / n), y = cospi(2 * (1:n) / n))
}

# Figure 8.7. Blue edges are those of at least three folds.
draw_networks <- function() {
  networks <- read_results("application-networks")
  select_shown_methods <- function(table) {
    table$method <- factor(table$method, unique(networks$method))
    table[!is.na(table$method), ]
  }
  coordinates <- build_circular_layout(nrow(read_gut_taxa()))
  conditional <- subset(read_results("application-gut-edges"), folds >= 3)
  selected <- read_results("application-gut-selected")
  numbered <- data.frame(1.14 * coordinates, taxon = seq_len(nrow(coordinates)))
  ggplot(add_endpoint_coordinates(select_shown_methods(networks), coordinates), aes(x, y)) +
    geom_segment(aes(xend = xend, yend = yend), colour = "grey65", linewidth = 0.3) +
    geom_segment(aes(xend = xend, yend = yend), add_endpoint_coordinates(
      select_shown_methods(conditional), coordinates
    ),
      colour = colours[["blue"]], linewidth = 0.4
    ) +
    geom_point(data = as.data.frame(coordinates), colour = "grey50", size = 0.3) +
    geom_point(aes(size = folds), select_shown_methods(
      cbind(selected, coordinates[selected$taxon, ])
    ),
      colour = colours[["blue"]], alpha = 0.7
    ) +
    geom_text(aes(label = taxon), subset(numbered, taxon %% 5 == 0), size = 2.5) +
    scale_size_area("Folds", max_size = 2.6) +
    facet_wrap(~method) +
    coord_equal(clip = "off") +
    theme_void()
}

# Figure G.10.
draw_penalties <- function() {
  structures <- add_endpoint_coordinates(
    read_results("application-penalties"), build_circular_layout(20)
  )
  structures$lambda_R <- factor(structures$lambda_R, 4:0 / 5)
  structures$lambda_C <- factor(structures$lambda_C, 0:4 / 5)
  ggplot(structures, aes(x, y)) +
    geom_segment(aes(xend = xend, yend = yend), colour = "grey40", linewidth = 0.15) +
    geom_point(data = as.data.frame(build_circular_layout(20)), colour = "grey50", size = 0.4) +
    geom_point(data = structures[structures$from == structures$to, ], colour = colours[["blue"]]) +
    facet_grid(lambda_R ~ lambda_C, labeller = label_both, drop = FALSE) +
    coord_equal(clip = "off") +
    theme_void(base_size = 9)
}
