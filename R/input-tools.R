# What is known about the output of each tool. Supporting another tool means adding an entry.
#
# A field lists regular expressions that match a full label, ignoring case. A space stands for any
# run of punctuation, so a pattern also matches what `make.names()` makes of the label.
#
#   sample_id, feature_id, other_id  columns of identifiers
#   taxon_id                         columns of NCBI identifiers
#   lineage, rank                    columns of lineages, and of each row's rank
#   annotation                       other columns that describe features, whatever their type
#   property                         numeric columns that describe features, if those are the rows
#   count, abundance, statistic      measures of one sample, in decreasing order of preference
#   otu_count                        the column that marks a mothur shared table
#   long_value                       the value column of a long table
#   feature_name                     labels that only features have
#   unassigned                       features that contain the reads without an assignment
#   summary, descriptive             a word in the label of a row or column that is computed from
#                                    the others; the second type may also name a sample
#   sample_variable                  rows or columns of sample data
#   log_assay, transformed_assay     a word in the name of an assay that contains no abundances
tool_formats <- list(
  generic = list(
    sample_id = "(sample|specimen|run|library)s? (id|name|no|number|accession)?s?",
    feature_id = paste0(
      "(z?otu|asv|feature|taxon|taxa|tax|clade|phylum|genus|species|gene|ko|sequence)s? ",
      "(id|name)?s?"
    ),
    other_id = c("(id|name|index|rn|row name)s?", "(subject|patient|participant) (id|no)?s?"),
    lineage = c("(consensus )?(taxonomy|lineage)", "taxon"),
    rank = "(tax|taxon|taxonomy|taxonomic)? rank", annotation = "(otu|asv|feature) id",
    property = c(
      "(genome|gene|contig|seq|sequence|eff|effective)? (len|length|size|gc|prevalence|identity)",
      "start|end|frequency|copy number|(bit )?score|bootstrap|pident|[epq] val(ue)?|padj"
    ),
    count = c("counts?", "reads"), abundance = c("relative abundance", "abundance", "fraction"),
    statistic = c("pct", "percentage"),
    long_value = c("(relative )?abundance", "counts?", "reads", "value", "freq", "n"),
    feature_name = c("(z?otu|asv|denovo) [0-9]+", "(Bacteria|Archaea)[;|].*"),
    unassigned = c(
      "un(classified|assigned|known|aligned|identified) (reads|sequences)?",
      "not (assigned|classified)", "no (blast )?(hits?|match|feature)"
    ),
    summary = "totals?|sums?|mean|average|avg|median",
    descriptive = "min|max|sd|std? dev|var|variance|richness|prevalence|occurrences?",
    sample_variable = c("age|bmi|weight|height|ph|day|week|month|year|time|visit|batch|dose|sex")
  ),
  bracken = list(
    taxon_id = "taxonomy id", rank = "taxonomy lvl", count = c("num", "new est reads"),
    abundance = c("frac", "fraction total reads"), long_value = "new est reads",
    statistic = c("kraken assigned reads", "added reads")
  ),
  cami = list(annotation = "taxpath", lineage = "taxpathsn"),
  centrifuge = list(count = "num reads", statistic = "num unique reads"),
  checkm = list(feature_id = "(bin|mag)s? (id|name)?", property = "completeness|contamination"),
  coverm = list(
    feature_id = "(genome|contig)s? (id|name)?", count = "read count", unassigned = "unmapped",
    abundance = c("tpm", "rpkm", "trimmed mean", "mean", "reads per base"),
    statistic = c("coverage", "covered (fraction|bases)", "variance", "length")
  ),
  dada2 = list(feature_name = "[ACGT]{50,}"),
  deseq2 = list(property = "base mean|log2 fold change|lfc se|stat"),
  edger = list(property = "log (fc|cpm)|fdr"),
  emu = list(annotation = "clade|subspecies|species (sub)?group", count = "estimated counts"),
  featurecounts = list(annotation = "strand"),
  humann = list(
    feature_id = c("pathway.*", "gene family.*"), feature_name = c("UniRef[0-9].*", ".*PWY.*"),
    unassigned = c("(reads )?unmapped", "unintegrated", "ungrouped")
  ),
  kaiju = list(
    abundance = "percent", unassigned = "(cannot be assigned|belong) to a (non viral )?.*"
  ),
  kallisto = list(count = "est counts"),
  kraken = list(
    taxon_id = "tax id", lineage = "classification", rank = "lvl type",
    annotation = c("perc", "tot (all|lvl)"), count = "all", statistic = c("lvl", "perc")
  ),
  krakenuniq = list(statistic = c("tax reads", "kmers", "dup", "cov")),
  lefse = list(sample_variable = "(sub)?class|group|treatment|condition|subject (id)?"),
  megan = list(feature_id = "datasets"),
  metaphlan = list(
    feature_id = "sgb (id)?", taxon_id = "(ncbi|clade)? tax(on)? id|ncbi",
    annotation = "additional species", statistic = "estimated number of reads from the clade"
  ),
  mia = list(
    log_assay = c("r?log(?!ic)[a-z0-9]*", "r?clr[a-z]*", "alr|ilr|philr|vs[td]|ln|asinh"),
    transformed_assay = c(
      "hellinger|sqrt|asin|arcsine?|chi sq(uare)?|css|frequency|max|normalize|range|wisconsin",
      "r?rank(s|ed)?|pa|presence|binary",
      "standardi[sz]ed?|z|zscores?|invnorm|pseudocounts?|binning|cutoff|difference|division"
    )
  ),
  mothur = list(otu_count = "num (otu|asv)s", annotation = "rank id|taxlevel|daughterlevels"),
  motus = list(
    feature_id = c("motus? (id|name)?", "motus[0-9] clade.*"), feature_name = ".*_mOTU_v.*",
    unassigned = c("(?<=^-|^X[.])1", "(motu.*|mapped )unassigned", "mapped (filtered|unknown)")
  ),
  pavian = list(count = "clade reads", statistic = "taxon reads"),
  picrust2 = list(
    feature_id = "function", property = "description|(metadata )?nsti",
    long_value = "taxon function abun"
  ),
  qiime = list(property = "confidence", feature_name = "([a-z]|sk|D_[0-9]+)__.*"),
  sylph = list(abundance = "taxonomic abundance", statistic = "sequence abundance"),
  taxpasta = list(taxon_id = "id lineage")
)

# A role is a field, or several that are matched together. Its patterns are those of all tools.
role_fields <- c(as.list(stats::setNames(nm = unique(unlist(lapply(tool_formats, names))))), list(
  measure = c("count", "abundance", "statistic"), feature = c("feature_id", "taxon_id", "lineage"),
  id = c("sample_id", "feature_id", "taxon_id", "lineage", "other_id")
))
role_patterns <- lapply(role_fields, function(fields) {
  patterns <- lapply(fields, function(field) lapply(tool_formats, `[[`, field))
  gsub(" ", "[\\W_]*+", unlist(patterns, use.names = FALSE), fixed = TRUE)
})

#' Test which labels have one of some roles
#'
#' @param labels A character vector or `NULL`.
#' @param roles A character vector: names in `role_fields`.
#' @param prefix,suffix Regular expressions for the text that may surround the role's pattern.
#' @noRd
has_role <- function(labels, roles, prefix = "^(X(?=[._]))?[\\W_]*+", suffix = "[\\W_]*$") {
  pattern <- paste(unlist(role_patterns[roles], use.names = FALSE), collapse = "|")
  pattern <- paste0("(?i)", prefix, "(?:", pattern, ")", suffix)
  # grepl() compiles the pattern even for no labels.
  if (length(labels) > 0) grepl(pattern, labels, perl = TRUE) else logical()
}

#' Test which labels contain a word with one of some roles, as `meanRA` and `counts_clr` do
#'
#' @inheritParams has_role
#' @noRd
has_role_word <- function(labels, roles) {
  words <- gsub("(?<=[a-z])(?=[A-Z])", "_", labels, perl = TRUE)
  has_role(words, roles, prefix = "(?<![a-z0-9])", suffix = "(?![a-z0-9])")
}
