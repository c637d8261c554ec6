# The weights that the network estimates from each real study, on which the priors of
# R/network-weights.R are based: the traits' coefficients, and the proportion of positive edges.
#   Rscript inst/bench/network-weights.R
source("inst/bench/network-common.R")

names <- c(
  "hiv", "agp_sex", "crohn", "ibd_genus_papa", "ibd_mpa_franzosa", "cdi_otu_schubert",
  "crc_motu_zeller", "cirrhosis_mpa_qin", "t2d_mpa_qin", "gingival_v35"
)
estimates <- t(sapply(choose_size(names), function(name) {
  study <- read_study_with_taxonomy(name)
  design <- zipgm:::read_design(study$counts, taxonomy = study$taxonomy)
  fit <- zipgm:::fit_network(design, zipgm:::read_feature_settings(transform = "rclr"), 0.1, 1)
  edges <- edge_table(fit$network)
  coefficients <- stats::setNames(fit$tests$coefficients, zipgm:::trait_prior$trait)
  coefficients["relatedness"] <- if (is.null(design$taxonomy)) NA else coefficients["relatedness"]
  c(edges = nrow(edges), coefficients, positive = mean(edges$sign > 0))
}))
print(rbind(estimates, median = apply(estimates, 2, stats::median, na.rm = TRUE)), digits = 2)
