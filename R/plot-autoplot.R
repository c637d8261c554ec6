#' `ggplot2::autoplot()` of any result is its `plot()`
#'
#' @param object A result.
#' @param ... Passed to its `plot()` method.
#' @rawNamespace S3method(ggplot2::autoplot, knockoff_network, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, knockoff_selection, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, microbiome_data, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_assessment, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_associations, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_comparison, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_dimension, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_edges, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_global_test, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_information, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_kliep, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_model, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_network, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_stability, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_tests, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_trajectories, autoplot_result)
#' @noRd
autoplot_result <- function(object, ...) {
  plot(object, ...)
}
