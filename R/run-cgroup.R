# On Linux, a container, a Slurm job or a systemd unit limits memory through a control group. The
# files are those of cgroups(7), proc(5) and the kernel's guides to the two versions. Neither ps nor
# parallelly reads these limits.

cgroup_files <- list(
  cgroup = list(
    limit = "memory.limit_in_bytes", usage = "memory.usage_in_bytes",
    cache = c("total_active_file ", "total_inactive_file ")
  ),
  cgroup2 = list(
    limit = "memory.max", usage = "memory.current", cache = c("active_file ", "inactive_file ")
  )
)

#' Get the free bytes under the limits of this process's control group and of its ancestors
#'
#' @param process_directory A string: the directory that describes the process.
#' @noRd
get_cgroup_free_memory <- function(process_directory = "/proc/self") {
  group <- find_memory_cgroup(process_directory)
  files <- cgroup_files[[group$type %||% 1]]
  free_bytes <- Inf
  for (directory in group$directories) {
    read_number <- function(label, file) read_labelled_number(file.path(directory, file), label)
    # In version 1 a group's limit may exclude its descendants.
    if (directory != group$directories[1] && read_number("", "memory.use_hierarchy") %in% 0) {
      break
    }
    # The kernel drops cached files before an allocation fails.
    statistics <- read_number(c("hierarchical_memory_limit ", files$cache), "memory.stat")
    cache_bytes <- sum(statistics[-1], na.rm = TRUE)
    used_bytes <- max(read_number("", files$usage) - cache_bytes, 0, na.rm = TRUE)
    # Version 1 also reports the limits of ancestors that are not mounted.
    limits <- c(read_number("", files$limit), statistics[1])
    free_bytes <- min(free_bytes, limits - used_bytes, na.rm = TRUE)
  }
  free_bytes
}

#' Find where the process's memory controller is mounted
#'
#' @inheritParams get_cgroup_free_memory
#' @return `NULL`, or a list: the file system's `type`, and the `directories` of the process's
#'   group and then of each ancestor that the mount shows.
#' @noRd
find_memory_cgroup <- function(process_directory) {
  # A line is "ID:controllers:path". Version 2 has every controller that no version 1 line names.
  lines <- read_system_file(file.path(process_directory, "cgroup"))
  version_1_lines <- grep("^[0-9]+:([^:]*,)?memory(,[^:]*)?:", lines, value = TRUE)
  line <- c(version_1_lines, grep("^0::", lines, value = TRUE))[1]
  if (is.na(line)) {
    return(NULL)
  }
  type <- if (length(version_1_lines) > 0) "cgroup" else "cgroup2"
  split_path <- function(path) strsplit(sub("^/", "", path), "/", fixed = TRUE)[[1]]
  path <- split_path(sub("^[^:]*:[^:]*:", "", line))

  # Fields 4 and 5 of a mount are the group that it shows and its directory. Its type, source and
  # options follow a hyphen.
  pattern <- c(cgroup = " - cgroup \\S* (\\S*,)?memory(,|$)", cgroup2 = " - cgroup2 ")[[type]]
  mounts <- read_system_file(file.path(process_directory, "mountinfo"))
  mounts <- grep(pattern, mounts, value = TRUE, useBytes = TRUE)
  for (fields in strsplit(mounts, " ", fixed = TRUE)) {
    fields <- gsub("\\134", "\\", gsub("\\040", " ", fields[4:5], fixed = TRUE), fixed = TRUE)
    root <- split_path(fields[1])
    relative_path <- path[seq_along(path) > length(root)]
    if (identical(path[seq_along(root)], root) && !".." %in% relative_path) {
      directories <- Reduce(file.path, relative_path, fields[2], accumulate = TRUE)
      return(list(type = type, directories = rev(directories)))
    }
  }
}

#' Read the lines of a system file; none if it is not readable
#'
#' @param file A string.
#' @noRd
read_system_file <- function(file) {
  if (file.access(file, 4) == 0) readLines(file, warn = FALSE) else character()
}

#' Read the integer after a label at the start of a line; `NA` for none, or for "max" or "unlimited"
#'
#' @inheritParams read_system_file
#' @param label A character vector, each of which gets a number.
#' @noRd
read_labelled_number <- function(file, label) {
  lines <- read_system_file(file)
  values <- vapply(label, function(label) {
    substring(lines[startsWith(lines, label)][1], nchar(label) + 1)
  }, "")
  as.numeric(sub("^ *([0-9]*).*", "\\1", values, perl = TRUE))
}
