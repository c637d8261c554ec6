# The R half of tools/setup.
#   Rscript tools/dependencies.R list LEVEL     names the packages of DESCRIPTION that are missing
#   Rscript tools/dependencies.R install LEVEL  installs the required ones from CRAN, then zipgm
#   Rscript tools/dependencies.R imports        names the imports that do not come with R itself
arguments <- commandArgs(trailingOnly = TRUE)
is_testing <- arguments[2] != "use"

read_dependencies <- function(field) {
  trimws(sub("\\(.*", "", strsplit(read.dcf("DESCRIPTION", field), ",")[[1]]))
}

find_missing <- function(packages) {
  packages[!nzchar(vapply(packages, function(name) system.file(package = name), character(1)))]
}

use_writable_library <- function() {
  if (file.access(.libPaths()[1], 2) != 0) {
    user_library <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
    dir.create(user_library, recursive = TRUE, showWarnings = FALSE)
    .libPaths(c(user_library, .libPaths()))
  }
}

# Reports need DT, which brings htmltools and base64enc. Vignettes need rmarkdown and its knitr.
required <- c(read_dependencies("Imports"), "DT", "rmarkdown", if (isTRUE(is_testing)) "testthat")

if (arguments[1] == "imports") {
  writeLines(setdiff(read_dependencies("Imports"), rownames(installed.packages(priority = "base"))))
} else if (arguments[1] == "list") {
  writeLines(find_missing(unique(c(required, if (is_testing) read_dependencies("Suggests")))))
} else {
  use_writable_library()
  if (length(find_missing(required)) > 0) {
    repos <- getOption("repos")
    repos[repos == "@CRAN@"] <- "https://cloud.r-project.org"
    install.packages(find_missing(required), repos = repos)
  }
  tarball <- suppressWarnings(system2("tools/build", stdout = TRUE))
  if (!is.null(attr(tarball, "status"))) {
    quit(status = 1)
  }
  # The stamp records which tarball the installed package came from.
  stamp <- file.path(.libPaths()[1], "zipgm", unname(tools::md5sum(tarball)))
  if (!file.exists(stamp)) {
    log <- tempfile()
    arguments <- c("INSTALL", "-l", shQuote(c(.libPaths()[1], tarball)))
    if (tools::Rcmd(arguments, stdout = log, stderr = log) != 0) {
      writeLines(readLines(log))
      quit(status = 1)
    }
    file.create(stamp)
  }
  cat("Installed zipgm in", .libPaths()[1], "\n")
}
