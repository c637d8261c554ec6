# Some of the means behind the figures of Koplin (2023), from the results that accompany it at
# https://github.com/ekoplin/SDR-zipGM (Koplin, Forzani, Tomassi and Pfeiffer; BSD-3-Clause).
# All but `score_200` are for 1,000 training samples.
published <- utils::read.table(header = TRUE, text = "
  scenario               model          score_200 score taxa_fpr taxa_fnr edges_fnr oracle_fnr
  sim1_normal_dxi-2      Normal-zipGM   0.55      0.59  0.00     0.00     0.67      0.00
  sim1_normal_dxi0       Normal-zipGM   0.62      0.67  0.00     0.00     0.00      0.00
  sim1_normal_dxi2       Normal-zipGM   0.61      0.65  0.00     0.00     0.00      0.00
  sim1_poisson_dxi-2     Poisson-zipGM  0.57      0.61  0.02     0.00     0.56      0.00
  sim1_poisson_dxi0      Poisson-zipGM  0.65      0.70  0.02     0.00     0.02      0.00
  sim1_poisson_dxi2      Poisson-zipGM  0.63      0.69  0.02     0.00     0.00      0.00
  sim1_tpoisson_dxi0     TPoisson-zipGM 0.62      0.67  0.01     0.00     0.04      0.00
  sim2_normal_S1_c0      Normal-zipGM   0.70      0.71  0.11     0.02     0.00      0.04
  sim2_normal_S3_c0.01   Normal-zipGM   0.71      0.71  0.39     0.02     0.34      0.07
  sim2_normal_S2_c0.005  Normal-zipGM   0.58      0.61  0.08     0.03     0.48      0.00
  sim2_poisson_S1_c0     Poisson-zipGM  0.66      0.68  0.04     0.36     0.00      0.33
  sim2_poisson_S3_c0.01  Poisson-zipGM  0.67      0.73  0.44     0.00     0.02      0.38
  sim2_poisson_S2_c0.005 Poisson-zipGM  0.55      0.59  0.05     0.01     0.13      0.00
  sim3_continuous_nu     Normal-zipGM   0.56      0.42  0.06     0.16     NA        0.00
  sim3_continuous_nu     Poisson-zipGM  0.71      0.86  0.41     0.16     NA        0.16
  sim3_continuous_nu     TPoisson-zipGM 0.62      0.58  0.07     0.12     NA        0.00
  sim3_continuous_x      Normal-zipGM   0.89      0.87  0.10     0.13     NA        0.00
  sim3_continuous_x      Poisson-zipGM  0.83      0.91  0.08     0.18     NA        0.09
  sim3_continuous_x      TPoisson-zipGM 0.80      0.73  0.09     0.00     NA        0.00
  sim3_binary_nu         Normal-zipGM   0.52      0.52  0.18     0.27     NA        0.00
  sim3_binary_nu         Poisson-zipGM  0.52      0.52  0.40     0.35     NA        0.59
  sim3_binary_nu         TPoisson-zipGM 0.52      0.52  0.08     0.23     NA        0.07
  sim3_binary_x          Normal-zipGM   0.61      0.64  0.69     0.01     NA        0.00
  sim3_binary_x          Poisson-zipGM  0.70      0.71  0.60     0.02     NA        0.27
  sim3_binary_x          TPoisson-zipGM 0.70      0.70  0.22     0.02     NA        0.00
")

# The published rows that match `pattern`, with each cell as "ours / theirs".
compare_with_published <- function(results, pattern) {
  theirs <- published[grepl(pattern, published$scenario), ]
  pair <- function(column, measure = column, n = 1000, criterion = "validation") {
    ours <- results[results$n == n & results$criterion == criterion, ]
    rows <- match(paste(theirs$scenario, theirs$model), paste(ours$scenario, ours$model))
    sprintf("%.2f / %.2f", ours[rows, measure], theirs[[column]])
  }
  table <- data.frame(
    Scenario = format_scenario_label(theirs$scenario), Model = theirs$model,
    `Score, n = 200` = pair("score_200", "score", n = 200), Score = pair("score"),
    `Taxa FPR` = pair("taxa_fpr"), `Taxa FNR` = pair("taxa_fnr"), `Edges FNR` = pair("edges_fnr"),
    `Oracle's taxa FNR` = pair("oracle_fnr", "taxa_fnr", criterion = "oracle"),
    check.names = FALSE
  )
  table[colSums(table != "NA / NA") > 0]
}
