# Each exported job, on one thread, beside its fastest peer. Part of speed.R.

draw_plot <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}

# Functions of the number of threads, by the group of peers that they are compared with. The report
# has its own script.
build_zipgm_jobs <- function(counts, y, features) {
  fit <- cv_zipgm(counts, y)
  model <- zipgm_model(fit)
  over_time <- taxon_tests(counts, ~ y * time, samples = data.frame(y, time = features[, 1]))
  list(
    input = list(microbiome_data = function(k) microbiome_data(counts, data.frame(y))),
    tuning = list(
      cv_zipgm = function(k) cv_zipgm(counts, y, threads = k),
      kliep = function(k) kliep(counts, y, threads = k)
    ),
    prediction = list(predict = function(k) predict(fit, counts, threads = k)),
    taxa = list(taxon_tests = function(k) taxon_tests(counts, y, threads = k)),
    community = list(
      global_test = function(k) global_test(counts, y, threads = k),
      test_diversity = function(k) {
        test_diversity(counts, y, alpha = NULL, beta = "bray", threads = k)
      }
    ),
    associations = list(
      test_associations = function(k) test_associations(counts, features, threads = k)
    ),
    network = list(
      zipgm_network = function(k) zipgm_network(counts, threads = k),
      knockoff_network = function(k) knockoff_network(counts, threads = k)
    ),
    knockoffs = list(
      knockoff_select = function(k) knockoff_select(counts, y, threads = k),
      revisited = function(k) knockoff_select(counts, y, method = "revisited", threads = k)
    ),
    none = list(
      zipgm = function(k) zipgm(counts, y, threads = k),
      assess_zipgm = function(k) assess_zipgm(counts, y, threads = k),
      selection_stability = function(k) selection_stability(fit, threads = k),
      dimension_test = function(k) dimension_test(fit),
      compare_networks = function(k) compare_networks(counts, y, threads = k),
      estimate_trajectories = function(k) estimate_trajectories(over_time, threads = k),
      simulate = function(k) simulate(fit, threads = k),
      fisher_information = function(k) {
        depth <- sum(counts[1, ])
        if (ncol(counts) < 100) fisher_information(model, y[1], depth = depth, threads = k)
      },
      plot = function(k) draw_plot(plot(fit))
    )
  )
}

# Each is named for its package. Those that take minutes on a large table run only on a small one.
build_peer_jobs <- function(counts, y, features) {
  lasso <- prepare_lasso(counts, y)()
  ratios <- compute_clr(counts)
  is_small <- ncol(counts) < 100
  list(
    input = list(phyloseq = function() {
      table <- phyloseq::otu_table(counts, taxa_are_rows = FALSE)
      phyloseq::phyloseq(table, phyloseq::sample_data(data.frame(y, row.names = rownames(table))))
    }),
    tuning = list(glmnet = prepare_lasso(counts, y), ranger = prepare_forest(counts, y, 1)),
    prediction = list(glmnet = function() stats::predict(lasso, compute_clr(counts))),
    taxa = list(limma = function() run_voom(counts, y)),
    community = list(vegan = function() vegan::adonis2(counts / rowSums(counts) ~ y)),
    associations = list(MatrixEQTL = function() run_matrix_eqtl(counts, features)),
    network = list(huge = if (is_small) prepare_stars(counts)),
    knockoffs = list(
      kosel = function() kosel::ko.sel(kosel::ko.glm(ratios, y, "binomial", random = TRUE))
    )
  )
}

# The fastest of the peers that are installed.
measure_fastest_peer <- function(peers) {
  peers <- Filter(Negate(is.null), peers)
  peers <- peers[vapply(names(peers), requireNamespace, TRUE, quietly = TRUE)]
  if (length(peers) == 0) {
    return(list(name = NA, seconds = NA, megabytes = NA))
  }
  costs <- vapply(peers, measure_call, c(seconds = 1, megabytes = 1))
  best <- which.min(costs["seconds", ])
  c(list(name = names(peers)[best]), costs[, best])
}

time_jobs <- function() {
  tables <- choose_size(tiny = list(tiny = simulate_chain_counts(40, 8)), list(
    hiv = drop_empty_samples(read_table("hiv", 5)),
    crc_meta = drop_empty_samples(read_table("crc_meta", 5))
  ))
  do.call(rbind, Map(function(table, name) {
    features <- matrix(stats::rlnorm(nrow(table$counts) * 500), nrow(table$counts))
    rownames(features) <- rownames(table$counts)
    jobs <- build_zipgm_jobs(table$counts, table$y, features)
    peers <- if (!is_tiny) build_peer_jobs(table$counts, table$y, features)
    do.call(rbind, lapply(setdiff(names(jobs), if (is_tiny) "none"), function(group) {
      peer <- measure_fastest_peer(peers[[group]])
      costs <- vapply(jobs[[group]], function(job) measure_call(function() job(1)), c(1, 1))
      data.frame(
        table = name, job = colnames(costs), seconds = costs[1, ], megabytes = costs[2, ],
        peer = peer$name, time = costs[1, ] / peer$seconds, memory = costs[2, ] / peer$megabytes,
        row.names = NULL
      )
    }))
  }, tables, names(tables)))
}
