# Simulates data/gut_example.rda. Run from the repository's root: Rscript data-raw/gut_example.R
# The generator is not the package's own model: reads are multinomial draws from latent
# log-normal abundances, with presence from a correlated probit.
set.seed(20230601)

lineages <- list(
  "Firmicutes;Clostridia;Lachnospirales;Lachnospiraceae" = c(
    "Blautia", "Roseburia", "Coprococcus", "Dorea", "Anaerostipes", "Lachnospira", "Agathobacter",
    "Fusicatenibacter", "Hungatella", "Tyzzerella", "Sellimonas", "Butyrivibrio"
  ),
  "Firmicutes;Clostridia;Oscillospirales;Ruminococcaceae" = c(
    "Faecalibacterium", "Ruminococcus", "Subdoligranulum", "Anaerotruncus", "Negativibacillus"
  ),
  "Firmicutes;Clostridia;Oscillospirales;Oscillospiraceae" = c(
    "Oscillibacter", "Flavonifractor", "Intestinimonas"
  ),
  "Firmicutes;Clostridia;Peptostreptococcales;Peptostreptococcaceae" = c(
    "Romboutsia", "Intestinibacter", "Terrisporobacter", "Peptostreptococcus"
  ),
  "Firmicutes;Bacilli;Lactobacillales;Streptococcaceae" = c("Streptococcus", "Lactococcus"),
  "Firmicutes;Bacilli;Lactobacillales;Lactobacillaceae" = c(
    "Lactobacillus", "Leuconostoc", "Weissella"
  ),
  "Firmicutes;Bacilli;Erysipelotrichales;Erysipelotrichaceae" = c(
    "Holdemanella", "Turicibacter", "Holdemania"
  ),
  "Firmicutes;Negativicutes;Veillonellales;Veillonellaceae" = c(
    "Veillonella", "Dialister", "Megasphaera"
  ),
  "Bacteroidota;Bacteroidia;Bacteroidales;Bacteroidaceae" = c("Bacteroides", "Phocaeicola"),
  "Bacteroidota;Bacteroidia;Bacteroidales;Prevotellaceae" = c(
    "Prevotella", "Paraprevotella", "Alloprevotella"
  ),
  "Bacteroidota;Bacteroidia;Bacteroidales;Rikenellaceae" = c("Alistipes", "Rikenella"),
  "Bacteroidota;Bacteroidia;Bacteroidales;Marinifilaceae" = c("Odoribacter", "Butyricimonas"),
  "Actinobacteriota;Actinobacteria;Bifidobacteriales;Bifidobacteriaceae" = "Bifidobacterium",
  "Actinobacteriota;Coriobacteriia;Coriobacteriales;Eggerthellaceae" = c(
    "Eggerthella", "Adlercreutzia", "Slackia", "Gordonibacter"
  ),
  "Proteobacteria;Gammaproteobacteria;Enterobacterales;Enterobacteriaceae" = c(
    "Escherichia", "Klebsiella", "Citrobacter", "Enterobacter"
  ),
  "Proteobacteria;Gammaproteobacteria;Burkholderiales;Sutterellaceae" = c(
    "Sutterella", "Parasutterella"
  ),
  "Desulfobacterota;Desulfovibrionia;Desulfovibrionales;Desulfovibrionaceae" = c(
    "Bilophila", "Desulfovibrio"
  ),
  "Fusobacteriota;Fusobacteriia;Fusobacteriales;Fusobacteriaceae" = c(
    "Fusobacterium", "Cetobacterium"
  ),
  "Verrucomicrobiota;Verrucomicrobiae;Verrucomicrobiales;Akkermansiaceae" = "Akkermansia"
)
taxa <- unlist(lineages, use.names = FALSE)
ranks <- do.call(rbind, strsplit(rep(names(lineages), lengths(lineages)), ";"))
taxonomy <- data.frame("Bacteria", ranks, taxa, row.names = taxa)
names(taxonomy) <- c("Kingdom", "Phylum", "Class", "Order", "Family", "Genus")
p <- length(taxa)

subject_count <- 100
subject <- rep(seq_len(subject_count), each = 2)
n <- length(subject)
is_case <- sample(rep(0:1, subject_count / 2))[subject]
samples <- data.frame(
  diagnosis = factor(is_case, labels = c("healthy", "ibd")),
  diet = factor(sample(c("omnivore", "vegetarian", "vegan"), subject_count, TRUE))[subject],
  inflammation = round(rnorm(n, 4 + is_case, 1), 2),
  age = round(runif(subject_count, 20, 70))[subject],
  site = factor(sample(c("north", "south"), subject_count, TRUE))[subject],
  subject = sprintf("P%03d", subject),
  row.names = sprintf("P%03d_%d", subject, 1:2)
)

# Twelve chains of three taxa each, with partial correlations of either sign.
chains <- matrix(sample(p, 36), 3)
edges <- cbind(c(chains[1:2, ]), c(chains[2:3, ]))
partial <- sample(c(0.5, 0.5, -0.45), nrow(edges), TRUE)
precision <- diag(p)
precision[rbind(edges, edges[, 2:1])] <- -partial
root <- chol(cov2cor(solve(precision)))
draw_latent <- function() {
  draw_rows <- function(rows) matrix(rnorm(rows * p), rows) %*% root
  sqrt(0.2) * draw_rows(subject_count)[subject, ] + sqrt(0.8) * draw_rows(n)
}
build_effect <- function(x, ...) {
  sizes <- c(...)
  outer(x - mean(x), replace(numeric(p), match(names(sizes), taxa), sizes))
}

log_mean <- setNames(rnorm(p, 0, 1), taxa)
presence_intercept <- setNames(0.4 * log_mean + rnorm(p, 0, 0.6), taxa)
core <- c("Bacteroides", "Blautia", "Faecalibacterium", "Phocaeicola")
log_mean[core] <- c(3, 2.5, 2, 2)
presence_intercept[core] <- 4
common <- c("Roseburia", "Escherichia", "Prevotella", "Bifidobacterium", "Streptococcus")
presence_intercept[common] <- 1.2
presence_intercept[c("Fusobacterium", "Akkermansia", "Veillonella", "Bilophila")] <- 0

log_abundance <- rep(log_mean, each = n) + draw_latent() +
  build_effect(
    is_case, Faecalibacterium = -1.1, Roseburia = -1, Escherichia = 1.2, Veillonella = 0.9
  ) +
  build_effect(samples$diet != "omnivore", Prevotella = 1.5) +
  build_effect(samples$inflammation - is_case, Streptococcus = 0.7, Escherichia = 0.4) +
  build_effect(samples$age, Bifidobacterium = -0.04) +
  build_effect(samples$site == "south", Blautia = 0.6)
is_present <- rep(presence_intercept, each = n) + draw_latent() +
  build_effect(is_case, Fusobacterium = 1.2, Akkermansia = -1.1, Veillonella = 0.8) +
  build_effect(samples$diet == "vegan", Bilophila = -1.6) > 0
depth <- round(exp(rnorm(n, log(10000), 0.6)))
weights <- exp(log_abundance) * is_present
counts <- t(vapply(seq_len(n), function(i) rmultinom(1, depth[i], weights[i, ]), integer(p)))
dimnames(counts) <- list(rownames(samples), taxa)

gut_example <- list(
  counts = counts, samples = samples, taxonomy = taxonomy,
  truth = list(
    taxa = c(
      "Akkermansia", "Escherichia", "Faecalibacterium", "Fusobacterium", "Roseburia", "Veillonella"
    ),
    edges = data.frame(from = taxa[edges[, 1]], to = taxa[edges[, 2]], sign = sign(partial))
  )
)
save(gut_example, file = "data/gut_example.rda", compress = "xz", version = 2)
