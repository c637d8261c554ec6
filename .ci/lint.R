# Lints the R files given, and fails if there is anything to report.
# Tests call testthat and their helpers, and scripts call what they source, without naming either;
# so undefined names are looked for in the package's own code only. So is cyclomatic complexity,
# which takes half of lintr's time.
options(lintr.linter_file = normalizePath(".lintr"))
linters <- eval(str2lang(read.dcf(".lintr", "linters")), asNamespace("lintr"))

# lintr cannot see that a message template such as "{taxa}" uses a variable.
is_used_in_template <- function(lint, file) {
  name <- sub("^local variable .(.+). assigned but may not be used$", "\\1", lint$message)
  name != lint$message &&
    any(grepl(paste0("\".*\\{[^}]*\\b", name, "\\b"), readLines(file)))
}

# Nor that a name is an S3 method of a generic from another file.
methods <- sub("^S3method\\((.*),(.*)\\)", "\\1.\\2", readLines("NAMESPACE"))
is_method <- function(lint) {
  lint$linter == "object_name_linter" && sub(" <- .*", "", lint$line) %in% methods
}

found <- 0
for (file in commandArgs(trailingOnly = TRUE)) {
  skipped <- if (!startsWith(file, "R/")) c("object_usage_linter", "cyclocomp_linter")
  for (lint in lintr::lint(file, linters[setdiff(names(linters), skipped)])) {
    if (is_used_in_template(lint, file) || is_method(lint)) next
    cat(sprintf("%s:%d: [%s] %s\n", file, lint$line_number, lint$linter, lint$message))
    found <- found + 1
  }
}
quit(status = as.integer(found > 0))
