# A mock of /proc/self, and of the control groups that it names. `groups` lists the files of each
# directory under the mount, and MOUNT in `mounts` denotes its path.
mock_process_directory <- function(cgroup, mounts, groups, test = parent.frame()) {
  proc <- withr::local_tempdir(.local_envir = test)
  mount <- file.path(proc, "with space")
  writeLines(cgroup, file.path(proc, "cgroup"))
  escaped <- gsub(" ", "\\040", gsub("\\", "/", mount, fixed = TRUE), fixed = TRUE)
  mounts <- vapply(strsplit(mounts, "MOUNT"), paste, "", collapse = escaped)
  writeLines(c("22 1 8:1 / / rw - ext4 /dev/sda1 rw", mounts), file.path(proc, "mountinfo"))
  for (directory in names(groups)) {
    dir.create(file.path(mount, directory), recursive = TRUE, showWarnings = FALSE)
    Map(writeLines, groups[[directory]], file.path(mount, directory, names(groups[[directory]])))
  }
  proc
}

unified <- "30 22 0:26 / MOUNT rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"

test_that("version 2 gives the minimum free memory among a job's group and its ancestors", {
  get_free_bytes <- function(job, slice) {
    get_cgroup_free_memory(mock_process_directory("0::/system.slice/job:7/task", unified, list(
      system.slice = list(memory.max = slice, memory.current = "5000"),
      `system.slice/job:7` = list(
        memory.max = job, memory.current = "3000",
        memory.stat = c("anon 1000", "file 2000", "inactive_file 1500", "active_file 300")
      ),
      `system.slice/job:7/task` = list(memory.max = "max", memory.current = "900"),
      other.slice = list(memory.max = "10", memory.current = "0")
    )))
  }
  skip_on_os("windows")
  expect_identical(get_free_bytes("4000", "max"), 2800)
  expect_identical(get_free_bytes("4000", "6000"), 1000)
  expect_identical(get_free_bytes("max", "max"), Inf)
})

test_that("version 1 is read where it holds the memory controller", {
  get_free_bytes <- function(hierarchical) {
    get_cgroup_free_memory(mock_process_directory(
      c("5:cpu,cpuacct:/", "4:blkio,memory:/slurm/job_7/step_0", "0::/"),
      c(
        "29 22 0:25 / /nowhere rw - cgroup cgroup rw,cpu,cpuacct", unified,
        "31 22 0:27 / MOUNT rw - cgroup cgroup rw,blkio,memory"
      ),
      list(
        `slurm/job_7` = list(
          memory.limit_in_bytes = "4000", memory.usage_in_bytes = "3000",
          memory.use_hierarchy = hierarchical,
          memory.stat = c("inactive_file 0", "total_inactive_file 500", "total_active_file 100")
        ),
        `slurm/job_7/step_0` = list(
          memory.limit_in_bytes = "9223372036854771712", memory.usage_in_bytes = "2000"
        )
      )
    ))
  }
  expect_identical(get_free_bytes("1"), 1600)
  expect_gt(get_free_bytes("0"), 1e18)
})

test_that("a container's mount shows its own group at the top", {
  top <- list(. = list(memory.max = "4000", memory.current = "1000"))
  expect_identical(get_cgroup_free_memory(mock_process_directory("0::/", unified, top)), 3000)
  # The process lies outside what the mount shows, so that limit is another's.
  expect_identical(
    get_cgroup_free_memory(mock_process_directory("0::/../other", unified, top)), Inf
  )

  mount <- "31 22 0:27 /pods/a MOUNT ro - cgroup cgroup rw,memory"
  top <- list(. = list(
    memory.limit_in_bytes = "9000", memory.usage_in_bytes = "1000",
    memory.stat = "hierarchical_memory_limit 5000"
  ))
  expect_identical(
    get_cgroup_free_memory(mock_process_directory("4:memory:/pods/a", mount, top)), 4000
  )
  expect_identical(
    get_cgroup_free_memory(mock_process_directory("4:memory:/pods/ab", mount, top)), Inf
  )
})

test_that("with no control groups there is no limit from them", {
  expect_identical(get_cgroup_free_memory(withr::local_tempdir()), Inf)
  expect_identical(
    get_cgroup_free_memory(mock_process_directory("0::/job", character(), list())), Inf
  )
})

test_that("work is refused if it needs more than the machine has, or than the user allows", {
  skip_if_not(ps::ps_is_supported())
  expect_gt(get_free_memory(), 1e7)
  expect_refused(check_memory(1.01 * ps::ps_system_memory()$total), "memory", "GB is free")
  withr::local_options(zipgm.max_memory = 1000)
  expect_refused(check_memory(1001), "memory")
  withr::local_options(zipgm.max_memory = Inf)
  expect_silent(check_memory(1e15))
  withr::local_options(zipgm.max_memory = "8 GB")
  expect_refused(check_memory(1), "argument", "zipgm.max_memory")
})

test_that("a fit that outgrows its estimate is stopped at the limit, and the next call works", {
  skip_on_cran()
  withr::local_seed(1)
  # The table takes 1 MB, but so small a penalty links most pairs, and each taxon has a Hessian.
  x <- matrix(stats::rpois(400 * 300, 2), 400)
  withr::local_options(zipgm.max_memory = 6e7)
  expect_refused(zipgm(x, lambda_edges = 0.01, threads = 1), "memory", "needs about")
  # The estimate counts false edges only.
  original_function <- compute_null_degree
  withr::defer(utils::assignInNamespace("compute_null_degree", original_function, "zipgm"))
  utils::assignInNamespace("compute_null_degree", function(problem, lambda_edges) 0, "zipgm")
  expect_refused(zipgm(x, lambda_edges = 0.01, threads = 1), "memory", "not enough memory")
  expect_true(zipgm(x, lambda_edges = 0.5, threads = 1)$grid$converged)
})

test_that("a running batch queries the system only as its memory grows", {
  withr::local_options(zipgm.max_memory = 2e8)
  limit <- create_memory_limit_callback()
  expect_identical(c(limit(1e6), limit(6e7)), c(Inf, 2e8))
  withr::local_options(zipgm.max_memory = 3e8)
  expect_identical(c(limit(7e7), limit(1.2e8)), c(2e8, 3e8))
})
