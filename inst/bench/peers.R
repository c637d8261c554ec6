# Other packages' ways to do zipgm's jobs, each at its usual settings. Source common.R first.
# Each takes `counts` (samples by taxa) and, where it has one, the outcome `y`.

prepare_lasso <- function(counts, y) {
  ratios <- compute_clr(counts)
  function() glmnet::cv.glmnet(ratios, y, family = get_lasso_family(y), nfolds = 5)
}

# For two classes or a numeric outcome.
prepare_coda <- function(counts, y) {
  function() {
    utils::capture.output(coda4microbiome::coda_glmnet(counts, y, nfolds = 5, showPlots = FALSE))
  }
}

# Sparse PLS, or sparse PLS-DA for classes, over 9 sparsities and up to 3 components.
prepare_spls <- function(counts, y) {
  ratios <- compute_clr(counts)
  grid <- list(ratios, y, fold = 5, K = 1:3, eta = 1:9 / 10, plot.it = FALSE)
  function() {
    utils::capture.output(if (is.factor(y)) {
      grid[[2]] <- as.integer(y) - 1
      do.call(spls::cv.splsda, c(grid, n.core = 1))
    } else {
      do.call(spls::cv.spls, grid)
    })
  }
}

# The seconds of mixOmics's sparse PLS-DA over as large a grid. Source mixomics.R first.
time_mixomics <- function(counts, y) {
  run_in_mixomics_r(function(x, y, timer, clock) {
    sizes <- ceiling(ncol(x) * 1:9 / 10)
    timer(clock = clock, span = 0, function() {
      mixOmics::tune.splsda(x, y, ncomp = 3, test.keepX = sizes, folds = 5, progressBar = FALSE)
    })
  }, compute_clr(counts), y, time_call, get_wall_time)
}

# Its out-of-bag error stands in for cross-validation.
prepare_forest <- function(counts, y, threads = NULL) {
  proportions <- data.frame(unname(counts / rowSums(counts)))
  function() ranger::ranger(x = proportions, y = y, num.threads = threads)
}

# SpiecEasi's method: neighbourhood selection on centred log-ratios, with 20 penalties down to 1e-3
# of the largest, tuned by StARS on 20 subsamples.
prepare_stars <- function(counts) {
  ratios <- compute_clr(counts)
  function() {
    path <- huge::huge(ratios,
      nlambda = 20, lambda.min.ratio = 1e-3, method = "mb", verbose = FALSE
    )
    huge::huge.select(path, criterion = "stars", stars.thresh = 0.05, rep.num = 20, verbose = FALSE)
  }
}

# huge collects garbage often, which is slow beside many packages, so it gets a process of its own.
# It is stopped at the limit, and the time is then a lower bound.
stars_timeout <- 60
time_stars <- function(counts) {
  time <- function(job, timer, clock) {
    loadNamespace("huge")
    timer(job, clock, span = 0)
  }
  arguments <- list(prepare_stars(counts), time_call, get_wall_time)
  tryCatch(
    min(callr::r(time, arguments, timeout = stars_timeout + 5), stars_timeout),
    callr_timeout_error = function(error) stars_timeout
  )
}
