# conda-forge builds mixOmics for an R of its own. Install it, and name that R:
#   micromamba create -p DIR -c conda-forge r-mixomics; export MIXOMICS_RSCRIPT=DIR/bin/Rscript
has_mixomics <- function() nzchar(Sys.getenv("MIXOMICS_RSCRIPT"))

# Calls `job(...)` in that R, on one thread. It sees none of this session's functions.
run_in_mixomics_r <- function(job, ...) {
  file <- withr::local_tempfile()
  saveRDS(list(paste(deparse(job), collapse = "\n"), list(...)), file)
  code <- paste(
    "file <- commandArgs(TRUE); call <- readRDS(file); invisible(loadNamespace('mixOmics'));",
    "saveRDS(do.call(eval(str2lang(call[[1]])), call[[2]]), file)"
  )
  clean_environment <- c("-i", "RGL_USE_NULL=true", "OPENBLAS_NUM_THREADS=1", "PATH=/usr/bin:/bin")
  command <- shQuote(c(Sys.getenv("MIXOMICS_RSCRIPT"), "-e", code, file))
  stopifnot("mixOmics failed" = system2("env", c(clean_environment, command)) == 0)
  readRDS(file)
}
