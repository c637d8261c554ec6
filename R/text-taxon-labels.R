# A taxon's label is a function of its name and lineage, so it is the same in every table and
# figure. Only labels that still coincide get a suffix, which is a function of the name too.

max_label_width <- 32

# Identifiers that say nothing of the organism: OTU numbers, MD5 hashes and DNA sequences.
coded_taxon_pattern <- paste0(
  "(?i)^(([zs]?otu|asv|sv|denovo|seq|taxon|x|new[.].*otu)?[-_. ]?[0-9][0-9._|]*|[0-9a-f]{32}|",
  "[acgtn]{40,})$"
)
# Names that say nothing without their parent, other than epithets.
placeholder_name_pattern <- paste0(
  "(?i)^(un(cultured|classified|identified|known)|.*metagenome$|ambiguous.taxa|incertae.sedis|",
  "(sub)?(family|group|clade|cluster).[ivx0-9]+$)"
)
# Reference databases place these genera in several families.
polyphyletic_genera <- c("Bacillus", "Bacteroides", "Clostridium", "Eubacterium", "Ruminococcus")

#' Build short, unique labels for taxa
#'
#' A lineage becomes its lowest name, and an identifier such as `"OTU_17"` gains that name from the
#' taxonomy. Long words are abbreviated, and numbers are retained.
#'
#' @param taxa A character vector. Equal names get equal labels.
#' @param taxonomy `NULL`, or a data frame of ranks. Its rows are matched by their names, or else
#'   are taken to be in the order of `taxa`.
#' @noRd
build_taxon_labels <- function(taxa, taxonomy = NULL) {
  distinct <- unique(as.character(taxa))
  labels <- compose_taxon_labels(distinct, align_taxonomy(taxonomy, taxa))
  is_ambiguous <- labels %in% labels[duplicated(labels)] & labels != distinct
  labels[is_ambiguous] <- append_name_hash(labels[is_ambiguous], distinct[is_ambiguous])
  labels[match(taxa, distinct)]
}

#' Select the row of a taxonomy for each distinct taxon
#'
#' @inheritParams build_taxon_labels
#' @noRd
align_taxonomy <- function(taxonomy, taxa) {
  if (length(taxonomy) > 0) {
    has_names <- has_text_row_names(taxonomy) && any(taxa %in% rownames(taxonomy))
    taxonomy[match(unique(taxa), if (has_names) rownames(taxonomy) else taxa), , drop = FALSE]
  }
}

#' Append four hexadecimal digits of each name's hash to its label
#'
#' @param labels,taxa Character vectors.
#' @noRd
append_name_hash <- function(labels, taxa) {
  sprintf("%s #%s", labels, substr(cli::hash_md5(enc2utf8(taxa)), 1, 4))
}

#' Compose each taxon's label from its name and lineage
#'
#' @param taxa A character vector.
#' @param taxonomy `NULL`, or a data frame with a row for each of `taxa`.
#' @noRd
compose_taxon_labels <- function(taxa, taxonomy) {
  # Some pipelines write one underscore, as in f_Lachnospiraceae_g_unclassified.
  is_single <- grepl("^[kpcofgs]_([A-Z][[:alnum:]]{2}|[^_]+_g_)", taxa, perl = TRUE)
  labels <- taxa
  labels[is_single] <- sub("^(.)", "\\1_", gsub("_[pcofgs]_", "_", taxa[is_single]))
  is_coded <- grepl(coded_taxon_pattern, taxa, perl = TRUE)
  pattern <- paste0(
    "^\\W*([a-zA-Z]|sk|D_[0-9]+)__|^[dk]:|^(Bacteria|Archaea|Eukaryota|Viruses|Root|cellular).*[;|]"
  )
  is_lineage <- grepl(pattern, labels, perl = TRUE) & !is_coded
  labels[is_lineage] <- summarise_lineages(labels[is_lineage])
  # Profilers write a species with an underscore for the space.
  has_underscores <- is_lineage | grepl("^\\[?[A-Z][a-z]{3,}\\]?_[a-z]{2,}", labels, perl = TRUE)
  labels[has_underscores] <- trimws(gsub("_+", " ", labels[has_underscores]))
  labels <- sub("\\[(?:ref|meta|ext)_mOTU_v[0-9.]+_([0-9]+)\\]$", "[\\1]", labels, perl = TRUE)
  labels <- abbreviate_words(ifelse(nzchar(labels), labels, taxa), max_label_width)
  labels[is_coded] <- label_coded_taxa(taxa[is_coded], taxonomy[is_coded, , drop = FALSE])
  labels
}

#' Label identifiers such as `"OTU_17"` with the lowest name in their lineages
#'
#' @inheritParams compose_taxon_labels
#' @noRd
label_coded_taxa <- function(taxa, taxonomy) {
  # QIIME 2 identifies a sequence by its MD5 hash, so both get the same label.
  is_sequence <- grepl("^[A-Za-z]{40,}$", taxa)
  ids <- replace(taxa, is_sequence, cli::hash_md5(taxa[is_sequence]))
  ids <- sub("^([0-9a-f]{8})[0-9a-f]{24}$", "\\1", ids)
  ranks <- Filter(is_text, taxonomy)
  level <- match(tolower(names(ranks)), standard_ranks)
  ranks <- if (all(is.na(level))) ranks else ranks[order(level, na.last = NA)]
  if (length(ranks) == 0 || length(taxa) == 0) {
    return(elide_middle(ifelse(is_sequence, paste("Sequence", ids), ids), max_label_width))
  }
  entries <- parse_lineage_entries(c(as.matrix(ranks)))$name
  entries[grepl(placeholder_name_pattern, entries, perl = TRUE)] <- NA
  names <- gsub("_+", " ", apply(matrix(entries, length(taxa)), 1, join_lowest_names))
  # QIIME 1's "New.0.ReferenceOTU173" would leave too little width for the name.
  ids <- elide_middle(sub("(CleanUp[.])?ReferenceOTU", "OTU", ids), 15)
  labels <- paste0(abbreviate_words(names, max_label_width - nchar(ids) - 3), " (", ids, ")")
  unname(ifelse(nzchar(names), labels, ids))
}

#' Parse some lineages together, which compiles each pattern once, and summarise each
#'
#' @param lineages A character vector.
#' @noRd
summarise_lineages <- function(lineages) {
  fields <- strsplit(restore_separators(lineages, has_one_format = FALSE), "[;|]")
  entries <- parse_lineage_entries(as.character(unlist(fields)))
  names <- replace(entries$name, entries$name %in% "Other", NA)
  ranks <- tolower(c("domain", "domain", rank_names))[match(entries$letter, rank_letters)]
  lineage <- factor(rep(seq_along(fields), lengths(fields)), seq_along(fields))
  as.character(Map(summarise_lineage, split(names, lineage), split(ranks, lineage)))
}

#' Summarise a lineage by its lowest name, and by the ranks that it leaves unnamed
#'
#' @param names,ranks Character vectors, from the highest rank to the lowest, with `NA` for none.
#' @noRd
summarise_lineage <- function(names, ranks) {
  last <- max(which(!is.na(names)), 0)
  if (last == 0) {
    return("Unclassified")
  }
  label <- join_lowest_names(names)
  parent <- c(NA, names)[last]
  if (ranks[last] %in% "strain" && last > 1) {
    label <- paste(join_lowest_names(names[seq_len(last - 1)]), names[last])
  } else if (identical(label, parent) && !is.na(ranks[last])) {
    label <- paste(label, ranks[last])
  } else if (label %in% polyphyletic_genera && isFALSE(startsWith(parent, substr(label, 1, 6)))) {
    label <- paste0(label, " (", parent, ")")
  }
  # In QIIME, "g__" is a genus without a name, and "__" or "Other" is no assignment to a genus.
  unnamed_rank <- utils::tail(stats::na.omit(ranks[-seq_len(last)]), 1)
  if (length(unnamed_rank) > 0) {
    paste0(label, " (unnamed ", unnamed_rank, ")")
  } else if (last < length(names)) {
    paste("Unclassified", label)
  } else {
    label
  }
}

#' Join the lowest name of a lineage with the ancestors that it needs, as an epithet needs its genus
#'
#' @param names A character vector, from the highest rank to the lowest, with `NA` for no name.
#' @noRd
join_lowest_names <- function(names) {
  names <- names[!is.na(names)]
  if (length(names) == 1) {
    return(names)
  }
  needs_parent <- grepl(paste0("^[a-z][a-z ._]*$|", placeholder_name_pattern), names, perl = TRUE)
  paste(unique(names[seq_along(names) >= max(which(!needs_parent), 1)]), collapse = " ")
}

#' Fit labels to a width by cutting their longest words, and then their middle
#'
#' @param labels A character vector.
#' @param width A number, or one for each label.
#' @noRd
abbreviate_words <- function(labels, width) {
  # Each pattern's groups are retained around a full stop. The endings of families and orders stay.
  patterns <- c(
    "\\(unnamed (sp|...)[a-z]+\\)()", "\\b(?|([Uu]ncl)assified|([Uu]ncult)ured|(bact)erium)\\b()",
    paste0(
      "\\b([A-Za-z]{", 24:6, "})",
      "(?|[a-z.]{2,}(aceae|ales)|(?![a-z.]*(?:ae|les)\\b)[a-z][a-z.]+())(?!\\w)"
    )
  )
  for (pattern in patterns) {
    is_long <- nchar(labels) > width
    labels[is_long] <- gsub(pattern, "\\1.\\2", labels[is_long], perl = TRUE)
  }
  elide_middle(labels, width)
}

#' Resolve a user's taxa, given by full name or by any label that the package prints
#'
#' @param taxa The user's argument: a character vector.
#' @param available A character vector: the full names that may be selected.
#' @param taxonomy As for `build_taxon_labels()`, for `available`.
#' @param arg A string: the argument's name.
#' @return The full name of each of `taxa`.
#' @noRd
resolve_taxa <- function(taxa, available, taxonomy = NULL, arg = "taxa") {
  if (!is.atomic(taxa) || length(taxa) == 0 || anyNA(taxa)) {
    stop_zipgm("argument", "{.arg {arg}} must be a character vector of taxon names.")
  }
  taxa <- as_text(taxa)
  if (all(taxa %in% available)) {
    return(taxa)
  }
  taxonomy <- align_taxonomy(taxonomy, available)
  available <- unique(available)
  labels <- compose_taxon_labels(available, taxonomy)
  aliases <- c(labels, compose_taxon_labels(available, NULL))
  aliases <- c(available, aliases, append_name_hash(aliases, available))
  keys <- tolower(normalise_text(aliases))
  targets <- rep_len(available, length(aliases))
  vapply(taxa, USE.NAMES = FALSE, FUN.VALUE = "", function(taxon) {
    key <- tolower(normalise_text(trimws(taxon)))
    matches <- Find(length, list(
      available[available == taxon], targets[aliases == taxon], targets[keys == key]
    ))
    if (length(unique(matches)) == 1) {
      return(matches[1])
    }
    distance <- utils::adist(key, tolower(c(labels, available)), partial = nchar(key) > 3)
    nearest <- unique(matches %||% targets[order(distance, nchar(c(labels, available)))])
    index <- match(utils::head(nearest, 3), available)
    suggestions <- build_taxon_labels(available, taxonomy)[index]
    stop_zipgm("argument", c(
      "{.arg {arg}} names {format_items(taxon)}, which matches
       {if (is.null(matches)) 'no taxon' else 'several taxa'} of this result.",
      i = "The nearest {cli::qty(suggestions)}{?is/are} {format_items(suggestions)}."
    ), taxa = taxon, suggestions = suggestions)
  })
}
