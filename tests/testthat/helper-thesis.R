# The functions of scripts in inst/thesis, with a cache that lasts as long as the calling test.
local_thesis_scripts <- function(..., test = parent.frame()) {
  withr::local_envvar(
    R_USER_CACHE_DIR = withr::local_tempdir(.local_envir = test),
    .local_envir = test
  )
  scripts <- new.env(parent = globalenv())
  for (file in c("common.R", ...)) {
    sys.source(system.file("thesis", file, package = "zipgm", mustWork = TRUE), scripts)
  }
  scripts
}
