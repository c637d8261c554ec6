# Every job's time beside its peers', for inst/manual/performance.md. Run it on an idle machine.
#   Rscript inst/bench/speed.R [section ...]
files <- paste0("speed-", c("jobs", "tuning", "scaling", "kernels"))
for (file in c("infer-common", "prediction-common", "peers", "mixomics", files)) {
  source(file.path("inst/bench", paste0(file, ".R")))
}
RhpcBLASctl::blas_set_num_threads(1)

cat("On", parallelly::availableCores(), "cores\n")
run_sections(tiny_sections = c("jobs", "tuning"), list(
  jobs = time_jobs, tuning = time_tuning, analysis = time_analysis, scaling = time_scaling,
  threads = time_threads, kernels = time_kernels, workers = time_workers, largest = time_largest
))
