# Comparison of users' labels. Text that looks identical is one label.

# Cyrillic and Greek letters that are drawn as these Latin ones. Unicode normalisation keeps them.
homoglyphs <- c(
  aceopxyisjo = "\u0430\u0441\u0435\u043e\u0440\u0445\u0443\u0456\u0455\u0458\u03bf",
  ABCEHKMOPTXS = "\u0410\u0412\u0421\u0415\u041d\u041a\u041c\u041e\u0420\u0422\u0425\u0405",
  ABEHIKMNOPTXYZ =
    "\u0391\u0392\u0395\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a7\u03a5\u0396"
)

#' Signal an error for text that was read in the wrong encoding
#'
#' @param x A character vector or `NULL`, which is returned.
#' @noRd
check_encoding <- function(x) {
  if (is.character(x) && !all(validEnc(x))) {
    stop_zipgm("encoding", c(
      "Some text is not valid in its encoding: {format_items(x[!validEnc(x)])}.",
      i = "Read the file again with its encoding, such as {.code fileEncoding = \"latin1\"}."
    ))
  }
  x
}

#' Normalise text to Unicode's NFKC, without invisible characters or typographic apostrophes
#'
#' @param x A character vector or `NULL`.
#' @noRd
normalise_text <- function(x) {
  # ASCII strings, which R never marks, are normalised already.
  is_unicode <- if (is.character(x)) Encoding(enc2utf8(x)) == "UTF-8"
  if (any(is_unicode)) {
    x[is_unicode] <- utf8::utf8_normalize(
      x[is_unicode], map_compat = TRUE, map_quote = TRUE, remove_ignorable = TRUE
    )
  }
  x
}

#' Build keys that are equal for labels that look identical
#'
#' @param x A character vector or `NULL`.
#' @noRd
fold_lookalikes <- function(x) {
  x <- as.character(x)
  rows <- which(Encoding(enc2utf8(x)) == "UTF-8" | startsWith(x, " ") | endsWith(x, " ") |
    grepl("  ", x, perl = TRUE))
  if (length(rows) == 0) {
    return(x)
  }
  keys <- normalise_text(x[rows])
  keys <- chartr(paste(homoglyphs, collapse = ""), paste(names(homoglyphs), collapse = ""), keys)
  replace(x, rows, gsub("[\\p{Pd}\u2212]", "-", gsub(" +", " ", trimws(keys)), perl = TRUE))
}

#' Give one spelling to labels that differ only in their Unicode form
#'
#' @param labels A character vector. A label without such a variant is unchanged.
#' @param keys A character vector that is equal for the variants of a label.
#' @noRd
unify_labels <- function(labels, keys = normalise_text(labels)) {
  if (identical(keys, labels)) {
    return(labels)
  }
  ranking <- order(labels != keys, enc2utf8(labels), method = "radix")
  labels[ranking][match(keys, keys[ranking])]
}

#' Match labels as `match()` does, ignoring their Unicode form
#'
#' @param x,table Character vectors.
#' @noRd
match_labels <- function(x, table) {
  index <- match(x, table)
  if (anyNA(index)) {
    index[is.na(index)] <- match(normalise_text(x[is.na(index)]), normalise_text(table))
  }
  index
}

#' Reduce names to their lower-case letters and digits, which survive `make.names()`
#'
#' @param x A character vector.
#' @noRd
normalise_name <- function(x) {
  tolower(gsub("^X(?=[0-9._])|[^\\pL\\pN]+", "", normalise_text(as.character(x)), perl = TRUE))
}

#' Describe the probable cause of unmatched names, or return `NULL` if no two are similar
#'
#' @param unmatched,extra Character vectors: the unmatched names on either side.
#' @noRd
describe_renaming <- function(unmatched, extra) {
  build_key <- function(x) sub("^0+(?=.)", "", normalise_name(fold_lookalikes(x)), perl = TRUE)
  partners <- match(build_key(unmatched), build_key(extra))
  index <- which(!is.na(partners))[1]
  if (is.na(index)) {
    return(NULL)
  }
  pair <- c(unmatched[index], extra[partners[index]])
  cause <- if (trimws(pair[1]) == trimws(pair[2])) {
    "one has leading or trailing spaces; remove them with `trimws()`"
  } else if (anyDuplicated(fold_lookalikes(pair))) {
    "they look identical, but differ in spaces, dashes or alphabets; use one spelling"
  } else if (make.names(pair[1]) == make.names(pair[2])) {
    "R added an X prefix or put . for other characters; read with `check.names = FALSE`"
  } else {
    "they differ in letter case, punctuation or leading zeros; use one spelling"
  }
  sprintf(
    "%s looks like %s. The likely cause: %s.", format_items(pair[1]), format_items(pair[2]), cause
  )
}
