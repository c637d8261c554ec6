rank_names <- c("Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species", "Strain")
standard_ranks <- tolower(c("Domain", "Superkingdom", rank_names))
rank_letters <- c("d", "sk", "k", "p", "c", "o", "f", "g", "s", "t")
rank_prefix_pattern <- "^([a-zA-Z]|sk|D_[0-9]+)__"
top_rank_pattern <- paste0(
  "(?i)^(bacteria|archaea|eukary(a|ota)|viruses|fungi|metazoa|animalia|(viridi)?plantae|protista|",
  "protozoa|chromista|un(assigned|classified|known|identified).*|no blast hit|none)$"
)
# A 16S table may contain a few eukaryotes, whose lineages have other ranks. They stay unclassified.
max_nonstandard_fraction <- 0.05

#' Get the prefix letter of each rank, given as a word or as Kraken's code; `"x"` for other clades
#'
#' @param ranks A character vector.
#' @noRd
get_rank_letter <- function(ranks) {
  index <- match(tolower(trimws(ranks)), c(standard_ranks, rank_letters))
  ifelse(is.na(index), "x", rep(rank_letters, 2)[index])
}

#' Rewrite lineages with `;` or `|` between the ranks, and without the quotes of an export
#'
#' @param x A character vector.
#' @param has_one_format A flag: whether the first elements decide the format of all.
#' @noRd
restore_separators <- function(x, has_one_format = TRUE) {
  rules <- rbind(
    list = c("^(\\[|c\\()?u?['\"]", "^(\\[|c\\()?u?['\"]|['\"][])]?$|'(?=[,;])|(?<=[,;]) ?u?'", ""),
    quotes = c("\"", "\"", ""),
    usearch_label = c("(^|;)tax=", "^.*tax=", ""),
    rdp = c("[;\t]domain[;\t]", "([^;\t]+)[;\t]([a-z]+)([;\t][0-9.]+)?[;\t]?", "\\2:\\1;"),
    commas = c("^([a-zA-Z]{1,2}(:|__)[^;|]*|Bacteria|Archaea) ?[,>\t][^;|]*;?$", "[,>\t]", ";"),
    dots = c(
      "^([a-zA-Z]|sk|D_0)__[^;|]*[./ _]([a-z]|D_1)__",
      "(?<![;|])([./ ]+(?=([a-z]?|D_\\d+)__)|(?<!_)_(?=[kpcofgs]__))", ";"
    )
  )
  # Each rule is a pattern that detects a format, a pattern to replace, and the replacement.
  for (rule in seq_len(nrow(rules))) {
    examples <- if (has_one_format && rownames(rules)[rule] != "quotes") utils::head(x, 50) else x
    has_format <- grepl(rules[rule, 1], examples, perl = TRUE)
    rows <- has_one_format | has_format
    if (any(has_format)) x[rows] <- gsub(rules[rule, 2], rules[rule, 3], x[rows], perl = TRUE)
  }
  x
}

#' Split lineages into a column for each rank
#'
#' A prefix such as `g__` or `g:` gives a name's rank. Position does so only in lineages that have
#' the standard ranks. Prefixes are removed, and so are confidence values in parentheses.
#'
#' @param lineages A character vector.
#' @param ranks `NULL`, or a vector in the same format with the rank of each name, as from taxpasta.
#' @return A data frame with the ranks that could be determined, and the text in `Lineage`.
#' @noRd
split_lineages <- function(lineages, ranks = NULL) {
  lineages <- restore_separators(lineages)
  is_first <- !duplicated(lineages)
  split_text <- function(x) {
    strsplit(gsub("|", ";", replace(x, is.na(x), "")[is_first], fixed = TRUE), ";", fixed = TRUE)
  }
  fields <- split_text(lineages)
  row <- rep(seq_along(fields), lengths(fields))
  entries <- parse_lineage_entries(as.character(unlist(fields)))
  if (!is.null(ranks) && identical(lengths(split_text(ranks)), lengths(fields))) {
    entries$letter <- get_rank_letter(unlist(split_text(ranks)))
  }
  # A domain is stored as the kingdom, unless some lineage has both.
  has_domain <- any(row[entries$letter %in% c("d", "sk")] %in% row[entries$letter %in% "k"])
  column <- c(2 - has_domain, 2 - has_domain, 2:9)[match(entries$letter, rank_letters)]
  unprefixed <- which(tabulate(row[!is.na(entries$letter)], length(fields))[row] == 0)
  if (length(unprefixed) > 0) {
    unprefixed <- unprefixed[!tolower(entries$name[unprefixed]) %in% "root"]
    position <- sequence(rle(row[unprefixed])$lengths)
    nonstandard <- find_nonstandard_lineages(entries$name[unprefixed], row[unprefixed], position)
    column[unprefixed] <- ifelse(row[unprefixed] %in% nonstandard & position > 1, NA, position + 1)
    column[length(nonstandard) > max_nonstandard_fraction * length(fields)] <- NA
  }
  index <- rev(which(!is.na(column) & !is.na(entries$name)))
  table <- matrix(NA_character_, length(fields), 9, dimnames = list(NULL, c("Domain", rank_names)))
  table[cbind(row[index], column[index])] <- entries$name[index]
  is_used <- seq_len(9) >= 2 - has_domain & seq_len(9) <= max(column[index], 0)
  table <- table[match(lineages, lineages[is_first]), is_used, drop = FALSE]
  columns <- lapply(stats::setNames(nm = colnames(table)), function(rank) unname(table[, rank]))
  list2DF(c(columns, list(Lineage = unname(lineages))))
}

#' Parse entries such as `"g__Blautia"` or `"g:Blautia(0.98)"` into the rank's `letter` and a `name`
#'
#' @param entries A character vector.
#' @noRd
parse_lineage_entries <- function(entries) {
  distinct <- unique(entries)
  # A no-break space is horizontal white space, but is not in `\s`.
  prefix <- paste0(
    "^[\\s\\h]*(?:([a-zA-Z]|sk)_{2,}|(?i:", paste(c(rank_letters, standard_ranks), collapse = "|"),
    ")(?::|=|__)|[dkpcofgs]_(?=[A-Z[]|$)|D_[0-9]+__|__(?=\\s*$))?\\s*"
  )
  prefix_width <- attr(regexpr(prefix, distinct, perl = TRUE), "match.length")
  prefixes <- substr(distinct, 1, prefix_width)
  # An integer in square brackets is an identifier, and not a confidence value.
  suffix <- "(\\h*(\\([0-9.]+%?\\)|\\[[0-9]+(%|[.][0-9]+%?)\\])|[\\s\\h])[\\s\\h]*$"
  names <- sub(suffix, "", substring(distinct, prefix_width + 1), perl = TRUE)
  ranks <- gsub("D_[0-9]+|[\\s\\h_:=]", "", unique(prefixes), perl = TRUE)
  letters <- ifelse(ranks == "", NA, get_rank_letter(ranks))[match(prefixes, unique(prefixes))]
  names <- unify_labels(replace(names, names %in% c("", "NA"), NA))
  index <- match(entries, distinct)
  list(letter = letters[index], name = names[index])
}

#' Find the lineages without prefixes that do not run from kingdom to species
#'
#' @param entries A character vector: the names of all lineages, concatenated.
#' @param row,position Integer vectors: the lineage of each name, and its position in that lineage.
#' @noRd
find_nonstandard_lineages <- function(entries, row, position) {
  is_first_with_suffix <- function(suffix) {
    index <- which(endsWith(entries, suffix))
    seq_along(entries) %in% index[!duplicated(row[index])]
  }
  is_order <- is_first_with_suffix("ales")
  is_family <- is_first_with_suffix("aceae")
  is_nonstandard <- position > 7 | is_order & position != 4 | is_family & position != 5 |
    position < 4 & grepl(" (group|clade|subdivisions?)$", entries, perl = TRUE) |
    position == 1 & !row %in% row[is_order | is_family] &
      !grepl(top_rank_pattern, entries, perl = TRUE)
  unique(row[is_nonstandard & !is.na(entries)])
}

#' Parse the taxonomy in the names of the taxa; `NULL` if they are not lineages
#'
#' @param taxa A character vector.
#' @noRd
parse_name_lineages <- function(taxa) {
  examples <- restore_separators(taxa[unique(round(seq.int(1, length(taxa), length.out = 50)))])
  if (mean(grepl("[;|]", examples, perl = TRUE)) > 0.5 && is.null(parse_strata(taxa))) {
    `attr<-`(split_lineages(taxa), "row.names", taxa)
  }
}
