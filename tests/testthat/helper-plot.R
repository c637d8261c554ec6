expect_draws <- function(drawn) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_silent(table <- ggplot2::ggplotGrob(drawn))
  expect_identical(count_empty_keys(table), 0)
}

# Count the legend keys that contain only their background. From ggplot2 3.5 on, a level that no
# row has gets such a key, unless a layer has `show.legend = TRUE`.
count_empty_keys <- function(table) {
  if (!inherits(table, "gtable")) {
    return(0)
  }
  has_glyph <- function(grob) {
    if (inherits(grob, "gTree")) {
      return(any(vapply(grob$children, has_glyph, TRUE)))
    }
    !inherits(grob, c("zeroGrob", "null")) && !startsWith(grob$name, "legend.key")
  }
  is_key <- startsWith(table$layout$name, "key-")
  position <- paste(table$layout$t, table$layout$l)[is_key]
  is_drawn <- vapply(table$grobs[is_key], has_glyph, TRUE)
  length(setdiff(position, position[is_drawn])) +
    sum(vapply(table$grobs[!is_key], count_empty_keys, 1))
}
