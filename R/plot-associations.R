#' Plot the associations between taxa and features
#'
#' @param x A result of [test_associations()], or some of its rows.
#' @param type `NULL`, or a string:
#'
#'   * `"heatmap"`: the `effect_size` of the taxa and features that are in the most significant
#'     pairs. Both are ordered by hierarchical clustering of those effect sizes.
#'   * `"pair"`: the samples of the most significant pair, with a running mean. They are not
#'     adjusted for covariates. It is the default if you name one taxon and one feature.
#' @param ... Must be empty.
#' @param taxa,features `NULL`, or a character vector: the taxa or features to draw. Taxa may be
#'   given by the labels that are printed.
#' @param fdr A number: the false discovery rate at which pairs are significant.
#' @param n An integer: the maximum number of taxa, and of features, that are selected for a
#'   heatmap; or of pairs. `NULL` is 30 for a heatmap, and one pair.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' metabolites <- sqrt(prop.table(gut_example$counts, 1)[, 1:8]) * rlnorm(200 * 8)
#' colnames(metabolites) <- paste("metabolite", 1:8)
#' pairs <- test_associations(gut_example$counts, metabolites)
#' plot(pairs)
#' plot(pairs, "pair", features = "metabolite 2")
#' @export
plot.zipgm_associations <- function(x, type = NULL, ..., taxa = NULL, features = NULL, fdr = 0.1,
                                    n = NULL) {
  check_no_dots(...)
  check_number(fdr, min = 0, max = 1)
  check_number(n, min = 1, integer = TRUE, null = TRUE)
  x <- migrate_format(x)
  default_type <- if (length(taxa) == 1 && length(features) == 1) "pair" else "heatmap"
  type <- check_choice(type %||% default_type, c("heatmap", "pair"), arg = "type")
  table <- tidy(x)
  if (!is.null(taxa)) {
    taxa <- resolve_taxa(taxa, unique(table$taxon), attr(x, "taxonomy"))
    table <- table[table$taxon %in% taxa, ]
  }
  if (!is.null(features)) {
    features <- resolve_features(features, unique(x$feature))
    table <- table[table$feature %in% features, ]
  }
  if (nrow(table) == 0) {
    stop_zipgm("argument", "There is no tested pair among these rows to draw.")
  }
  ranking <- order(table$q_value, table$p_value)
  if (type == "pair") {
    return(plot_feature_pairs(table[utils::head(ranking, n %||% 1), ], x))
  }
  # Without discoveries, the pairs with the smallest q-values are drawn.
  discovery_count <- sum(table$q_value <= fdr)
  ranking <- utils::head(ranking, if (discovery_count > 0) discovery_count else 10)
  select_first <- function(names) utils::head(unique(names[ranking]), n %||% 30)
  is_drawn <- table$taxon %in% (taxa %||% select_first(table$taxon)) &
    table$feature %in% (features %||% select_first(table$feature))
  plot_association_heatmap(table[is_drawn, ], x, fdr)
}

#' Resolve the user's names of features
#'
#' @inheritParams plot.zipgm_associations
#' @param available A character vector: the features that may be selected.
#' @noRd
resolve_features <- function(features, available) {
  if (!is_text(features) || length(features) == 0 || anyNA(features)) {
    stop_zipgm("argument", "{.arg features} must be a character vector of feature names.")
  }
  index <- vapply(as_text(features), find_column, 1L, available, "features", "the tested features")
  available[index]
}

#' Draw the effect sizes of some pairs, with similar taxa and similar features adjacent
#'
#' @param tiles A data frame: rows of `pairs`.
#' @inheritParams describe_associations
#' @noRd
plot_association_heatmap <- function(tiles, pairs, fdr) {
  effects <- tapply(tiles$effect_size, tiles[c("taxon", "feature")], sum, default = 0)
  taxa <- order_by_clustering(effects)
  features <- order_by_clustering(t(effects))
  tiles$taxon <- factor(tiles$taxon, taxa)
  tiles$feature <- factor(tiles$feature, features)
  is_significant <- tiles$q_value <= fdr
  total_count <- sum(pairs$q_value <= fdr)
  ggplot2::ggplot(tiles, ggplot2::aes(.data$feature, .data$taxon)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$effect_size), colour = "white") +
    ggplot2::geom_point(data = tiles[is_significant, ], size = 0.3) +
    build_signed_scale(tiles$effect_size, "Partial rank correlation") +
    ggplot2::scale_x_discrete(NULL, labels = truncate_names(features, 26), expand = c(0, 0)) +
    ggplot2::scale_y_discrete(NULL, labels = label_associated_taxa(taxa, pairs), expand = c(0, 0)) +
    ggplot2::labs(
      subtitle = paste(
        format_thousands(sum(is_significant)), "of", format_thousands(total_count),
        "significant pairs are drawn"
      ),
      caption = paste0("A dot marks q at most ", format(fdr), ".")
    ) +
    build_bottom_legend(
      axis.text = ggplot2::element_text(size = ggplot2::rel(0.7)),
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5),
      panel.grid = ggplot2::element_blank()
    )
}

#' Order a matrix's row names by Ward's hierarchical clustering of its rows
#'
#' @param x A numeric matrix.
#' @noRd
order_by_clustering <- function(x) {
  rownames(x)[if (nrow(x) > 2) stats::hclust(stats::dist(x), "ward.D2")$order else TRUE]
}

#' Draw the samples of some pairs: the taxon's abundance against the feature
#'
#' @param rows A data frame: rows of `pairs`.
#' @inheritParams describe_associations
#' @noRd
plot_feature_pairs <- function(rows, pairs) {
  design <- attr(pairs, "design")
  titles <- paste0(
    label_associated_taxa(rows$taxon, pairs), "\n", truncate_names(rows$feature, 30),
    "\nr = ", format_decimals(rows$effect_size), ", q = ", format_significant(rows$q_value)
  )
  points <- do.call(rbind, Map(function(taxon, feature, title) {
    points <- stack_taxon_values(design, taxon)
    points$x <- attr(pairs, "features")[points$sample, feature]
    cbind(points[c("sample", "value", "x")], panel = title)[is.finite(points$x), ]
  }, rows$taxon, rows$feature, make.unique(titles)))
  points$panel <- factor(points$panel, unique(points$panel))
  points$colour <- (design$cohort %||% factor(rep("all", nrow(design$counts))))[points$sample]
  axis <- build_abundance_axis(points$value, design)
  points$height <- axis$positions
  positive <- points$x[points$x > 0]
  is_skewed <- all(points$x >= 0) && isTRUE(max(positive, 0) >= 5 * stats::median(positive))
  title <- if (all(rows$feature == rows$feature[1])) rows$feature[1] else "Feature"
  feature_axis <- build_value_axis(points$x, is_skewed, title, "x")
  points$x <- feature_axis$positions
  plot_samples(points, if (!is.null(design$cohort)) "Cohort") +
    axis$layers + feature_axis$layers + ggplot2::facet_wrap("panel", scales = "free_x") +
    ggplot2::theme(strip.text = ggplot2::element_text(size = ggplot2::rel(0.75)))
}
