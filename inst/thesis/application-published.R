# Numbers quoted from Koplin (2023), "Reducción de dimensiones para datos composicionales en alta
# dimensión", doctoral thesis, Universidad Nacional del Litoral, and from the results that its
# author saved in https://github.com/ekoplin/SDR-zipGM (BSD-3-Clause).

# Table 8.2: the mean and standard deviation of accuracy over ten folds.
published_accuracy <- utils::read.table(header = TRUE, text = "
  level model         mean sd
  L2    Ising-pGM     0.74 0.05
  L2    Normal-pGM    0.91 0.05
  L2    Poisson-pGM   0.89 0.04
  L2    FPoisson-pGM  0.89 0.09
  L2    sqPoisson-pGM 0.88 0.08
  L6    Ising-pGM     0.90 0.01
  L6    Normal-pGM    0.86 0.09
  L6    Poisson-pGM   0.88 0.06
  L6    FPoisson-pGM  0.91 0.07
  L6    sqPoisson-pGM 0.93 0.04
  L6    Normal-zipGM  0.95 0.03
  L6    Poisson-zipGM 0.93 0.04
")

# `auc` and the number of taxa selected in `any` fold are from section 8.2.1, or from the saved
# results where it gives none. The rest is Table 8.4: the taxa selected in `every` fold, and the
# errors of four classifiers on them.
published_gut <- utils::read.table(header = TRUE, text = "
  method          auc  any every LR   QDA  SVM  RF
  Normal-zipGM    0.60 11  7     0.40 0.41 0.40 0.00
  Poisson-zipGM   0.63 13  13    0.39 0.39 0.34 0.00
  TPoisson-zipGM  0.63 13  13    0.39 0.39 0.34 0.00
  Normal-pGM      0.58 16  10    0.40 0.45 0.38 0.00
  Poisson-pGM     0.56 19  5     0.45 0.46 0.46 0.33
  TPoisson-pGM    0.56 24  4     0.45 0.45 0.46 0.35
  Ising-pGM       0.57 NA  2     0.45 0.47 0.44 0.14
  mixOmics        0.65 23  10    0.37 0.38 0.37 0.00
  coda4microbiome 0.65 24  7     0.39 0.42 0.39 0.00
  selbal          NA   NA  2     0.43 0.45 0.44 0.13
")

# Columns of the American Gut table: those of Table 8.3, in the order of its numbers 0 to 51.
published_taxa <- c(
  1:4, 6:9, 11:13, 17, 19:29, 31, 32, 34:37, 39, 40, 43:49, 51, 53:57, 59, 61, 64, 65, 67, 69:71
)

# Columns that the saved results select in every fold.
published_stable <- list(
  "Normal-zipGM" = c(8, 27, 32, 34, 35, 44, 47),
  "Poisson-zipGM" = c(8, 9, 11, 12, 27, 32, 34, 35, 39, 44, 46, 47, 48)
)
