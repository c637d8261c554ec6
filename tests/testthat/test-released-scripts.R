# The code of each release's README and vignettes must go on running.
script_files <- dir(dir(test_path("fixtures"), "^scripts-", full.names = TRUE), full.names = TRUE)
for (file in script_files) {
  test_that(paste("the code of", basename(file), "in", basename(dirname(file)), "still runs"), {
    skip_on_cran()
    if (basename(file) == "bioconductor.R") {
      skip_if_not_installed("phyloseq")
      skip_if_not_installed("SingleCellExperiment")
    }
    if (basename(file) == "slides.R") {
      skip_if_not_installed("knitr")
    }
    if (endsWith(file, "0.2.0/readme.R")) {
      skip_if_not_installed("DT")
    }
    attached <- search()
    withr::defer(for (name in setdiff(search(), attached)) detach(name, character.only = TRUE))
    withr::local_pdf(NULL)
    file <- normalizePath(file)
    withr::local_dir(withr::local_tempdir())
    # phyloseq's importer warns when it tests whether the path of its archive is a study number.
    muffle_importer <- function(warning) {
      if (identical(conditionCall(warning)[[1]], quote(microbio_me_qiime))) {
        invokeRestart("muffleWarning")
      }
    }
    run_script <- function() source(file, local = new.env(parent = globalenv()), print.eval = TRUE)
    expect_no_error(withCallingHandlers(
      suppressMessages(utils::capture.output(run_script())),
      warning = muffle_importer
    ))
  })
}
