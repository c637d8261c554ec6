# The case-control comparisons that the prediction benchmarks share.
source("inst/bench/network-common.R")
options(width = 120)

# Other tables and other outcomes, which played no part in choosing the defaults. Each has one
# sample a subject, and at most `n` samples.
read_validation_studies <- function() {
  select_study <- function(name, y, rows = TRUE, n = Inf) {
    table <- read_table(name)
    y <- eval(substitute(y), table$samples, parent.frame())
    set.seed(1)
    rows <- sample(which(eval(substitute(rows), table$samples, parent.frame()) & !is.na(y)))
    rows <- utils::head(rows[!duplicated(table$samples$subject[rows] %||% rows)], n)
    select_common_taxa(list(counts = table$counts, y = factor(y)), rows)
  }
  select_sites <- function(pair, n) {
    select_study("hmp_v35_sites", body_site, body_site %in% pair, n) # nolint
  }
  list(
    crohn = select_study("crohn", disease, n = 200),
    crc_hannigan = select_study("crc_meta", condition, batch == "HanniganGD_2017"),
    diarrhoea = select_study("cdi_otu_schubert", status, status != "Case"),
    antibiotics = select_study("cdi_otu_schubert", antibiotics),
    smokers_throat = select_study("smokers_airway", smoker, site == "Throat"),
    smokers_nose = select_study("smokers_airway", smoker, site == "Nose"),
    nationality = select_study("dietswap", nationality),
    hmp2_ibd = select_study("hmp2_ibd", diagnosis == "nonIBD"),
    hmp2_cd_uc = select_study("hmp2_ibd", diagnosis, diagnosis != "nonIBD"),
    franzosa_cd_uc = select_study("ibd_mpa_franzosa", diagnosis, diagnosis != "Control"),
    vaginosis = select_study("ravel_bv", condition, condition != "healthy"),
    scd14 = select_study("scd14", scd14 > stats::median(scd14)),
    mouse_diabetes = select_study("surv_nod_t1d", event),
    infant_delivery = select_study("ecam_age", delivery),
    throat_tonsils = select_sites(c("Throat", "Palatine_Tonsils"), 150),
    palate_cheek = select_sites(c("Hard_palate", "Buccal_mucosa"), 80),
    nose_skin = select_sites(c("Anterior_nares", "Left_Retroauricular_crease"), 60),
    stool_sex = select_study("hmp_v35_sites", sex, body_site == "Stool")
  )
}

`%||%` <- rlang::`%||%`

as_proportions <- function(counts) {
  counts / pmax(rowSums(counts), .Machine$double.xmin)
}

# The samples with the most reads, each thinned to about one depth.
equalise_depths <- function(table, excluded_fraction = 0.2) {
  depth <- stats::quantile(rowSums(table$counts), excluded_fraction)
  rows <- rowSums(table$counts) >= depth
  counts <- table$counts[rows, ]
  list(counts = thin_counts(counts, depth / rowSums(counts)), y = table$y[rows])
}

# A random label, and then thinning of one class by a factor. A ratio under 1.5 is applied to a
# table that was rarefied, and then filtered.
simulate_depth_null <- function(table, depth_ratio, is_relative, n = 120) {
  table <- if (depth_ratio < 1.5) equalise_depths(table) else table
  counts <- table$counts[sample(nrow(table$counts), min(n, nrow(table$counts))), ]
  y <- factor(sample(rep_len(c("deep", "shallow"), nrow(counts))))
  table <- list(counts = thin_counts(counts, c(1, 1 / depth_ratio)[y]), y = y)
  table <- select_common_taxa(table, prevalence = if (depth_ratio < 1.5) 0.2 else 0)
  list(counts = if (is_relative) as_proportions(table$counts) else table$counts, y = table$y)
}

depth_tables <-
  choose_size(c("crohn", "hiv", "cdi_otu_schubert", "crc_motu_zeller", "ibd_genus_papa"))

fold_count <- choose_size(5, 2)

draw_folds <- function(y, groups = NULL) {
  zipgm:::make_folds(list(y = y, groups = groups), fold_count)
}

# Centred log-ratios. The pseudocount is half a read, or half the smallest proportion.
compute_log_ratios <- function(counts) {
  is_integer <- all(counts == round(counts))
  compute_clr(if (is_integer) counts else as_proportions(counts))
}

predict_forest <- function(x, y, new_x) {
  as_frame <- function(x) data.frame(unname(x))
  forest <- ranger::ranger(x = as_frame(x), y = y, probability = is.factor(y), num.threads = 1)
  votes <- stats::predict(forest, as_frame(new_x), num.threads = 1)$predictions
  if (nlevels(y) == 2) votes[, 2] else votes
}

# Runs the sections named on the command line, or else all; a tiny run takes `tiny_sections`.
run_sections <- function(sections, tiny_sections = names(sections)) {
  requested <- commandArgs(trailingOnly = TRUE)
  defaults <- choose_size(names(sections), tiny_sections)
  for (section in if (length(requested) > 0) requested else defaults) {
    cat("\n==", section, "\n")
    print(ignore_warnings(sections[[section]]()), digits = 3)
  }
}

append_means <- function(table) {
  rbind(table, mean = colMeans(table))
}

# The test score of each method in a named list of predictions, which are NULL for a skipped peer.
score_predictions <- function(predictions, y) {
  vapply(Filter(Negate(is.null), predictions), compute_test_score, 1, y = y)
}
